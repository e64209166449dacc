# An Application for another cluster lists an object of the same name as one that kubectl applied here.
# expect: drift-changed image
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
crd argoproj.io/v1alpha1 Application applications
k create -f - <<YAML
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web}
spec: {destination: {server: "https://far.example.com", namespace: $NS}}
status: {resources: [{group: apps, version: v1, kind: Deployment, namespace: $NS, name: web}]}
YAML
k apply -f m.yaml
k set image deploy/web web=nginx:hot
