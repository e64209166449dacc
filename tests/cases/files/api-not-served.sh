# One file uses a version that is gone. Another's kind is not served yet, but its definition is among the files.
# needs: k8s>=1.25
# run: check -f manifests.yaml -n $NS
# expect: api-removed CronJob/invoices batch/v1beta1 'Use batch/v1'
# allow: drift-missing warning
cat >manifests.yaml <<YAML
apiVersion: batch/v1beta1
kind: CronJob
metadata: {name: invoices}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.$NS.example.com}
spec: {group: $NS.example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}}
---
apiVersion: $NS.example.com/v1
kind: Widget
metadata: {name: first}
YAML
