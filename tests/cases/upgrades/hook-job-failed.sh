# A migration hook's Job fails, and Helm says only that the back-off limit was reached. The reason is in the Job's logs.
# expect: release-failed migrate kubectl logs
# never: "helm rollback"
# then: k delete job migrate; finish_job migrate Complete & release shop 2.0.1 --timeout 30s <template; wait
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
  annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: "before-hook-creation"}
spec:
  backoffLimit: 0
  template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: "registry.example/migrate:1"}]}}
YAML
release shop 1.0.0 <template
finish_job migrate Failed &
fails_with 'BackoffLimitExceeded|Job Failed' release shop 2.0.0 --timeout 30s <template
wait
