# A sync fails, and its commit is reverted. Argo CD has nothing to sync, so the old result stays.
# expect: none
web_repo; commit; argo_app "$NS"; argo_run "$NS"
sed -i 's/replicas: 2/replicas: -1/' repo/web.yaml; commit; argo_run "$NS"
web_repo; commit; argo_says "$NS" Synced
argo_until "$NS" .status.operationState.phase Failed
