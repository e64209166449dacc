# Only values.yaml differs between two charts of one version.
# expect: chart-content-changed 'the default values'
deployment web 'args: ["{{ .Values.mode }}"]' | chart shop 1.0.0
for mode in safe fast; do
  echo "mode: $mode" >shop/values.yaml
  helm upgrade --install shop ./shop --namespace "$NS"
done
