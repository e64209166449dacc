# Fleet gives a bundle without a chart a version of its own, and has been told to leave one field alone.
# expect: drift-changed Deployment/web image
# expect-info: drift-changed Deployment/web replicas comparePatches
crd fleet.cattle.io/v1alpha1 BundleDeployment bundledeployments
k create -f - <<'YAML'
apiVersion: fleet.cattle.io/v1alpha1
kind: BundleDeployment
metadata: {name: patched}
spec:
  options:
    diff:
      comparePatches: [{apiVersion: apps/v1, kind: Deployment, name: web, operations: [{op: remove, path: /spec/replicas}]}]
YAML
deployment web | fleet_release patched v0.0.0+git-5c1e07ab93d4
k patch deployment web -p '{"spec": {"replicas": 9}}'
k set image deployment/web app=registry.example/web:2
