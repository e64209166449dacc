# The file brings a new annotation that is a boolean. The live object never had it, so nothing was dropped.
# run: check -f new.yaml -n $NS
# expect: label-not-string Deployment/web scrape
deployment web | k apply -f -
deployment web | sed 's|^metadata: {|&annotations: {prometheus.io/scrape: true}, |' >new.yaml
