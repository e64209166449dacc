# Two Argo CD applications. The second gains one boolean label, loses all of its labels, and stays Synced.
# The real Argo CD plays all but that last sync, which takes a version before 2.8.

NS=shop
kubectl create configmap argocd-cm --namespace argocd --from-literal application.resourceTrackingMethod=label

# publish NAME VERSION: commits the chart ./NAME, and tags it. Fixed dates give the same commits in every recording.
publish() {
  mkdir -p repo; rm -rf "repo/$1"; cp -r "$1" repo
  GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000' commit "$1 $2"
  git -C repo tag "$2"
}

# deploy NAME VERSION VALUES SYNC_ID: sets the Application's source, and waits for its automatic sync.
deploy() {
  local source="source: {path: $1, targetRevision: $2, helm: {values: \"$3\"}}"
  if (($4 == 0)); then
    argo_app "$1" "{$source, syncPolicy: {automated: {prune: true}}}"
  else
    argo_patch "$1" "spec: {$source}"
  fi
  argo_until "$1" '.status.history[-1:].id' "$4"
  argo_until "$1" .operation ''
  "$scenes/controllers" "$work/cluster"
  argo_says "$1" Synced
  argo_until "$1" .status.health.status Healthy
}

package orders 2.7.0 9.4.0; publish orders 2.7.0
deploy orders 2.7.0 'replicaCount: 2' 0
happened 11d3h
package orders 2.8.0 9.5.1; publish orders 2.8.0
deploy orders 2.8.0 'replicaCount: 2' 1
happened 2d3h

labels='commonLabels:\n  team: fulfilment\n  cost-centre: retail\n'
package orders-vpa 1.0.0 1.0.0 autoscaler; publish orders-vpa 1.0.0
deploy orders-vpa 1.0.0 "${labels}maxMemory: 1Gi" 0
happened 10d1h
deploy orders-vpa 1.0.0 "${labels}maxMemory: 2Gi" 1
happened 5d6h
argo_says orders Synced
argo_says orders-vpa Synced
"$LAB/argocd" down "$work/cluster"

# Now that nothing will fetch it, the repository gets an address that is not of this machine.
kubectl get applications --namespace argocd -o json | sed "s|file://$PWD/repo|https://git.example.com/shop/charts.git|" |
  kubectl replace --field-manager argocd-application-controller -f -

# Argo CD up to 2.7 throws every label away on meeting the boolean, before it applies the object.
helm template ./orders-vpa --set maxMemory=2Gi | argo_sync orders-vpa
holds verticalpodautoscaler/orders .metadata.labels '{"app.kubernetes.io/instance":"orders-vpa"}'
kubectl get application orders-vpa --namespace argocd -o json | python3 -c '
import json, sys
application, now = json.load(sys.stdin), sys.argv[1]
source, status = application["spec"]["source"], application["status"]
source["helm"]["values"] = source["helm"]["values"].replace("maxMemory", "  jvm: true\nmaxMemory")
status["history"].append({**status["history"][-1], "id": 2, "source": source, "deployStartedAt": now, "deployedAt": now})
status["sync"]["comparedTo"]["source"] = status["operationState"]["syncResult"]["source"] = source
status["operationState"].update(startedAt=now, finishedAt=now)
status["reconciledAt"] = now
json.dump(application, sys.stdout)' "$(now)" | kubectl replace --field-manager argocd-application-controller -f -
happened 38m
