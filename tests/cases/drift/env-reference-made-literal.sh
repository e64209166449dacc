# A variable that came from a ConfigMap is set by hand. It is one change, and an upgrade fails on it.
# expect: drift-changed Deployment/web env[REGION] kubectl-set fails
# fix: works
k create configmap site --from-literal region=north
cat >template <<'YAML'
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: registry.example/web:1
          env: [{name: REGION, valueFrom: {configMapKeyRef: {name: site, key: region}}}]
YAML
release shop <template
k set env deployment/web REGION=south
sed 's/name: web}$/name: twin}/' template >copy
release twin <copy
k set env deployment/twin REGION=south
fails_with 'valueFrom' release twin <copy
helm uninstall twin --namespace "$NS"
