# A Kustomization keeps no manifests. Its inventory shows what is missing and left behind, and managedFields a hand edit.
# needs: k8s>=1.22
# expect: drift-missing ConfigMap/gone flux 'reconcile kustomization'
# expect: drift-added Deployment/web image kubectl-set reverts
# expect: drift-orphan Deployment/retired
kustomization apps web_apps_Deployment gone__ConfigMap
{ deployment web; deployment retired; } | flux_apply apps
k set image deployment/web app=registry.example/web:hotfix
k rollout restart deployment/web
