# An autoscaler's behavior is removed. Putting it back makes the server fill in its policies, now in kubectl's name.
# expect: drift-changed HorizontalPodAutoscaler/web spec.behavior
# needs: k8s>=1.23
# fix: works
release shop <<'YAML'
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 5
  behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
YAML
k patch hpa web --type merge --patch '{"spec": {"behavior": null, "metrics": null}}'
