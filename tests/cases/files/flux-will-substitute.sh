# A Kustomization among the files substitutes variables, except in an object that opts out. Grafana's own are no Fleet's.
# run: check --offline -f apps.yaml
# expect: placeholder-unresolved Pod/verbatim '${ENV}'
cat >apps.yaml <<'YAML'
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec: {postBuild: {substitute: {ENV: prod}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: dashboards, labels: {env: "${ENV}"}}
data: {title: "${__field.labels.ClusterName}"}
---
apiVersion: v1
kind: Pod
metadata: {name: verbatim, labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}}
spec: {containers: [{name: app, image: "app:${ENV}"}]}
YAML
