# A null is merged with a map that others have filled. A key in both data and stringData is owned in data too.
# needs: helm>=4
# expect: drift-added ResourceQuota/web keeps
# expect: drift-changed Secret/web fails
release shop <<'YAML'
apiVersion: v1
kind: ResourceQuota
metadata: {name: web}
spec: {hard: null}
---
apiVersion: v1
kind: Secret
metadata: {name: web}
data: {both: b2xk}
stringData: {both: new}
YAML
k patch resourcequota web --patch '{"spec": {"hard": {"limits.memory": "1Gi"}}}'
k patch secret web --patch '{"stringData": {"both": "newer"}}'
