# A custom resource leaves a switch to its default, true, and someone turns it off. That zero is no mere absence.
# expect: drift-added Lamp/hall spec.lit
# fix: works
serve lamps.defaults.example.com <<'YAML'
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lamps.defaults.example.com}
spec:
  group: defaults.example.com
  scope: Namespaced
  names: {kind: Lamp, plural: lamps}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {room: {type: string}, lit: {type: boolean, default: true}}}
YAML
release house <<<'{apiVersion: defaults.example.com/v1, kind: Lamp, metadata: {name: hall}, spec: {room: hall}}'
k patch lamp hall --type merge --patch '{"spec": {"lit": false}}'
