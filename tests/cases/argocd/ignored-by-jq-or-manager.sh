# One rule is a jq program, and one names a manager. An edit that neither covers is still an alarm.
# expect: drift-changed ConfigMap/settings debug
# expect-info: drift-changed Deployment/web image
# expect-info: drift-changed Deployment/worker replicas
mkdir repo; { deployment web; deployment worker; config_map settings; } >repo/all.yaml; commit
argo_app "$NS" "{ignoreDifferences: [
  {group: apps, kind: Deployment, name: web, jqPathExpressions: ['.spec.template.spec.containers[] | select(.name | test(\"^a\")) | .image']},
  {group: apps, kind: Deployment, name: worker, managedFieldsManagers: [kubectl-patch]}]}"
argo_run "$NS"
k set image deployment/web app=web:hot
k patch deployment worker -p '{"spec": {"replicas": 5}}'
k patch configmap settings -p '{"data": {"mode": "debug"}}'
sleep 1 # Times are recorded to the second.
argo_says "$NS" OutOfSync
argo_until "$NS" '.status.resources[?(@.kind=="Deployment")].status' 'Synced Synced'
