# The user asks for the Recreate strategy, Helm merges that with the chart's default rollingUpdate, and the server refuses the pair.
# expect: release-failed Recreate rollingUpdate=null
# never: "helm rollback"
# then: helm upgrade web ./web -n $NS --set strategy.type=Recreate --set strategy.rollingUpdate=null
mkdir web
echo 'strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}' >web/values.yaml
cat >template <<'YAML'
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  strategy: {{ toJson .Values.strategy }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: "registry.example/web:1.0"
YAML
release web 1.0.0 <template
fails_with 'may not be specified when strategy' release web 1.0.0 --set strategy.type=Recreate <template
