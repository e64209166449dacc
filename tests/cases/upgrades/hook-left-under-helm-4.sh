# Helm 4 takes over the failed Job that a rollback left, and then fails on its old result.
# needs: helm>=4 k8s>=1.22
# expect: hook-left-behind Job/migrate before-hook-creation
# fix: works
# then: finish_job migrate Complete & helm upgrade shop ./shop -n $NS --timeout 30s
cat >template <<'YAML'
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {version: "{{ .Chart.Version }}"}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: "hook-succeeded"}
spec:
  backoffLimit: 0
  template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: "registry.example/migrate:1"}]}}
YAML
release shop 1.0.0 <template
finish_job migrate Failed &
fails_with "Job Failed" release shop 2.0.0 --timeout 30s <template
wait
fails_with "Job Failed" release shop 2.0.1 <template
helm rollback shop 1 --namespace "$NS"
k get job migrate
