# Two claims leave the chart. One is deleted, with its data; the other's policy keeps it.
# finds: data-deleted
claim() { printf -- '---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, annotations: {%s}},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}\n' "$@"; }
{ web_chart; claim data ''; claim archive 'helm.sh/resource-policy: keep'; } | release web
web_chart | chart web 2.0.0
