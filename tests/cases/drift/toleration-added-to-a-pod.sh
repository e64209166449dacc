# A toleration is added to a Pod. kubectl then owns the whole list, with the two that admission put there.
# expect: drift-added Pod/probe spot
# never: not-ready
release shop <<'YAML'
apiVersion: v1
kind: Pod
metadata: {name: probe}
spec:
  containers: [{name: app, image: "registry.example/web:1"}]
  tolerations: [{key: edge, operator: Exists}]
YAML
k patch pod probe --type json --patch '[{"op": "add", "path": "/spec/tolerations/-", "value": {"key": "spot", "operator": "Exists"}}]'
