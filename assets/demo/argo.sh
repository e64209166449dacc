# Two Argo CD applications. The second gains one boolean label, loses all of its labels, and stays Synced.

NS=shop

# application NAME CHART_VERSION VALUES <MANIFESTS: syncs them, and adds the sync to the Application's history.
application() {
  argo_sync "$1"
  k get deployments,services,configmaps,verticalpodautoscalers -l "app.kubernetes.io/instance=$1" -o json >resources.json
  kubectl --namespace argocd get application "$1" --ignore-not-found -o json >before.json
  python3 - "$@" "$(now)" >application.json <<'PYTHON'
import json, sys
name, version, values, now = sys.argv[1:]
source = {"repoURL": "https://charts.example.com", "chart": name, "targetRevision": version, "helm": {"values": values}}
history = json.loads(open("before.json").read() or "{}").get("status", {}).get("history", [])
history.append({"id": len(history), "revision": version, "source": source, "deployStartedAt": now, "deployedAt": now,
                "initiatedBy": {"automated": True}})
resources = [{"group": item["apiVersion"].rpartition("/")[0], "version": item["apiVersion"].rpartition("/")[2],
              "kind": item["kind"], "namespace": "shop", "name": item["metadata"]["name"], "status": "Synced"}
             for item in json.load(open("resources.json"))["items"]]
json.dump({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": name, "namespace": "argocd"},
           "spec": {"project": "default", "source": source, "syncPolicy": {"automated": {"prune": True}},
                    "destination": {"server": "https://kubernetes.default.svc", "namespace": "shop"}},
           "status": {"sync": {"status": "Synced", "revision": version}, "health": {"status": "Healthy"},
                      "resources": resources, "history": history,
                      "operationState": {"phase": "Succeeded", "message": "successfully synced (all tasks run)",
                                         "startedAt": now, "finishedAt": now}}}, sys.stdout)
PYTHON
  kubectl apply --server-side --field-manager argocd-application-controller -f application.json
}

# autoscaler LABELS MEMORY
autoscaler() {
  cat <<YAML
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: orders, labels: {$1}}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: orders}
  resourcePolicy:
    containerPolicies: [{containerName: app, maxAllowed: {cpu: "2", memory: $2}}]
YAML
}

package orders 2.7.0 9.4.0
helm template orders ./orders | application orders 2.7.0 'replicaCount: 2'
happened 11d3h
package orders 2.8.0 9.5.1
helm template orders ./orders | application orders 2.8.0 'replicaCount: 2'
happened 2d3h

labels=$'commonLabels:\n  team: fulfilment\n  cost-centre: retail\n'
autoscaler 'team: fulfilment, cost-centre: retail' 1Gi | application orders-vpa 1.0.0 "${labels}maxMemory: 1Gi"
happened 10d1h
autoscaler 'team: fulfilment, cost-centre: retail' 2Gi | application orders-vpa 1.0.0 "${labels}maxMemory: 2Gi"
happened 5d6h
# Argo CD up to 2.7 throws every label away on meeting the boolean, before it applies the object.
autoscaler '' 2Gi | application orders-vpa 1.0.0 "$labels"$'  jvm: true\nmaxMemory: 2Gi'
holds verticalpodautoscaler/orders .metadata.labels '{"app.kubernetes.io/instance":"orders-vpa"}'
happened 38m
