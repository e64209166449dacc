# Marks alone do not prove that Helm made an object, and a Secret or a custom resource may hold the only copy of something.
# expect: drift-orphan ConfigMap/copied "no revision"
# expect: drift-orphan Secret/keys "destroy data"
# expect: drift-orphan Database/orders "destroy data"
# never: "delete configmap" "delete secret" "delete database"
# fix: works
crd "$NS.example.com/v1" Database databases
release shop <<YAML
{apiVersion: v1, kind: Secret, metadata: {name: keys}}
---
{apiVersion: $NS.example.com/v1, kind: Database, metadata: {name: orders}}
YAML
objects=(secret/keys "databases.$NS.example.com/orders")
k annotate "${objects[@]}" helm.sh/resource-policy=keep
deployment web | release shop 2.0.0
k annotate "${objects[@]}" helm.sh/resource-policy-
k create configmap copied
k label configmap copied app.kubernetes.io/managed-by=Helm
k annotate configmap copied meta.helm.sh/release-name=shop "meta.helm.sh/release-namespace=$NS"
