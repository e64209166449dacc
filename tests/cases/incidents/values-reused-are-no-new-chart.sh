# --reuse-values writes the merged values over the chart's defaults in the record. The chart itself has not changed.
# expect: none
deployment web | chart shop 1.0.0
printf 'size: small\nimage: {tag: "1.0", pullPolicy: Always}\n' >shop/values.yaml
helm install shop ./shop --namespace "$NS" --set size=large,image.tag=2.0
helm upgrade shop ./shop --namespace "$NS" --reuse-values
