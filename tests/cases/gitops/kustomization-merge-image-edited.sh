# The Merge policy lets others add fields. It does not make an edit to the image harmless.
# expect: drift-added image
kustomization apps web_apps_Deployment
deployment web | stamp annotate kustomize.toolkit.fluxcd.io/ssa=Merge | flux_apply apps
k set image deployment/web app=registry.example/web:hotfix
