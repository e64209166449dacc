apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      tolerations:
        - operator: Exists
      containers:
        - name: agent
          image: registry.example.com/{{ .Chart.Name }}:{{ .Chart.AppVersion }}
          args: [--interval={{ .Values.interval }}]
