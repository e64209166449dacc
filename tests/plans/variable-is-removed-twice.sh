# A variable leaves the chart after a hand edit took the whole list away. An old server brings it back, with no value.
with_variables() {
  cat <<YAML
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: "web:1", env: [$1]}]}
YAML
}
with_variables '{name: OLD, value: a}, {name: KEPT, value: b}' | release web
k set env deployment/web OLD- KEPT-
with_variables '{name: KEPT, value: b}' | chart web 2.0.0
