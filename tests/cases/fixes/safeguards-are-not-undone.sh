# Someone protects a volume and its claim by hand. That is drift, and no command takes the protection away.
# expect: drift-changed PersistentVolume/$NS Retain protects
# expect: drift-added PersistentVolumeClaim/data resource-policy protects
# never: " patch " " annotate "
release store <<YAML
apiVersion: v1
kind: PersistentVolume
metadata: {name: $NS}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}, persistentVolumeReclaimPolicy: Delete}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
YAML
kubectl patch pv "$NS" -p '{"spec": {"persistentVolumeReclaimPolicy": "Retain"}}'
k annotate pvc data helm.sh/resource-policy=keep
