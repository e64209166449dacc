# A chart has a budget for each of its parts, and one part is switched off. The other part's pods have every key of
# the idle budget's selector, but they have a budget of their own.
# expect: none
# expect-info: selector-unmatched PodDisruptionBudget/worker
# needs: k8s>=1.21
release queue <<'YAML'
apiVersion: apps/v1
kind: Deployment
metadata: {name: leader}
spec:
  selector: {matchLabels: {part: leader}}
  template:
    metadata: {labels: {part: leader}}
    spec: {containers: [{name: app, image: "registry.example/queue:1"}]}
{{- range list "leader" "worker" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: {{ . }}}
spec: {maxUnavailable: 1, selector: {matchLabels: {part: {{ . }}}}}
{{- end }}
YAML
