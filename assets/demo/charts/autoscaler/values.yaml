commonLabels: {}
maxMemory: 1Gi
