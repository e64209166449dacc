# A port gets another number. An upgrade would add the declared one beside it, under the same name, and fail.
# expect: drift-changed Service/web 8080 fails
# fix: works
cat >template <<'YAML'
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: NodePort, ports: [{name: http, port: 80}]}
YAML
release shop <template
k patch service web --type json --patch '[{"op": "replace", "path": "/spec/ports/0/port", "value": 8080}]'
