# Self-heal puts back an edited image and a deleted Secret. It does not see an added variable, which stays.
# expect: drift-added Deployment/web DEBUG kubectl-set
web_repo; commit; argo_app "$NS" '{syncPolicy: {automated: {selfHeal: true}}}'
argo_until "$NS" .status.operationState.phase Succeeded
k set env deployment/web DEBUG=1
k delete secret web
k set image deployment/web app=web:hot
k wait deployment/web --for 'jsonpath={.spec.template.spec.containers[0].image}=web:1.0' --timeout 90s
k wait secret/web --for create --timeout 90s
argo_until "$NS" .operation ''; argo_says "$NS" Synced
