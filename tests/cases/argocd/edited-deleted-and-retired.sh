# One object is edited, one is gone, and one waits to be pruned. What the Application ignores is info.
# expect: drift-changed Deployment/web image argocd kubectl-set reverts
# expect: drift-missing ConfigMap/gone
# expect: drift-orphan Deployment/retired
# expect-info: drift-changed Deployment/web replicas ignoreDifferences
# expect-info: drift-added Deployment/web TRACE ignoreDifferences
mkdir repo
for name in web retired; do deployment $name >repo/$name.yaml; done
config_map gone >repo/gone.yaml
commit
argo_app "$NS" "{ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]},
  {group: '*', kind: '*', jqPathExpressions: ['.spec.template.spec.containers[].env[] | select(.name == \"TRACE\")']}]}"
argo_run "$NS"
rm repo/retired.yaml; commit; argo_run "$NS"
k delete configmap gone
k patch deployment web -p '{"spec": {"replicas": 9}}'
k set image deployment/web app=registry.example/web:2
k set env deployment/web TRACE=1
argo_says "$NS" OutOfSync
