# The record is kept beside the HelmRelease, under a name made of both. Asking for the target namespace finds it.
# run: check -n $NS-target
# expect: drift-changed Deployment/dns image $NS-target-dns
helm_release dns "targetNamespace: $NS-target"
kubectl create namespace "$NS-target"
name=$NS-target-dns
deployment dns | FLUX_NS=$NS NS=$NS-target flux_release "$name" 1.0.0
kubectl --namespace "$NS-target" get secret "sh.helm.release.v1.$name.v1" -o yaml |
  sed -E '/^  (namespace|uid|resourceVersion|selfLink):/d' | k create --field-manager helm-controller -f -
kubectl --namespace "$NS-target" delete secret "sh.helm.release.v1.$name.v1"
kubectl --namespace "$NS-target" set image deployment/dns app=registry.example/dns:2
