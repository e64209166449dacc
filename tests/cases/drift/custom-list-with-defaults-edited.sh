# An edit to one item makes kubectl the owner of the whole list, the server's defaults in it included.
# expect: drift-changed Relay/front port 9090
# fix: works
serve "relays.$NS.example.com" <<YAML
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: relays.$NS.example.com}
spec:
  group: $NS.example.com
  scope: Namespaced
  names: {kind: Relay, plural: relays}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                backends:
                  type: array
                  items: {type: object, properties: {port: {type: integer}, weight: {type: integer, default: 1}}}
YAML
release shop <<<"{apiVersion: $NS.example.com/v1, kind: Relay, metadata: {name: front}, spec: {backends: [{port: 80}, {port: 90}]}}"
k patch "relays.$NS.example.com" front --type json -p '[{"op": "replace", "path": "/spec/backends/1/port", "value": 9090}]'
