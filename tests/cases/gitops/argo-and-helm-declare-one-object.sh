# A release was moved to Argo CD, and Helm's record was left in place.
# expect: ownership-conflict Deployment/web migrated shop
deployment web | release shop
application migrated <<YAML
spec: {destination: {name: in-cluster, namespace: $NS}}
status: {resources: [{group: apps, version: v1, kind: Deployment, namespace: $NS, name: web}]}
YAML
deployment web | argo_sync migrated
