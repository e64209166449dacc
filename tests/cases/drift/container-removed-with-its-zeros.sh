# A container is removed by hand. After a server-side apply Helm still owns its zeros, which were never stored, and
# that must not pass for a webhook's doing.
# expect: drift-changed Deployment/web containers[proxy]
# fix: works
release shop <<'YAML'
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - {name: app, image: "registry.example/web:1"}
        - {name: proxy, image: "registry.example/proxy:1", stdin: false, ports: [{containerPort: 80, hostPort: 0}]}
YAML
k patch deployment web --type json --patch '[{"op": "remove", "path": "/spec/template/spec/containers/1"}]'
