# The server has a default for the window of scaling up, and none for that of scaling down.
# read: horizontalpodautoscalers
# needs: k8s>=1.23
autoscaler() { echo "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5, behavior: {scaleUp: $1, scaleDown: $1}}}"; }
autoscaler '{stabilizationWindowSeconds: 30}' | release web
autoscaler '{selectPolicy: Min}' | chart web 2.0.0
