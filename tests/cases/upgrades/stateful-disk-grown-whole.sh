# The fix for a bigger disk grows each claim, recreates the StatefulSet around its pods, and lets the upgrade through.
# expect: immutable-change StatefulSet/db data-db-0 data-db-1 --cascade=orphan
# expect: release-failed --cascade=orphan
# never: "helm rollback" data-db-backup
# fix: works
# then: collect statefulset/db && helm upgrade db ./db -n $NS --set size=20Gi && holds pvc/data-db-1 .spec.resources.requests.storage 20Gi
kubectl create -f - <<<"{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS}, provisioner: example.com/disk, allowVolumeExpansion: true}"
cat >template <<'YAML'
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: app, image: "registry.example/db:1"}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: "{{ .Values.size }}"}}}
YAML
release db 1.0.0 --set size=10Gi <template
for claim in data-db-0 data-db-1 data-db-backup; do
  k create --field-manager kube-controller-manager -f - <<YAML
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: $claim}
spec: {storageClassName: $NS, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
YAML
  set_status "pvc/$claim" kube-controller-manager <<<'status: {phase: Bound}'
done
fails_with 'updates to statefulset spec' release db 1.0.0 --set size=20Gi <template
