# Go's complaint about a numeric password holds the password.
# expect: placeholder-unresolved Secret/db
# never: 4815162342
release db 1.0.0 --set password=4815162342 <<'YAML'
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {password: {{ printf "%s" .Values.password | quote }} }
YAML
