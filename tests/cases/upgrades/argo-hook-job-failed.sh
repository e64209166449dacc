# A PreSync Job fails under the real Argo CD, which says only that a task was unsuccessful.
# expect: release-failed 'PreSync hook Job migrate' logs job/migrate
# allow: drift-missing
# allow: out-of-sync
web_repo
cat >repo/migrate.yaml <<'YAML'
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: "migrate:1"}]}}}
YAML
commit; argo_app "$NS"
finish_job migrate Failed &
argo_run "$NS"
wait $!
argo_until "$NS" .status.operationState.phase Failed
