# The Application ignores exactly the values that were edited, which lie below what a finding would name.
# expect: none
container=/spec/template/spec/containers/0
mkdir repo; deployment web 'args: [--serve]' >repo/web.yaml; commit
argo_app "$NS" "{ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [$container/resources/limits/cpu, $container/args/0]}]}"
argo_run "$NS"
k set resources deployment/web --limits cpu=1
k patch deployment web --type json -p "[{\"op\": \"replace\", \"path\": \"$container/args/0\", \"value\": \"--idle\"}]"
argo_says "$NS" Synced
