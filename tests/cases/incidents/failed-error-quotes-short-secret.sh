# The server's refusal quotes the whole pod template, with a password too short to be searched for.
# expect: release-failed
# allow: immutable-change
# never: hunter2
cat >t <<'YAML'
apiVersion: batch/v1
kind: Job
metadata: {name: m}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: m, image: "m:{{ .Chart.Version }}", env: [{name: DB_PASSWORD, value: hunter2}]}]}}}
YAML
release m 1.0.0 <t
fails release m 2.0.0 <t
