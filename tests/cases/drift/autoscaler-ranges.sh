# KEDA may scale a workload to nothing. An autoscaler explains no count beyond its own range.
# expect: drift-changed Deployment/api replicas 40
# expect-info: drift-changed Deployment/worker ScaledObject
# allow: apply-conflict
# fix: works
crd keda.sh/v1alpha1 ScaledObject scaledobjects
{ deployment worker; deployment api; } | release shop
k create -f - <<'YAML'
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: worker}
spec: {scaleTargetRef: {name: worker}, maxReplicaCount: 5}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: api}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}, minReplicas: 2, maxReplicas: 10}
YAML
k patch deployment worker --field-manager keda --type merge -p '{"spec": {"replicas": 0}}'
k scale deployment api --replicas 40
