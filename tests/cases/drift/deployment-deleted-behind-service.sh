# The Service selects nothing only because its Deployment is gone. That is one fault.
# expect: drift-missing Deployment/web
# fix: works
release shop <<YAML
$(deployment web)
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80}]}
YAML
k delete deployment web
