# The manifests are unknown, and the server records nobody for a scaling to 0.
# needs: k8s>=1.22
# expect: drift-added Deployment/web "scaled to 0"
kustomization apps web_apps_Deployment
deployment web | flux_apply apps
k scale deployment web --replicas 0
