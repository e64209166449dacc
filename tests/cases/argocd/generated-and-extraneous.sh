# Kustomize names a ConfigMap by its content, and IgnoreExtraneous keeps the Application Synced beside the old one.
# expect: none
web_repo
cat >repo/kustomization.yaml <<'YAML'
resources: [web.yaml]
configMapGenerator: [{name: web, literals: [mode=live]}]
generatorOptions: {annotations: {argocd.argoproj.io/compare-options: IgnoreExtraneous}}
YAML
commit; argo_app "$NS"; argo_run "$NS"
sed -i s/mode=live/mode=safe/ repo/kustomization.yaml; commit; argo_run "$NS"
argo_says "$NS" Synced
