# A release was moved to Argo CD, and Helm's record was left in place.
# expect: ownership-conflict Deployment/web $NS shop
deployment web | release shop
cp -r shop repo; commit; argo_app "$NS"; argo_run "$NS"
