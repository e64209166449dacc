# The real Argo CD cannot fit a large object into the last-applied annotation. The fix's annotation gets it synced.
# expect: release-failed ServerSideApply=true
# allow: drift-missing ConfigMap/dashboards
# then: sed -i 's|{name: dashboards}|{name: dashboards, annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}}|' repo/big.yaml; commit; argo_run "$NS"; argo_says "$NS" Synced
mkdir repo
{ printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: dashboards}\ndata:\n  board.json: '; head -c 300000 /dev/zero | tr '\0' x; echo; } >repo/big.yaml
commit; argo_app "$NS"; argo_run "$NS"
argo_until "$NS" .status.operationState.phase Failed
