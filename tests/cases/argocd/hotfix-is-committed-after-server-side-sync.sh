# There is no last-applied. Synced proves that Git has the image now, and says nothing of a container added by hand.
# expect: drift-added Deployment/web debug
# expect-info: drift-added Deployment/web web:hot
web_repo; commit; argo_app "$NS" '{syncPolicy: {syncOptions: [ServerSideApply=true]}}'
argo_run "$NS" '{syncOptions: [ServerSideApply=true]}'
k set image deployment/web app=web:hot
k patch deployment web --type json -p '[{"op": "add", "path": "/spec/template/spec/containers/-", "value": {"name": "debug", "image": "tools"}}]'
sleep 1 # Times are recorded to the second.
sed -i s/web:1.0/web:hot/ repo/web.yaml; commit
argo_says "$NS" Synced
