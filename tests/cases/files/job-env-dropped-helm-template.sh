# The new chart takes a variable out of a Job, whose template cannot change. Only Helm's record shows that it was declared.
# run: check -f new.yaml -n $NS
# expect: immutable-change Job/m
cat >t <<'YAML'
apiVersion: batch/v1
kind: Job
metadata: {name: m}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: m
          image: m:1
          env: [{name: A, value: b}]
YAML
release m <t
grep -v env: t >new.yaml
fails_with immutable release m 1.1.0 --dry-run=server <new.yaml || true
