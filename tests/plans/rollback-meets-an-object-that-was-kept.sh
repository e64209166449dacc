# Revision 2 dropped a ConfigMap that its policy kept. Helm 3 cannot roll back onto it.
# rollback: 1
{ web_chart; printf -- '---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}, data: {a: b}}\n'; } | release web
web_chart | sed s/web:1.0/web:2.0/ | release web 2.0.0
k patch configmap kept --patch '{"data": {"extra": "1"}}'
