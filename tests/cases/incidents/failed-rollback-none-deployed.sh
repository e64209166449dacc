# A failed rollback leaves no revision deployed. The objects of the one that still runs are no orphans.
# expect: release-failed
# expect: immutable-change Job/m
cat >t <<'YAML'
apiVersion: batch/v1
kind: Job
metadata: {name: m}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: m, image: "m:{{ .Chart.Version }}"}]}}}
{{ if eq .Chart.Version "2.0.0" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: extra}
{{ end }}
YAML
release m 1.0.0 <t
k delete job m
release m 2.0.0 <t
fails helm rollback m 1 -n $NS
