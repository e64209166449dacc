# Helm 3 sends a custom resource only what the chart changes, so the edit to another field stays. Helm 4 refuses.
# read: sprockets.plans.example.com
crd plans.example.com/v1 Sprocket sprockets
sprocket() { echo "{apiVersion: plans.example.com/v1, kind: Sprocket, metadata: {name: web}, spec: $1}"; }
sprocket '{size: 1, teeth: 10, old: true, tags: [a]}' | release web
k patch sprocket web --type merge --patch '{"spec": {"size": 5, "extra": 1}}'
sprocket '{size: 1, teeth: 12, tags: [a, b]}' | chart web 2.0.0
