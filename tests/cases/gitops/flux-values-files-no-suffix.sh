# An old Flux merges valuesFiles into the chart's defaults without changing its version.
# expect: none
flux_crds
k apply --server-side --field-manager kustomize-controller -f - <<'YAML'
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop}
spec:
  interval: 10m
  chart: {spec: {chart: shop, version: 1.4.4, sourceRef: {kind: HelmRepository, name: c}, valuesFiles: [prod.yaml]}}
YAML
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: s}, data: {a: "{{ .Values.a }}"}}' >t
mkdir shop; echo 'a: x' >shop/values.yaml
flux_release shop 1.4.4 <t
echo 'a: z' >shop/values.yaml
flux_release shop 1.4.4 <t
