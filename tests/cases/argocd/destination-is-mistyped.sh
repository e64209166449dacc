# A typo in the destination has Argo CD want the only running Deployment pruned, and its successor cannot be made.
# expect: drift-missing Deployment/web
# expect: drift-orphan Deployment/web 'does not exist'
# never: "delete deployment"
mkdir repo; deployment web >repo/web.yaml; commit; argo_app "$NS"; argo_run "$NS"
argo_patch "$NS" "spec: {destination: {namespace: $NS-typo}}"
argo_says "$NS" OutOfSync
