# An operator has filled in a Secret that the chart declares empty. A rollback would blank it, so none is offered.
# expect: drift-missing ConfigMap/settings "would overwrite" cert-rotator
# allow: apply-conflict
# never: "rollback operator"
release operator <<'YAML'
{apiVersion: v1, kind: Secret, metadata: {name: serving}, data: {tls.crt: ""}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
YAML
k patch secret serving --field-manager cert-rotator -p '{"stringData": {"tls.crt": "issued"}}'
k delete configmap settings
