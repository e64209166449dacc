# Argo CD tracks by label, as it did before 3.0. That an object has only that label does not mean that it lost others.
# expect: drift-changed Deployment/web web:hot
# expect: drift-orphan Secret/web
own_argo application.resourceTrackingMethod=label
web_repo; config_map settings >repo/settings.yaml; commit; argo_app "$NS"; argo_run "$NS"
holds configmap/settings .metadata.labels "{\"app.kubernetes.io/instance\":\"$NS\"}"
rm repo/secret.yaml; commit; argo_run "$NS"
k set image deployment/web app=web:hot
argo_says "$NS" OutOfSync
