# Three objects leave Git, and the sync prunes. Two have asked to stay, so nothing may propose to delete them.
# expect: none
# never: "delete configmap"
web_repo
{
  config_map pruned
  config_map unpruned 'argocd.argoproj.io/sync-options: Prune=false'
  config_map extraneous 'argocd.argoproj.io/sync-options: Prune=false, argocd.argoproj.io/compare-options: IgnoreExtraneous'
} >repo/old.yaml
commit; argo_app "$NS"; argo_run "$NS"
rm repo/old.yaml; commit
# The lab has no garbage collector to finish a deletion in the foreground.
argo_run "$NS" '{prune: true, syncOptions: [PrunePropagationPolicy=background]}'
fails k get configmap pruned
k get configmap unpruned extraneous
