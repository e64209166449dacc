# The new chart renames the claim template. Recreating the StatefulSet would start it on new, empty disks, so the fix says so.
# run: check -f next.yaml -n $NS
# expect: immutable-change StatefulSet/db empty
# allow: drift-changed
# never: "delete statefulset"
set_of() { cat <<YAML
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "db:1"}]}}
  volumeClaimTemplates: [{metadata: {name: $1}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
YAML
}
set_of data | release db
set_of storage >next.yaml
