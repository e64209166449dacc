# Nothing substitutes the Kustomization's variables. One is the container's own, and is meant for the program.
# expect: placeholder-unresolved Deployment/web '${DB_HOST}' postBuild
kustomization apps web_apps_Deployment
deployment web 'env: [{name: DB, value: "${DB_HOST}"}, {name: ZONE, value: a}, {name: ID, value: "${ZONE}-${HOSTNAME}"}]' | flux_apply apps
