# An old server chooses an empty or null clusterIP once, and then refuses every upgrade that sends it empty again.
# needs: k8s<1.20
# expect: immutable-change Service/empty clusterIP
# expect: immutable-change Service/unset clusterIP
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
for ip in '""' ''; do
  release twin 1.0.0 --set-string "ip=$ip" <template
  fails_with 'clusterIP.*immutable' release twin 1.0.0 --set-string "ip=$ip" <template
  helm uninstall twin --namespace "$NS"
done
