# The user wrote a template in a value, and the chart prints it as it is.
# expect: placeholder-unresolved Deployment/web .Release.Name database.host
echo 'database: {host: "{{ .Release.Name }}-db"}' >values.yaml
deployment web 'env: [{name: DB_HOST, value: {{ .Values.database.host | quote }}}]' | release shop 1.0.0 -f values.yaml
