# A chart takes its values from a second repository, which also has a manifest. Only the values have a new commit.
# expect: out-of-sync Deployment/web commit
# never: '"chart": "@'
deployment web | sed 's/:1.0/:{{ .Values.tag }}/' | chart repo 1.0.0; commit
mkdir -p team/repo/plain
(cd team; echo 'tag: v1' >repo/values.yaml; config_map settings >repo/plain/settings.yaml; commit)
argo_app "$NS" "{source: null, sources: [
  {repoURL: 'file://$PWD/repo', path: ., targetRevision: main, helm: {valueFiles: [\$team/values.yaml]}},
  {repoURL: 'file://$PWD/team/repo', path: plain, targetRevision: main, ref: team}]}"
argo_run "$NS"; argo_says "$NS" Synced
(cd team; echo 'tag: v2' >repo/values.yaml; commit)
argo_says "$NS" OutOfSync
