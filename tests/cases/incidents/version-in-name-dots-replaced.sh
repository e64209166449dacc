# The rewritten version lands in a name, with its dots replaced and its plus sign intact.
# expect: chart-version-mutated 1.4.4+1
# expect: release-failed
cat >t <<'YAML'
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-{{ .Chart.Version | replace "." "-" }}
YAML
release shop 1.4.4 <t
fails flux_release shop 1.4.4+1 <t
