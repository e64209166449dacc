# A list that is called secrets holds only names, so the fix that removes one is shown whole, and works.
# expect: drift-added ServiceAccount/web 'secrets[extra]' 'patch serviceaccount/web'
# never: (hidden)
# fix: works
release shop <<'YAML'
apiVersion: v1
kind: ServiceAccount
metadata: {name: web}
secrets: [{name: declared}]
YAML
k patch serviceaccount web --patch '{"secrets": [{"name": "extra"}]}'
