# The new chart removes a version that the definition's storedVersions still lists, so the server refuses it.
# expect: release-failed v1beta1 storedVersions 'subresource'
# fix: works
# then: helm upgrade pools ./pools -n $NS && kubectl get pools.v1.$NS.example.com old
definition() {
  cat <<YAML
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.$NS.example.com}
spec:
  group: $NS.example.com
  scope: Cluster
  names: {kind: Pool, plural: pools}
  versions:
YAML
  for version; do echo "    - {name: ${version%:*}, served: true, storage: ${version#*:}, schema: {openAPIV3Schema: {type: object}}}"; done
}
definition v1beta1:true | release pools 1.0.0
for _ in $(seq 50); do kubectl create -f - <<<"{apiVersion: $NS.example.com/v1beta1, kind: Pool, metadata: {name: old}}" && break; sleep 0.2; done
definition v1beta1:false v1:true | release pools 1.1.0
definition v1:true >template
fails_with 'storedVersions.*spec.versions' release pools 2.0.0 <template
