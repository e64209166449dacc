# The file brings a new annotation that is a boolean. The live object never had it, so nothing was dropped.
# run: check -f new.yaml -n $NS
# expect: label-not-string Service/web scrape
# allow: drift-changed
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
k apply -f m.yaml
sed '/kind: Service/{n;s|.*|metadata: {name: web, annotations: {prometheus.io/scrape: true}}|}' m.yaml >new.yaml
