# One bundle has never rendered, so it has no record. One is paused with a change staged. One fails on another cluster.
# expect: release-failed unborn "nil pointer"
# expect: out-of-sync paused
# never: "on the edge"
crd fleet.cattle.io/v1alpha1 BundleDeployment bundledeployments
deployment web | fleet_release paused 1.0.0
k create -f - <<YAML
apiVersion: fleet.cattle.io/v1alpha1
kind: BundleDeployment
metadata: {name: unborn}
spec: {deploymentID: "s-1", options: {defaultNamespace: $NS}}
status: {conditions: [{type: Deployed, status: "False", message: "template: all.yaml:3: nil pointer"}]}
---
apiVersion: fleet.cattle.io/v1alpha1
kind: BundleDeployment
metadata: {name: paused}
spec: {paused: true, deploymentID: "s-1", stagedDeploymentID: "s-2"}
status: {appliedDeploymentID: "s-1", release: "$NS/paused:1"}
---
apiVersion: fleet.cattle.io/v1alpha1
kind: BundleDeployment
metadata: {name: remote, labels: {fleet.cattle.io/cluster: edge, fleet.cattle.io/cluster-namespace: fleet-default}}
status: {release: "$NS/paused:1", conditions: [{type: Deployed, status: "False", message: "fails on the edge"}]}
YAML
