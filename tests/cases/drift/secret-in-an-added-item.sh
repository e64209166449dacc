# An item without a name is added, and holds a short secret. A patch would have to spell it out to remove it.
# expect: drift-added Login/db 'credentials[1]'
# never: zq7x
crd "$NS.example.com/v1" Login logins
release shop <<YAML
apiVersion: $NS.example.com/v1
kind: Login
metadata: {name: db}
spec: {credentials: [{pin: declared-pin}]}
YAML
k patch logins.$NS.example.com db --type json --patch '[{"op": "add", "path": "/spec/credentials/-", "value": {"pin": "zq7x"}}]'
