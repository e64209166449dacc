# An empty or null clusterIP asks the server to choose. It does, and keeps its choice through an upgrade.
# needs: k8s>=1.20
# expect: none
cat >template <<'YAML'
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}}
spec:
  clusterIP: {{ .Values.ip }}
  ports: [{port: 80}]
YAML
release empty 1.0.0 --set-string 'ip=""' <template
release unset <template
