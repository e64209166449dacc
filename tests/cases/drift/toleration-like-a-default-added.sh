# Admission gives no tolerations to a Pod that tolerates everything, so this one is somebody's doing.
# expect: drift-added Pod/probe unreachable
release shop <<'YAML'
apiVersion: v1
kind: Pod
metadata: {name: probe}
spec:
  containers: [{name: app, image: "registry.example/web:1"}]
  tolerations: [{operator: Exists}]
YAML
k patch pod probe --type json --patch '[{"op": "add", "path": "/spec/tolerations/0", "value":
  {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}}]'
