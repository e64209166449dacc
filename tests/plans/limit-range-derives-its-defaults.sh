# The server copies a new maximum into the default limit and the default request.
# read: limitranges
limits() { echo "{apiVersion: v1, kind: LimitRange, metadata: {name: web}, spec: {limits: [{type: Container, $1}]}}"; }
limits 'min: {cpu: 100m}' | release web
limits 'min: {cpu: 100m}, max: {memory: 1Gi}' | chart web 2.0.0
