# The Application ignores exactly the values that were edited, which lie below what a finding would name.
# expect: none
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
VALUES= IGN='[{group: apps, kind: Deployment, jsonPointers: [/spec/template/metadata/annotations/note, /spec/template/spec/containers/0/resources/limits/cpu, /spec/template/spec/containers/0/args/0], jqPathExpressions: [".spec.template.spec.containers[].env[] | select(.name == \"DEBUG\")"]}]'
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
argo_sync web <m.yaml
k set resources deploy/web --limits cpu=1
k set env deploy/web DEBUG=1
k patch deploy web -p '{"spec":{"template":{"metadata":{"annotations":{"note":"x"}}}}}'
k patch deploy web --type json -p '[{"op":"replace","path":"/spec/template/spec/containers/0/args/0","value":"--x"}]'
