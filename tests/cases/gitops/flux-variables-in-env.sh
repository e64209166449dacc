# Nothing substitutes the Kustomization's variables. One is the container's own, and is meant for the program.
# needs: k8s>=1.22
# expect: placeholder-unresolved Deployment/web '${DB_HOST}' postBuild
flux_crds
k create -f - <<'YAML'
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec: {interval: 10m, path: ./apps, prune: true, sourceRef: {kind: GitRepository, name: apps}}
YAML
deployment web 'env: [{name: DB, value: "${DB_HOST}"}, {name: ZONE, value: a}, {name: ID, value: "${ZONE}-${HOSTNAME}"}]' | flux_apply apps
ready kustomization/apps True ReconciliationSucceeded Applied "inventory: {entries: [{id: ${NS}_web_apps_Deployment, v: v1}]}"
