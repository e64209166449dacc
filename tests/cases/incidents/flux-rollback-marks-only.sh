# Flux's failed upgrade was rolled back. Only its marks can be seen, and nothing says that it has given up.
# expect: release-failed
# expect: chart-version-mutated
# expect: label-invalid
cat >t <<'YAML'
apiVersion: v1
kind: ConfigMap
metadata: {name: shop, labels: {v: "{{ .Chart.Version }}"}}
YAML
release shop 1.4.4 <t
fails flux_release shop 1.4.4+1 <t
helm rollback shop 1 -n $NS
