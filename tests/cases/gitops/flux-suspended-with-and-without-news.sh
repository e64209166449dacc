# Two Kustomizations are suspended. The repository has moved on from one of them, and the other holds nothing back.
# expect: out-of-sync behind "commit bbb2222" "commit aaa1111" "resume kustomization behind"
flux_crds
k create -f - <<'YAML'
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: apps}
spec: {interval: 1m, url: "https://git.example.com/apps"}
YAML
ready gitrepository/apps True Succeeded stored "artifact: {revision: 'main@sha1:bbb2222', digest: 'sha256:b', path: p, url: u,
  lastUpdateTime: '$(date -u +%FT%TZ)'}"
for pair in behind=aaa1111 current=bbb2222; do
  kustomization "${pair%=*}" "${pair%=*}__ConfigMap"
  k create configmap "${pair%=*}" --dry-run=client -o yaml | flux_apply "${pair%=*}"
  set_status "kustomization/${pair%=*}" flux-controller <<<"status: {lastAppliedRevision: 'main@sha1:${pair#*=}'}"
  k patch kustomization "${pair%=*}" --type merge -p '{"spec": {"suspend": true}}'
done
