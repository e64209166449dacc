# One StatefulSet takes another's place and strands its claims. A third keeps its claim template, in another spelling.
# finds: data-deleted data-db-0
set_of() { echo "---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: $1}, spec: {serviceName: db, selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: 'db:$2'}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: $3}}}}]}}"; }
{ set_of db 1 1Gi; set_of cache 1 1Gi; } | release web
{ set_of database 1 1Gi; set_of cache 2 1024Mi; } | chart web 2.0.0
