# A server-side apply leaves a null where it takes the last key out of a map, and the server refuses that.
# read: pulleys.plans.example.com
serve pulleys.plans.example.com <<'YAML'
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pulleys.plans.example.com},
  spec: {group: plans.example.com, scope: Namespaced, names: {kind: Pulley, plural: pulleys}, versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
      settings: {type: object, additionalProperties: {type: string}}}}}}}}]}}
YAML
pulley() { echo "{apiVersion: plans.example.com/v1, kind: Pulley, metadata: {name: web}, spec: {settings: $1}}"; }
pulley '{a: b}' | release web
pulley '{}' | chart web 2.0.0
