# A Flux variable in an annotation, under a Kustomization that substitutes nothing.
# expect: placeholder-unresolved DOMAIN
kustomization apps web_apps_Deployment
deployment web | stamp annotate 'external-dns.alpha.kubernetes.io/hostname=web.${DOMAIN}' | flux_apply apps
