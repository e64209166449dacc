apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: orders
  labels: {{ toJson .Values.commonLabels }}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: orders}
  resourcePolicy:
    containerPolicies: [{containerName: app, maxAllowed: {cpu: "2", memory: {{ .Values.maxMemory }}}}]
