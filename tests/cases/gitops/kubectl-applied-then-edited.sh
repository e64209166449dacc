# Last-applied is what was declared. A person's edit is drift, and a controller's is none where a label hands the object to it.
# expect: drift-changed Deployment/web image kubectl-set
# expect: drift-added Deployment/web DEBUG
# expect: drift-changed Secret/login password
# expect-info: drift-changed Deployment/add-on image cloud-operator
# never: first-password second-password
# fix: works
{ deployment web; deployment add-on | stamp label addonmanager.kubernetes.io/mode=Reconcile; } | k apply -f -
k create secret generic login --from-literal password=first-password --dry-run=client -o yaml | k apply -f -
k set image deployment/web app=registry.example/web:2
k set env deployment/web DEBUG=1
k set image deployment/add-on app=registry.example/add-on:2 --field-manager cloud-operator
k patch secret login -p '{"stringData": {"password": "second-password"}}'
