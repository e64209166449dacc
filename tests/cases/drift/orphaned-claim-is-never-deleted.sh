# A claim is left behind. Its fix keeps it on purpose.
# expect: drift-orphan PersistentVolumeClaim/uploads resource-policy=keep
# fix: works
deployment web | release shop
k create --field-manager helm -f - <<YAML
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: uploads
  labels: {app.kubernetes.io/managed-by: Helm}
  annotations: {meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: $NS}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
YAML
