# Removing the first added rule moves the second, and its fix says so.
# expect: drift-added Role/web 'rules[1]' 'check again'
# expect: drift-added Role/web 'rules[2]'
release shop <<'YAML'
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: web}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
YAML
for resource in services endpoints; do
  rule='{"apiGroups": [""], "resources": ["'$resource'"], "verbs": ["list"]}'
  k patch role web --type json --patch '[{"op": "add", "path": "/rules/-", "value": '"$rule"'}]'
done
