# Revision 2 changes a custom resource and then fails. Revision 3 equals revision 1, so Helm's patch is empty and the
# value stays. Helm owns it, yet it is no rewrite at admission.
# needs: helm<4
# expect: drift-changed Quota/main 'Revision 2' keeps
# fix: works
crd "$NS.example.com/v1" Quota quotas
cat >template <<YAML
apiVersion: v1
kind: ConfigMap
metadata: {name: notes, labels: {owner: "{{ .Values.owner }}"}}
---
apiVersion: $NS.example.com/v1
kind: Quota
metadata: {name: main}
spec: {seats: {{ .Values.seats }}}
YAML
release shop 1.0.0 --set owner=a,seats=5 <template
fails release shop 1.0.0 --set owner=a+,seats=500 <template
release shop 1.0.0 --set owner=a,seats=5 <template
holds "quotas.$NS.example.com/main" .spec.seats 500
