# The Merge policy lets others add fields. It does not make an edit to the image harmless.
# expect: drift-added image
cat >m.yaml <<'YAML'
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "nginx:1.27", args: [--serve], ports: [{containerPort: 80}], readinessProbe: {httpGet: {port: 80}}}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{port: 80}]
YAML
flux_crds
k apply --server-side --field-manager kustomize-controller -f - <<YAML
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec: {interval: 10m, path: ./apps, prune: true, sourceRef: {kind: GitRepository, name: apps}}
YAML
set_status kustomization/apps gotk-kustomize-controller <<YAML
status:
  inventory: {entries: [{id: ${NS}_web_apps_Deployment, v: v1}, {id: ${NS}_web__Service, v: v1}]}
YAML
ks() { stamp label kustomize.toolkit.fluxcd.io/name=apps kustomize.toolkit.fluxcd.io/namespace=$NS | k apply --server-side --field-manager kustomize-controller -f -; }
stamp annotate kustomize.toolkit.fluxcd.io/ssa=Merge <m.yaml | ks
k set image deploy/web web=nginx:hot
