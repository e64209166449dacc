# The first sync fails on one object. That object's absence is the same fault.
# expect: release-failed 'exceeded quota'
# allow: drift-missing Secret/web
k create quota none --hard secrets=0
set_status resourcequota/none kube-controller-manager <<<'status: {hard: {secrets: "0"}, used: {secrets: "0"}}'
web_repo; commit; argo_app "$NS"; argo_run "$NS"
argo_until "$NS" .status.operationState.phase Failed
