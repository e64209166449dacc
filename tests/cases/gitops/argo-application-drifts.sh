# An Application that tracks by annotation: one object is edited, one is gone, one waits to be pruned, and a hook has
# come and gone. What the Application ignores is info.
# expect: drift-changed Deployment/web image argocd kubectl-set reverts
# expect: drift-missing ConfigMap/gone
# expect: drift-orphan Deployment/retired
# expect-info: drift-changed Deployment/web replicas ignoreDifferences
# expect-info: drift-added Deployment/web TRACE ignoreDifferences
application drifting <<YAML
spec:
  destination: {server: "https://kubernetes.default.svc", namespace: $NS}
  source: {repoURL: "https://git.example.com/apps", path: shop}
  ignoreDifferences:
    - {group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}
    - {group: "*", kind: "*", jqPathExpressions: ['.spec.template.spec.containers[].env[] | select(.name == "TRACE")']}
status:
  resources:
    - {group: apps, version: v1, kind: Deployment, namespace: $NS, name: web}
    - {group: apps, version: v1, kind: Deployment, namespace: $NS, name: retired, requiresPruning: true}
    - {version: v1, kind: ConfigMap, namespace: $NS, name: gone}
    - {group: batch, version: v1, kind: Job, namespace: $NS, name: migrate, hook: true}
YAML
for name in web retired; do
  deployment $name | stamp annotate "argocd.argoproj.io/tracking-id=drifting:apps/Deployment:$NS/$name"
done | k apply --field-manager argocd-controller -f -
k patch deployment web -p '{"spec": {"replicas": 9}}'
k set image deployment/web app=registry.example/web:2
k set env deployment/web TRACE=1
