use std::fs;

use serde_json::{Value, json};

use super::{discreet, each, fields, kubedrift, run, scene};
use crate::harness::{Cluster, Kubedrift, Namespace, Pair, Trial, User};

pub fn tests() -> Vec<Trial> {
    crate::tests![
        two_clusters_differ_only_where_people_made_them,
        snapshot_tells_what_changed_since_and_calls_secrets_unknown,
        change_since_a_snapshot_is_not_credited_to_the_editor_before_it,
    ]
}

/// The clusters are of the newest and the oldest version, whose servers fill in different defaults.
fn two_clusters_differ_only_where_people_made_them() {
    let newest = Cluster::shared();
    let oldest = Cluster::private_for(*Pair::all().last().expect("a pair"), &[]);
    let staging = newest.namespace("compared");
    let prod = Namespace::create(&oldest, staging.name().into());
    let users = [("staging", &*newest), ("prod", &oldest)]
        .map(|(name, cluster)| (name, cluster.user().with_role("cluster-admin")));
    let kubeconfig = staging.folder().join("both.kubeconfig");
    fs::write(&kubeconfig, merged(&users).to_string()).expect("a writable folder");
    // A context goes before a folder of its name.
    staging.sh("mkdir staging prod");
    let compare = |arguments: &str, status| {
        let command = Kubedrift::new(["compare", "-n", staging.name()])
            .args(arguments.split(' '))
            .in_folder(staging.folder());
        discreet(command.kubeconfig(&kubeconfig).run().exits(status))
    };

    compare("staging prod", 2).says("no release on either side");
    for side in [&staging, &prod] {
        side.sh(
            r#"release chores <<<'{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {template: {spec: {
              restartPolicy: Never, containers: [{name: job, image: job}]}}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: generated}}'
            k patch secret generated --field-manager some-operator --patch "{\"stringData\": {\"key\": \"$RANDOM\"}}""#,
        );
    }
    scene(
        &staging,
        "web; web; k rollout restart deploy/web; k annotate deploy/web seen=1 --field-manager some-operator",
    );
    scene(&prod, "web");
    assert_eq!(compare("staging prod -o json", 0).json()["sections"], json!([]));

    scene(
        &staging,
        "web 1.1.0 --set tag=v2,login=hunter2-staging,extra=true; release new <<<'{apiVersion: v1, kind: ConfigMap, metadata: {name: new}}'",
    );
    prod.sh(
        r#"k set env deploy/web DEBUG=1; k patch configmap web --field-manager script --patch '{"data": {"more": "1"}}'
        k annotate service web internal=true --field-manager Terraform"#,
    );
    let expected = [
        "release removed",
        "release chart",
        "values extra",
        "values login",
        "values tag",
        "ConfigMap web data.conf",
        "ConfigMap web data.more",
        "Deployment web spec.template.spec.containers[app].image",
        "Deployment web spec.template.spec.containers[app].env[DEBUG]",
        "Secret web data.login",
        "Service web metadata.annotations.internal",
        "ConfigMap extra removed",
        "Version labels metadata.labels.chart",
    ];
    assert_eq!(fields(&compare("staging prod -o json", 1).json()), expected);
    compare("staging prod web", 1)
        .says("login: (differs, hidden)")
        .never_says("only in staging, as new");
    compare("prod staging new -o markdown", 1).says("only in staging");
    compare("staging prod nothing", 2).says("on either side");
    compare("staging nowhere", 2).says("\"nowhere\", which is no file");
    oldest.stop();
    compare("staging prod --request-timeout 2", 2).never_says("only in staging");
}

fn snapshot_tells_what_changed_since_and_calls_secrets_unknown() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("since");
    scene(&namespace, "web 1.0.0 --set login=hunter2-first");
    run(&namespace, "snapshot before.kdsnap", 0);
    assert_eq!(
        run(&namespace, "compare before.kdsnap admin -o json", 0).json()["sections"],
        json!([])
    );

    namespace.sh("k get deploy,services,configmaps,secrets --show-managed-fields -o yaml >dump.yaml");
    scene(&namespace, "web 1.0.0 --set login=hunter2-second");
    discreet(kubedrift(&namespace, "compare dump.yaml admin").run()).says("greeting (differs, hidden)");
    run(&namespace, "snapshot after.kdsnap", 0);
    for right in ["admin", "after.kdsnap"] {
        let report = run(&namespace, &format!("compare before.kdsnap {right} -o json"), 2).json();
        assert_eq!(each(&report["gaps"], "what"), ["4 hidden values"]);
        let note = "unknown whether they differ: values login, ConfigMap web data.conf, Secret web data.login, Secret web data.user";
        assert_eq!(each(&report["sections"], "note"), [note]);
    }
    scene(&namespace, "web 1.0.0 --set login=hunter2-second,mode=debug");
    run(&namespace, "compare before.kdsnap admin", 1)
        .says("+     mode debug")
        .never_says("differs, hidden")
        .says("login, ConfigMap web data.conf");
}

fn change_since_a_snapshot_is_not_credited_to_the_editor_before_it() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("credited");
    scene(&namespace, "web; k set image deploy/web app=web:hotfix");
    run(&namespace, "snapshot before.kdsnap", 0);
    scene(&namespace, "web 1.0.0 --set tag=2.0; k label deploy/web tier=front");
    for sides in ["before.kdsnap admin", "admin before.kdsnap"] {
        run(&namespace, &format!("compare {sides}"), 1)
            .says("web:2.0")
            .says("kubectl-label")
            .never_says("kubectl-set");
    }
}

/// A kubeconfig with a context for each user, under the given name.
fn merged(users: &[(&str, User)]) -> Value {
    let part = |list: &str, key: &str| {
        let entry = |(name, user): &(&str, User)| {
            let own: Value = serde_json::from_slice(&fs::read(user.kubeconfig()).expect("a kubeconfig")).expect("JSON");
            json!({"name": name, key: own[list][0][key]})
        };
        users.iter().map(entry).collect::<Vec<_>>()
    };
    let contexts: Vec<_> = users
        .iter()
        .map(|(name, _)| json!({"name": name, "context": {"cluster": name, "user": name}}))
        .collect();
    json!({"apiVersion": "v1", "kind": "Config", "clusters": part("clusters", "cluster"), "users": part("users", "user"), "contexts": contexts})
}
