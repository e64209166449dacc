# The Application is moved to a project that does not exist. Argo CD compares nothing from then on.
# expect: release-failed 'does not exist'
# never: "delete secret" "delete deployment"
# exit: 2
web_repo; commit; argo_app "$NS"; argo_run "$NS"
argo_patch "$NS" 'spec: {project: gone}'
argo_until "$NS" '.status.conditions[*].type' '.*InvalidSpecError.*'
