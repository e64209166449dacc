# The old Service is deleted last, so it still holds the node port when the new one is created.
service() { echo "{apiVersion: v1, kind: Service, metadata: {name: $1}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30071}]}}"; }
service old | release web
service new | chart web 2.0.0
