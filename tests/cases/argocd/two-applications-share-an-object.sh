# Two Applications deploy one folder. Helm's way of keeping an object would not stop Argo CD from pruning it.
# expect: ownership-conflict Deployment/web $NS-too Prune=false
mkdir repo; deployment web >repo/web.yaml; commit
for name in "$NS" "$NS-too"; do argo_app "$name"; argo_run "$name"; done
argo_says "$NS" OutOfSync
