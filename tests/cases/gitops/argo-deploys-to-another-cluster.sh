# An Application's objects are on another cluster, so they are not missing here.
# expect: none
application elsewhere <<YAML
spec: {destination: {server: "https://edge.example.com", namespace: $NS}}
status: {resources: [{version: v1, kind: ConfigMap, namespace: $NS, name: remote}]}
YAML
