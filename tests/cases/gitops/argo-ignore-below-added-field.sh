# The Application ignores exactly the values that were edited, which lie below what a finding would name.
# expect: none
container=/spec/template/spec/containers/0
application lenient <<YAML
spec:
  destination: {name: in-cluster, namespace: $NS}
  ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [$container/resources/limits/cpu, $container/args/0]}]
status: {resources: [{group: apps, version: v1, kind: Deployment, namespace: $NS, name: web}]}
YAML
deployment web 'args: [--serve]' | argo_sync lenient
k set resources deployment/web --limits cpu=1
k patch deployment web --type json -p "[{\"op\": \"replace\", \"path\": \"$container/args/0\", \"value\": \"--idle\"}]"
