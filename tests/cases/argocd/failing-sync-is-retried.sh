# A commit is refused by the server. Between its retries the sync is in the phase Running.
# expect: release-failed 'must be greater than or equal to 0'
web_repo; commit; argo_app "$NS"; argo_run "$NS"
sed -i 's/replicas: 2/replicas: -1/' repo/web.yaml; commit; argo_refresh "$NS"
argo_patch "$NS" 'operation: {sync: {}, retry: {limit: -1, backoff: {duration: 1h, maxDuration: 1h}}}'
argo_until "$NS" .status.operationState.retryCount 1
argo_until "$NS" .status.operationState.phase Running
