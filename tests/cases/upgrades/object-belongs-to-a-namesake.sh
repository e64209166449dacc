# Two releases of one name, in two namespaces, declare the same ClusterRole. No fix may take it from the first.
# run: check -f rendered.yaml -n $NS
# expect: ownership-conflict ClusterRole 'belongs to' 'another name'
# never: --overwrite
cat >template <<YAML
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  labels: {app.kubernetes.io/instance: "{{ .Release.Name }}", app.kubernetes.io/managed-by: "{{ .Release.Service }}"}
{{ if eq .Chart.Version "2.0.0" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: $NS}
{{ end }}
YAML
kubectl create namespace "$NS-first"
NS=$NS-first release shop 2.0.0 <template
release shop 1.0.0 <template
fails_with 'cannot be imported.*release-namespace' release shop 2.0.0 <template
helm template shop ./shop --namespace "$NS" >rendered.yaml
