# A definition stores an empty default, where other objects drop an empty string.
# read: crd/cogs.plans.example.com
definition() { echo "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: cogs.plans.example.com},
  spec: {group: plans.example.com, scope: Namespaced, names: {kind: Cog, plural: cogs}, versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, properties: {note: {type: string$1}}}}}]}}"; }
definition '' | release web
definition ', default: ""' | chart web 2.0.0
