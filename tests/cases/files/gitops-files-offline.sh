# What fleet.yaml, a HelmRelease and an Application will cause can be told from the files alone.
# run: check --offline -f repository
# expect: placeholder-unresolved fleet.yaml 'ingress.hosts[0]' 'plain list item'
# expect: label-not-string Application/orders jvm
# expect-info: chart-version-mutated HelmRelease/shop valuesFiles
mkdir repository
cat >repository/fleet.yaml <<'YAML'
helm:
  values:
    region: global.fleet.clusterLabels.region
    zones: ["${ .ClusterLabels.zone }"]
    ingress:
      hosts:
        - global.fleet.clusterLabels.host
YAML
cat >repository/apps.yaml <<'YAML'
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop}
spec: {chart: {spec: {chart: shop, version: 1.4.4, valuesFiles: [production.yaml]}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: orders}
spec: {source: {helm: {valuesObject: {commonLabels: {jvm: true}}}}}
YAML
printf 'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [apps.yaml]\n' >repository/kustomization.yaml
