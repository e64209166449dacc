# A Kustomization keeps no manifests. Its inventory shows what is missing and left behind, and managedFields a hand edit.
# needs: k8s>=1.22
# expect: drift-missing ConfigMap/gone flux 'reconcile kustomization'
# expect: drift-added Deployment/web image kubectl-set reverts
# expect: drift-orphan ConfigMap/retired
flux_crds
k create -f - <<'YAML'
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec: {interval: 10m, path: ./apps, prune: false, sourceRef: {kind: GitRepository, name: apps}}
YAML
{ deployment web; printf -- '---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: retired}\n'; } | flux_apply apps
ready kustomization/apps True ReconciliationSucceeded Applied \
  "inventory: {entries: [{id: ${NS}_web_apps_Deployment, v: v1}, {id: ${NS}_gone__ConfigMap, v: v1}]}"
k set image deployment/web app=registry.example/web:hotfix
k rollout restart deployment/web
