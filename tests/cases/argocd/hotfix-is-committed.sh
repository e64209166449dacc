# A hotfix is then committed. Argo CD does not sync what is Synced, so last-applied keeps the old image.
# expect: none
# expect-info: drift-changed Deployment/web web:hot
web_repo; commit; argo_app "$NS"; argo_run "$NS"
k set image deployment/web app=web:hot
sleep 1 # Times are recorded to the second.
sed -i s/web:1.0/web:hot/ repo/web.yaml; commit
argo_says "$NS" Synced
