# The whole Application has Prune=false, and a file leaves Git.
# expect: none
# never: "delete configmap"
web_repo; config_map old >repo/old.yaml; commit
argo_app "$NS" '{syncPolicy: {syncOptions: [Prune=false]}}'; argo_run "$NS"
rm repo/old.yaml; commit; argo_run "$NS" '{prune: true, syncOptions: [Prune=false]}'
k get configmap old
