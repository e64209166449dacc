# One object lost its labels. That another has a label of the same key does not speak against it.
# expect: labels-dropped Deployment/worker jvm
application siblings <<YAML
spec:
  destination: {name: in-cluster, namespace: $NS}
  source: {chart: web, helm: {values: "worker: {labels: {jvm: true, app: worker}}"}}
status:
  resources:
    - {group: apps, version: v1, kind: Deployment, namespace: $NS, name: web}
    - {group: apps, version: v1, kind: Deployment, namespace: $NS, name: worker}
YAML
{ deployment web | stamp label app=web; deployment worker; } | argo_sync siblings
