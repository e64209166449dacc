# The chart's hook patches a key with kubectl. Another key, which the hook does not name, was added by a person.
# expect: drift-added ConfigMap/settings debug
# expect-info: drift-added ConfigMap/settings endpoint "Job discover"
release shop 1.0.0 --no-hooks <<'YAML'
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: live}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: discover, annotations: {helm.sh/hook: post-install}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: patch, image: kubectl, args: [patch, configmap, settings, -p, '{"data": {"endpoint": "a"}}']}]
YAML
k patch configmap settings -p '{"data": {"endpoint": "a", "debug": "on"}}'
