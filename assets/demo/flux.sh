# Flux rewrites two chart versions. One chart makes the version safe for its label, and the other does not.

NS=pay

# from_git <MANIFESTS: applies them as the Kustomization "apps" does.
from_git() {
  stamp label kustomize.toolkit.fluxcd.io/name=apps kustomize.toolkit.fluxcd.io/namespace=flux-system |
    k apply --server-side --field-manager kustomize-controller -f -
}

ready() { echo "{type: Ready, status: '$1', reason: $2, message: $3, lastTransitionTime: '$(now)'}"; }

NS=flux-system k create --field-manager flux -f - <<'YAML'
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec: {interval: 10m, path: ./clusters/prod-eu, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
YAML
happened 30d4h

digest=sha256:$(sha256sum <<<invoices | cut -c-64)
version=0.9.3+${digest:7:12}
from_git <<'YAML'
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: invoices}
spec: {interval: 1h, url: "oci://registry.example.com/charts/invoices", ref: {tag: 0.9.3}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: invoices}
spec:
  interval: 10m
  chartRef: {kind: OCIRepository, name: invoices}
YAML
set_status ocirepository/invoices source-controller <<YAML
status:
  observedGeneration: 1
  artifact: {revision: "0.9.3@$digest", digest: "$digest", path: invoices.tar.gz,
             url: "http://source-controller.flux-system/invoices.tar.gz", lastUpdateTime: "$(now)"}
YAML
package invoices 0.9.3 2.0.7
flux_release invoices "$version"
set_status helmrelease/invoices helm-controller <<YAML
status:
  observedGeneration: 1
  storageNamespace: pay
  lastAttemptedRevision: $version
  lastAttemptedRevisionDigest: $digest
  conditions: [$(ready True InstallSucceeded "Helm install succeeded for release pay/invoices.v1 with chart invoices@$version")]
YAML
happened 8d5h

package ledger 1.4.3 6.0.1
sed -i '/app.labels/a\    chart: {{ .Chart.Name }}-{{ .Chart.Version }}' ledger/templates/configmap.yaml
echo 'replicaCount: 2' >ledger/values-production.yaml
release ledger 1.4.3
happened 37d2h
echo 6.0.2 >ledger.app-version
release ledger 1.4.4
happened 8d13h

chart='chart: ledger, version: 1.4.4, sourceRef: {kind: HelmRepository, name: charts},
       valuesFiles: [values.yaml, values-production.yaml]'
from_git <<YAML
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts}
spec: {interval: 1h, url: "https://charts.example.com"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: ledger}
spec:
  interval: 10m
  chart: {spec: {$chart}}
YAML
k create --field-manager helm-controller -f - <<YAML
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmChart
metadata: {name: pay-ledger}
spec: {interval: 10m, $chart}
YAML
set_status helmchart/pay-ledger source-controller <<YAML
status:
  observedGeneration: 1
  observedChartName: ledger
  artifact: {revision: 1.4.4+1, digest: "sha256:$(sha256sum <<<ledger | cut -c-64)", path: ledger-1.4.4+1.tgz,
             url: "http://source-controller.flux-system/ledger-1.4.4+1.tgz", lastUpdateTime: "$(now)"}
YAML
NS=flux-system set_status kustomization/apps gotk-kustomize-controller <<YAML
status:
  observedGeneration: 1
  lastAppliedRevision: main@sha1:$(commit_id ledger)
  conditions: [$(ready True ReconciliationSucceeded "'Applied revision: main@sha1:$(commit_id ledger)'")]
  inventory:
    entries:
      - {id: pay_invoices_helm.toolkit.fluxcd.io_HelmRelease, v: v2}
      - {id: pay_ledger_helm.toolkit.fluxcd.io_HelmRelease, v: v2}
      - {id: pay_charts_source.toolkit.fluxcd.io_HelmRepository, v: v1}
      - {id: pay_invoices_source.toolkit.fluxcd.io_OCIRepository, v: v1}
YAML
fails_with 'ledger-1.4.4\+1.*a valid label' flux_release ledger 1.4.4+1
failure=$(helm status ledger --namespace pay --output json | python3 -c '
import json, sys
error = json.load(sys.stdin)["info"]["description"].partition("failed: ")[2]
print(json.dumps(f"Helm upgrade failed for release pay/ledger with chart ledger@1.4.4+1: {error}"))')
set_status helmrelease/ledger helm-controller <<YAML
status:
  observedGeneration: 1
  helmChart: pay/pay-ledger
  storageNamespace: pay
  lastAttemptedRevision: 1.4.4+1
  lastAttemptedReleaseAction: upgrade
  upgradeFailures: 1
  conditions: [$(ready False UpgradeFailed "$failure")]
YAML
k create --field-manager helm-controller -f - <<YAML
apiVersion: v1
kind: Event
metadata: {generateName: ledger.}
involvedObject: {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, namespace: pay, name: ledger,
                 uid: "$(k get helmrelease ledger -o 'jsonpath={.metadata.uid}')"}
type: Warning
reason: UpgradeFailed
message: $failure
source: {component: helm-controller}
count: 1
firstTimestamp: $(now)
lastTimestamp: $(now)
YAML
happened 9m
