# One HelmRelease cannot get its chart from another namespace and has been suspended. One only waits for a dependency,
# and one deploys to another cluster. None has a record here.
# expect: release-failed shop 'chart is not ready' 'no chart version found' suspended
helm_release shop 'suspend: true'
helm_release waiting
helm_release remote 'kubeConfig: {secretRef: {name: edge}}'
kubectl create namespace "$NS-sources"
NS=$NS-sources k create -f - <<'YAML'
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmChart
metadata: {name: shop}
spec: {interval: 10m, chart: shop, sourceRef: {kind: HelmRepository, name: charts}}
YAML
NS=$NS-sources ready helmchart/shop False InvalidChartReference 'no chart version found'
ready helmrelease/shop False SourceNotReady 'chart is not ready' "helmChart: $NS-sources/shop"
ready helmrelease/waiting False DependencyNotReady 'dependency shop is not ready'
ready helmrelease/remote True InstallSucceeded installed
