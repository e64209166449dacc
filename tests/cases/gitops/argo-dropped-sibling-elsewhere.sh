# One object lost its labels. That another has a label of the same key does not speak against it.
# expect: labels-dropped Service/web jvm
cat >m.yaml <<'YAML'
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "nginx:1.27", args: [--serve], ports: [{containerPort: 80}], readinessProbe: {httpGet: {port: 80}}}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{port: 80}]
YAML
VALUES='service: {labels: {jvm: true, app: web}}' IGN='[]'
crd argoproj.io/v1alpha1 Application applications
k create -f - <<YAML
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web}
spec:
  destination: {name: in-cluster, namespace: $NS}
  source: {repoURL: "https://c.example.com", chart: web, targetRevision: 1.0.0, helm: {values: "$VALUES"}}
  ignoreDifferences: $IGN
status:
  sync: {status: Synced}
  resources:
    - {group: apps, version: v1, kind: Deployment, namespace: $NS, name: web, status: Synced}
    - {version: v1, kind: Service, namespace: $NS, name: web, status: Synced}
YAML
sed '0,/metadata: {name: web}/s//metadata: {name: web, labels: {app: web}}/' m.yaml | argo_sync web
