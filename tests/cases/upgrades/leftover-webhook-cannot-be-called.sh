# A webhook left by an old install cannot be called, and fails an unrelated release. The error names the webhook but not its configuration.
# The URL is the lab's own server, whose certificate the webhook is not told to trust.
# expect: release-failed ValidatingWebhookConfiguration $NS-admission
# never: "kubectl delete"
# then: kubectl delete validatingwebhookconfiguration $NS-admission && sleep 2 && helm upgrade web ./web -n $NS
cat >template <<'YAML'
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: "registry.example/web:{{ .Chart.Version }}"
YAML
release web 1.0.0 <template
own=$(kubectl config view --minify -o 'jsonpath={.clusters[0].cluster.server}')
kubectl label namespace "$NS" "guarded=$NS"
kubectl create -f - <<YAML
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: $NS-admission}
webhooks:
  - name: validate.edge.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig: {url: "$own/validate"}
    namespaceSelector: {matchLabels: {guarded: $NS}}
    rules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}]
YAML
sleep 2
fails_with 'failed calling webhook.*x509' release web 2.0.0 <template
