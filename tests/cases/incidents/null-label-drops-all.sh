# A label whose value was never set makes old Helm drop the whole map, and report success.
# needs: helm<3.18
# expect: labels-dropped ConfigMap/settings team
release shop 1.0.0 --disable-openapi-validation <<'YAML'
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  labels:
    app: shop
    team: {{ .Values.team }}
YAML
