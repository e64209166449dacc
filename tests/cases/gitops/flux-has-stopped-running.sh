# By its own history Flux last ran the Kustomization days ago, so nothing vouches for objects whose manifests it keeps.
# expect: none
# exit: 2
kustomization apps web_apps_Deployment
deployment web | flux_apply apps
then=$(date -u -d '-3 days' +%FT%TZ)
set_status kustomization/apps flux-controller <<YAML
status:
  history: [{digest: "sha256:a", firstReconciled: "$then", lastReconciled: "$then", lastReconciledDuration: 1s,
             lastReconciledStatus: ReconciliationSucceeded, totalReconciliations: 1}]
YAML
