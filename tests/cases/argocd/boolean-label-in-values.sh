# The Application's values gain a label that is a boolean. Argo CD from 2.8 on refuses it, where earlier ones dropped all.
# expect: release-failed
# expect: label-not-string jvm
# never: "delete configmap"
chart repo 1.0.0 <<'YAML'
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  labels: {{ toJson .Values.commonLabels }}
YAML
commit; argo_app "$NS" '{source: {helm: {valuesObject: {commonLabels: {team: shop}}}}}'; argo_run "$NS"
argo_patch "$NS" 'spec: {source: {helm: {valuesObject: {commonLabels: {jvm: true}}}}}'
argo_run "$NS"
