# A first install asks for a node port that a Service in another namespace holds, and the error does not say which.
# expect: release-failed 31977 $NS-dev
# allow: drift-missing Service/connect
# then: sed -i "s/, nodePort: 31977//" connect/templates/all.yaml && helm upgrade connect ./connect -n $NS --set a=b
kubectl create namespace "$NS-dev"
kubectl create service nodeport gateway --tcp 80 --node-port 31977 --namespace "$NS-dev"
fails_with 'already allocated' release connect <<'YAML'
apiVersion: apps/v1
kind: Deployment
metadata: {name: connect}
spec:
  replicas: 2
  selector: {matchLabels: {app: connect}}
  template:
    metadata: {labels: {app: connect}}
    spec:
      containers:
        - name: app
          image: "registry.example/connect:1.0"
---
apiVersion: v1
kind: Service
metadata: {name: connect}
spec: {type: NodePort, selector: {app: connect}, ports: [{port: 80, nodePort: 31977}]}
YAML
