# Helm refuses to adopt an object without its marks, before it changes anything.
web_chart | release web
k create configmap limits
{ web_chart | sed 's/mode: live/mode: fast/'; printf -- '---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: limits}}\n'; } | chart web 2.0.0
