# These errors leave no record, so only a HelmRelease's status has them. The real helm words each one.
# needs: k8s>=1.30
# expect: release-failed 'A template reads .Values.image.tag'
# expect: release-failed 'do not fit the chart'
# expect: release-failed 'over the limit of 1 MiB'
# expect: release-failed 'Helm takes that for a lock'
# expect: release-failed 'is being deleted, and takes no new objects'
# expect: release-failed 'grants rights that'
# expect: release-failed 'ValidatingAdmissionPolicy $NS refused'
# never: "helm rollback"
# report NAME COMMAND...: the command fails, and the HelmRelease NAME quotes its error.
report() {
  local error
  error=$(fails "${@:2}" 2>&1 >/dev/null | python3 -c 'import json, sys; print(json.dumps(sys.stdin.read().strip())[1:-1])')
  helm_release "$1"
  ready "helmrelease/$1" False InstallFailed "$error"
}
# The releases go elsewhere, so that their records are no part of the check.
elsewhere() { NS=$NS-x release "$@"; }
kubectl create namespace "$NS-x"

report unset elsewhere unset <<<'{{ .Values.image.tag }}'

mkdir typed; echo '{"required": ["size"]}' >typed/values.schema.json
config_map typed | report typed elsewhere typed

mkdir heavy; head -c 1200000 /dev/urandom >heavy/unused.bin
config_map heavy | report heavy elsewhere heavy

config_map locked | elsewhere locked
NS=$NS-x rewrite_release locked 1 'r["info"]["status"] = "pending-upgrade"'
config_map locked | report locked elsewhere locked

kubectl create namespace "$NS-gone"; kubectl delete namespace "$NS-gone" --wait=false
config_map late | sed "s/name: late/&, namespace: $NS-gone/" | report late elsewhere late

kubectl create role deployer --namespace "$NS-x" --verb get,list,create,update,patch --resource secrets,roles
kubectl create rolebinding deployer --namespace "$NS-x" --role deployer --user deployer
kubectl create role reader --verb get --resource pods --dry-run=client -o yaml |
  report greedy elsewhere greedy 1.0.0 --kube-as-user deployer

kubectl create -f - <<YAML
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: $NS}, spec: {validations: [{expression: "false"}],
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: $NS}, spec: {policyName: $NS,
  validationActions: [Deny], matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS-x}}}}}
YAML
while kubectl create configmap probe --namespace "$NS-x" --dry-run=server; do sleep 0.2; done
config_map barred | report barred elsewhere barred
