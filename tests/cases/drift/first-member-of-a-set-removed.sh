# The member that moves into the removed one's place is still Helm's, which says nothing about the removal.
# expect: drift-changed ConfigMap/web example.com/first
# fix: works
release shop <<'YAML'
apiVersion: v1
kind: ConfigMap
metadata: {name: web, finalizers: [example.com/first, example.com/second]}
YAML
k patch configmap web --type json --patch '[{"op": "remove", "path": "/metadata/finalizers/0"}]'
