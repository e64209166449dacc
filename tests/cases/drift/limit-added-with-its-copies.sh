# The server copies a new maximum into the default limit and request. One fix takes out all three.
# expect: drift-added LimitRange/web max
# fix: works
release shop <<'YAML'
apiVersion: v1
kind: LimitRange
metadata: {name: web}
spec: {limits: [{type: Container, max: {memory: 1Gi}}]}
YAML
k patch limitrange web --type json --patch '[{"op": "add", "path": "/spec/limits/0/max/cpu", "value": "2"}]'
