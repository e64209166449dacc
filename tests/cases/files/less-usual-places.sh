# Faults in less usual places. A pod label that is a number is one fault, though the selector then differs too.
# run: check --offline -f manifests.yaml
# expect: label-not-string ServiceMonitor/web scrape
# expect: label-not-string Deployment/web 1.10
# expect: label-invalid PodDisruptionBudget/web 'a b'
# expect: placeholder-unresolved ConfigMap/web '<no value>'
# expect: placeholder-unresolved Secret/web Vault
# allow: selector-unmatched PodDisruptionBudget/web
cat >manifests.yaml <<'YAML'
{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: web}, spec: {selector: {matchLabels: {scrape: true}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {selector: {matchLabels: {version: "1.10"}}, template: {metadata: {labels: {version: 1.10}}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {selector: {matchExpressions: [{key: a b, operator: Exists}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {app.yaml: "port: 80\nhost: <no value>\n"}}
---
apiVersion: v1
kind: Secret
metadata: {name: web, annotations: {avp.kubernetes.io/path: kv/data/web}}
stringData: {password: <password>}
YAML
