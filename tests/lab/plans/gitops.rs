//! Plans for sources that a controller applies. The real Argo CD syncs, and kubectl applies as Flux's controller does.

use super::{effects, json_in};
use crate::harness::{Cluster, Namespace, Trial};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![
        plan_is_what_argo_cd_does,
        plan_is_what_argo_cd_does_server_side,
        plan_is_what_flux_does
    ]
}

/// Two hand edits, and then a commit that changes a field, drops one, drops an object and adds one.
const EDITS_AND_COMMIT: &str = "
    k scale deployment web --replicas 5; k set env deployment/web DEBUG=1
    sed -i 's/web:1.0/web:2.0/; s/, resources: {limits: {cpu: 0.5}}//' repo/web.yaml
    rm repo/old.yaml; config_map new >repo/new.yaml; commit";

const DUMP: &str = "k get configmaps,secrets,deployments -o json";

fn plan_is_what_argo_cd_does() {
    under_argo_cd("{syncPolicy: {}}", "{prune: true}");
}

fn plan_is_what_argo_cd_does_server_side() {
    under_argo_cd(
        "{syncPolicy: {syncOptions: [ServerSideApply=true]}}",
        "{prune: true, syncOptions: [ServerSideApply=true]}",
    );
}

fn under_argo_cd(spec: &str, sync: &str) {
    let cluster = Cluster::shared_with_argo_cd();
    let namespace = cluster.namespace("planned-sync");
    let run = format!("argo_run $NS '{sync}'");
    namespace.sh(&format!(
        "web_repo; config_map old >repo/old.yaml; commit; argo_app $NS '{spec}'; {run}"
    ));
    compare(&namespace, &format!("argocd:argocd/{}", namespace.name()), &run);
}

fn plan_is_what_flux_does() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("planned-flux");
    namespace.sh("web_repo; config_map old >repo/old.yaml; commit
        for file in repo/*.yaml; do flux_apply apps <$file; done
        kustomization apps web_apps_Deployment web__Secret old__ConfigMap
        k patch kustomization apps --type merge --patch '{\"spec\": {\"prune\": true}}'");
    // The controller first takes over kubectl's fields, so that it removes those that it does not declare.
    let run = r#"k get deployment web --show-managed-fields -o json | python3 -c '
import json, sys
entries = json.load(sys.stdin)["metadata"]["managedFields"]
def merge(into, fields):
    for name, below in fields.items():
        merge(into.setdefault(name, {}), below)
own = next(entry for entry in entries if entry["manager"] == "kustomize-controller")
for entry in entries:
    merge(own["fieldsV1"], entry["fieldsV1"] if entry is not own else {})
print(json.dumps({"metadata": {"managedFields": [own]}}))' >takeover
        k patch deployment web --type merge --patch-file takeover
        for file in repo/*.yaml; do flux_apply apps <$file; done; k delete configmap old"#;
    compare(&namespace, &format!("flux:{}/apps", namespace.name()), run);
}

fn compare(namespace: &Namespace, source: &str, apply: &str) {
    namespace.sh(&format!("{EDITS_AND_COMMIT}\n{DUMP} >before.json"));
    let plan = namespace.kubedrift(["plan", source, "-f", "repo", "-o", "json"]).run();
    namespace.sh(&format!("{apply}\n{DUMP} >after.json"));
    let [before, after] = ["before.json", "after.json"].map(|name| effects::objects(&json_in(namespace, name)));
    let faults = effects::faults(&plan.json(), &before, &after);
    assert!(
        plan.json()["outcome"] == "succeeds" && faults.is_empty(),
        "{faults:#?}\n\n{plan}"
    );
    assert!(
        plan.contains("edit-reverted") && after.contains_key("ConfigMap/new"),
        "{plan}"
    );
}
