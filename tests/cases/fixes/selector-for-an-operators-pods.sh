# As in a storage chart: the operator's own pods have the key that the Service selects by, and it makes the others later.
# expect: none
# expect-info: selector-unmatched Service/engines
release storage <<YAML
$(deployment operator)
---
{apiVersion: v1, kind: Service, metadata: {name: engines}, spec: {clusterIP: None, selector: {app: engine}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: operator}
rules: [{apiGroups: [""], resources: [pods], verbs: [create]}]
YAML
