# A bound claim may grow only where its StorageClass allows that, and this one has none.
# needs: k8s>=1.22
claim() { echo "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: $1}}}}"; }
claim 1Gi | release web
set_status pvc/data kube-controller-manager <<<'status: {phase: Bound, capacity: {storage: 1Gi}}'
claim 2Gi | chart web 2.0.0
