# An Application's objects are on another cluster, so they are not missing here. Another's last sync failed.
# expect: release-failed unsynced 'quota exceeded'
application elsewhere <<YAML
spec: {destination: {server: "https://edge.example.com", namespace: $NS}}
status: {resources: [{version: v1, kind: ConfigMap, namespace: $NS, name: remote}]}
YAML
application unsynced <<YAML
spec: {destination: {name: in-cluster, namespace: $NS}}
status: {operationState: {phase: Failed, message: "one or more objects failed to apply: quota exceeded"}}
YAML
