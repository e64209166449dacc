# Flux rolled the failed upgrade back, so the newest revision is deployed. It will try the same chart again.
# expect: chart-version-mutated 1.4.4+1 valuesFiles
# expect: label-invalid ConfigMap/settings
# expect: release-failed 'rolled back' 'retries exhausted'
helm_release shop
k patch helmrelease shop --type merge -p '{"spec": {"chart": {"spec": {"valuesFiles": ["production.yaml"]}}}}'
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, labels: {version: "{{ .Chart.Version }}"}}\n' >template
flux_release shop 1.4.4 <template
fails flux_release shop 1.4.4+1 <template
rename_manager shop helm.toolkit.fluxcd.io/name helm-controller helm
helm rollback shop 1 --namespace "$NS"
ready helmrelease/shop False RollbackSucceeded 'retries exhausted' 'lastAttemptedRevision: 1.4.4+1'
