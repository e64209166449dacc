# Two items are added to one list. Each fix must work after the other has shifted the list.
# expect: drift-added Service/web 8081
# expect: drift-added Service/web 8082
# fix: works
release shop <<'YAML'
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
YAML
k patch service web --patch '{"spec": {"ports": [{"name": "a", "port": 8081}, {"name": "b", "port": 8082}]}}'
