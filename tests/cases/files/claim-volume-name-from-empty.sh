# A claim's volumeName cannot change, but it can be set where it was empty.
# run: check -f new.yaml -n $NS
# expect: drift-changed volumeName
cat >old.yaml <<'YAML'
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
YAML
k apply -f old.yaml
sed 's/^spec: {/&volumeName: pv1, /' old.yaml >new.yaml
k apply --dry-run=server -f new.yaml
