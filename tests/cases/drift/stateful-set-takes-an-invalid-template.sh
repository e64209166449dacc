# An old server does not validate a StatefulSet's pods, so the upgrade that fails for a Deployment goes through.
# needs: k8s<1.34
# expect: drift-changed StatefulSet/web env[REGION] keeps 'refuses its new pods'
# expect: drift-changed StatefulSet/web 8080 reverts 'refuses its new pods'
# fix: works
k create configmap site --from-literal region=north
cat >template <<'YAML'
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ .Release.Name }}}
spec:
  serviceName: web
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: registry.example/web:1
          ports: [{name: http, containerPort: 80}]
          env: [{name: REGION, valueFrom: {configMapKeyRef: {name: site, key: region}}}]
YAML
container=/spec/template/spec/containers/0
for name in web twin; do
  release $name <template
  k set env statefulset/$name REGION=south
  k patch statefulset $name --type json --patch '[{"op": "replace", "path": "'$container'/ports/0/containerPort", "value": 8080}]'
done
release twin <template
holds statefulset/twin '..ports[*].name' 'http http'
holds statefulset/twin '..env[0].value' south
holds statefulset/twin '..env[0].valueFrom.configMapKeyRef.key' region
helm uninstall twin --namespace "$NS"
