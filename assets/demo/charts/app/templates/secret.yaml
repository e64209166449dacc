{{- if .Values.credentials }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-credentials
  labels:
    {{- include "app.labels" . | nindent 4 }}
data:
  {{- range $name, $value := .Values.credentials }}
  {{ $name }}: {{ $value | b64enc }}
  {{- end }}
{{- end }}
