# The output of helm template is checked against the release that it will upgrade. A hook is never missing.
# run: check -f rendered.yaml -n $NS
# expect: label-invalid ConfigMap/settings 2.0.0+build shop/templates/all.yaml
# expect: drift-missing ConfigMap/settings warning
# expect: field-ignored Deployment/web imagePullPolicy
deployment web | release shop
chart shop 2.0.0+build <<YAML
$(deployment web 'imagePulPolicy: Always')
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, labels: {version: "{{ .Chart.Version }}"}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: plan, annotations: {helm.sh/hook: pre-upgrade}}
YAML
helm template shop ./shop >rendered.yaml
