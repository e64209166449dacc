apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.oracle.example.com}
spec:
  group: oracle.example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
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
                size: {type: integer, default: 1}
                enabled: {type: boolean}
                mode: {type: string, default: auto}
                memory:
                  x-kubernetes-int-or-string: true
                  pattern: '^[0-9.]+([KMGTPE]i|[mkMGTPE])?$'
                tuning:
                  type: object
                  default: {}
                  properties: {level: {type: integer, default: 3}, note: {type: string}}
                settings: {type: object, additionalProperties: {type: string}}
                tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}
                hosts: {type: array, items: {type: string}}
                routes:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties: {name: {type: string}, weight: {type: integer, default: 1}}
                steps:
                  type: array
                  items:
                    type: object
                    properties: {run: {type: string}, retries: {type: integer, default: 2}}
                free: {type: object, x-kubernetes-preserve-unknown-fields: true}
