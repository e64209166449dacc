# Controllers fill in what was declared empty, replace a stand-in CA bundle, tighten Istio's webhook, respell a duration,
# and delete a finished Job. Rancher adds its own annotation under the name that it also edits with.
# expect: none
# expect-info: drift-changed Secret/serving cert-controller
# expect-info: drift-missing Job/migrate
# allow: apply-conflict
crd "$NS.example.com/v1" Rotation rotations
release shop <<YAML
apiVersion: v1
kind: Secret
metadata: {name: serving}
data: {tls.crt: ""}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: $NS}
webhooks:
  - name: widgets.$NS.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    clientConfig: {caBundle: Cg==, service: {namespace: $NS, name: absent}}
    rules: [{apiGroups: [$NS.example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]
---
apiVersion: $NS.example.com/v1
kind: Rotation
metadata: {name: keys}
spec: {every: 2160h}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  ttlSecondsAfterFinished: 60
  template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: "registry.example/migrate:1"}]}}
YAML
k patch secret serving --field-manager cert-controller -p '{"stringData": {"tls.crt": "issued"}}'
k annotate secret serving --field-manager rancher field.cattle.io/projectId=local:p-1
kubectl patch validatingwebhookconfiguration "$NS" --field-manager pilot-discovery --type json -p '[
  {"op": "replace", "path": "/webhooks/0/failurePolicy", "value": "Fail"},
  {"op": "replace", "path": "/webhooks/0/clientConfig/caBundle", "value": "bWFkZS11cCBidW5kbGUK"}]'
k patch "rotations.$NS.example.com" keys --field-manager rotator --type merge -p '{"spec": {"every": "2160h0m0s"}}'
k delete job migrate --cascade=background
