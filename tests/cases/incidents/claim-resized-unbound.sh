# An upgrade resizes a claim that is not bound yet.
# expect: immutable-change PersistentVolumeClaim/data storage
# expect: release-failed
cat >t <<'YAML'
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: {{ .Values.size }} }}}
YAML
release db 1.0.0 --set size=2Gi <t
fails_with immutable release db 1.1.0 --set size=1Gi <t
