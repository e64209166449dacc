# An Application for another cluster lists an object of the same name as one that kubectl applied here.
# expect: drift-changed image
application far <<YAML
spec: {destination: {server: "https://far.example.com", namespace: $NS}}
status: {resources: [{group: apps, version: v1, kind: Deployment, namespace: $NS, name: web}]}
YAML
deployment web | k apply -f -
k set image deployment/web app=registry.example/web:hotfix
