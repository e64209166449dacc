# A declared zero asks for any node port, so an upgrade keeps the one that somebody picked.
# needs: k8s>=1.22 helm<4
# expect: drift-changed Service/web nodePort keeps "declared empty"
release shop <<'YAML'
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: NodePort, ports: [{name: http, port: 80, nodePort: 0}]}
YAML
k patch service web --patch '{"spec": {"ports": [{"port": 80, "nodePort": 30007}]}}'
helm upgrade shop ./shop --namespace "$NS"
[[ $(k get service web -o 'jsonpath={.spec.ports[0].nodePort}') == 30007 ]]
k patch service web --patch '{"spec": {"ports": [{"port": 80, "nodePort": 30008}]}}'
