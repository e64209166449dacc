# A parent Application declares a child. Someone turns the child's automatic sync off, and edits what it deploys.
# expect: drift-changed Application/$NS-child automated
# expect: drift-changed Deployment/web web:hot
web_repo; mkdir repo/apps
cat >repo/apps/child.yaml <<YAML
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: $NS-child, namespace: $ARGO_NS}
spec:
  project: default
  source: {repoURL: "file://$PWD/repo", path: ., targetRevision: main}
  destination: {server: "https://kubernetes.default.svc", namespace: $NS}
  syncPolicy: {automated: {}}
YAML
commit; argo_app "$NS" '{source: {path: apps}}'; argo_run "$NS"
argo_until "$NS-child" .status.operationState.phase Succeeded
argo_patch "$NS-child" 'spec: {syncPolicy: {automated: null}}'
k set image deployment/web app=web:hot
argo_says "$NS-child" OutOfSync; argo_says "$NS" OutOfSync
