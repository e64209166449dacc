//! Users with few rights: each gets all that their rights allow, and is told what they do not.

use serde_json::Value;

use crate::harness::{Cluster, Namespace, Pair, Trial, eventually};
use crate::{tests, tests_on_every_pair};

pub fn tests() -> Vec<Trial> {
    let on_every_pair = tests_on_every_pair![user_who_may_not_read_secrets_gets_hand_edits_and_a_gap];
    let once = tests![
        user_confined_to_a_namespace_gets_a_whole_check_of_it,
        object_beyond_the_users_rights_is_a_gap_and_not_missing,
        user_with_get_alone_on_a_kind_still_has_it_compared,
        kind_added_while_a_confined_user_watches_is_found,
        kind_that_comes_back_is_found_by_a_confined_user,
        application_that_may_not_be_read_is_a_gap,
        namespace_that_cannot_be_confirmed_is_a_gap,
        release_that_may_be_kept_in_forbidden_config_maps_is_a_gap,
    ];
    [on_every_pair, once].into_iter().flatten().collect()
}

fn rules(report: &Value) -> Vec<&str> {
    let alarms = report["findings"]
        .as_array()
        .expect("a list")
        .iter()
        .filter(|finding| finding["severity"] != "info");
    alarms
        .map(|finding| finding["rule"].as_str().expect("a name"))
        .collect()
}

/// Makes a ClusterRole named after the namespace.
fn role<'a>(namespace: &'a Namespace, rules: &str) -> &'a str {
    namespace.sh(&format!(
        "kubectl create -f - <<YAML\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {{name: $NS}}\nrules: {rules}\nYAML"
    ));
    namespace.name()
}

const READ_ALL: &str = "[{apiGroups: ['*'], resources: ['*'], verbs: [get, list, watch]}]";

fn user_confined_to_a_namespace_gets_a_whole_check_of_it() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("confined");
    namespace.sh("deployment web | release shop");
    let user = cluster
        .user()
        .with_role_in(role(&namespace, READ_ALL), namespace.name());
    user.kubedrift(["check"])
        .run()
        .exits(0)
        .says(&format!("covers only \"{}\"", namespace.name()));

    namespace.sh("k set image deployment/web app=other");
    let report = user.kubedrift(["check", "-o", "json"]).run().exits(1).json();
    assert_eq!(
        (rules(&report), &report["complete"]),
        (vec!["drift-changed"], &Value::Bool(true))
    );
}

fn object_beyond_the_users_rights_is_a_gap_and_not_missing() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("beyond");
    namespace.sh(
        "release shop <<<\"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: $NS}, value: 1}\"",
    );
    let user = cluster
        .user()
        .with_role_in(role(&namespace, READ_ALL), namespace.name());
    let report = user.kubedrift(["check", "-o", "json"]).run().exits(2).json();
    assert_eq!(rules(&report), [""; 0]);
    assert_eq!(report["gaps"][0]["what"], format!("PriorityClass {}", namespace.name()));
}

fn user_with_get_alone_on_a_kind_still_has_it_compared() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("get-alone");
    namespace.sh("deployment web | release shop; k set image deployment/web app=other");
    let rights = "[{apiGroups: [''], resources: [secrets], verbs: [get, list]}, {apiGroups: [apps], resources: ['*'], verbs: [get]}]";
    let user = cluster.user().with_role_in(role(&namespace, rights), namespace.name());
    assert_eq!(
        rules(&user.kubedrift(["check", "shop", "-o", "json"]).run().exits(1).json()),
        ["drift-changed"]
    );
    // The other workloads of the namespace cannot be found without a list.
    assert_eq!(
        rules(&user.kubedrift(["check", "-o", "json"]).run().exits(2).json()),
        ["drift-changed"]
    );
}

fn user_who_may_not_read_secrets_gets_hand_edits_and_a_gap(pair: Pair) {
    let cluster = Cluster::shared_for(pair);
    let namespace = cluster.namespace("viewer");
    namespace.sh(
        "deployment idle | release healthy
        deployment web | release edited; k set env deployment/web DEBUG=1
        deployment api 'args: [global.fleet.clusterLabels.zone]' | release unresolved
        { deployment db; echo '---'; echo '{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: bd}, ports: [{port: 1}]}}'; } |
          release unmatched",
    );
    let user = cluster
        .user()
        .with_role_in("system:aggregate-to-view", namespace.name());
    let report = user.kubedrift(["check", "-o", "json"]).run().exits(2).json();
    let mut found = rules(&report);
    found.sort_unstable();
    assert_eq!(found, ["drift-added", "placeholder-unresolved", "selector-unmatched"]);
    assert_eq!(report["sources"].as_array().expect("a list").len(), 4);
    assert_eq!(
        report["gaps"].as_array().expect("a list").len(),
        1,
        "{}",
        report["gaps"]
    );

    user.kubedrift(["history", "edited"])
        .run()
        .exits(2)
        .says("No revision of it could be read");
    user.kubedrift(["diff", "edited", "--values"])
        .run()
        .exits(2)
        .says("forbidden")
        .never_says("no two revisions");

    let mut terminal = user.kubedrift([""; 0]).terminal(100, 24);
    terminal.wait_for("PARTIAL").wait_for("env DEBUG set by hand");
    let healthy = terminal
        .text()
        .lines()
        .find(|row| row.contains("/healthy"))
        .map(String::from)
        .expect("the row is on screen");
    assert!(!healthy.contains(" ok "), "{healthy}");
}

/// Such a user cannot watch CustomResourceDefinitions.
fn kind_added_while_a_confined_user_watches_is_found() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("new-kind");
    namespace.sh("deployment web | release shop");
    let user = cluster
        .user()
        .with_role_in(role(&namespace, READ_ALL), namespace.name());
    let mut terminal = user.kubedrift([""; 0]).terminal(120, 24);
    terminal.wait_for("1 of 1 object");
    namespace.sh(r#"crd "$NS.example.com/v1" Dial dials
        release dial <<<"{apiVersion: $NS.example.com/v1, kind: Dial, metadata: {name: main}, spec: {volume: 3}}"
        k patch "dials.$NS.example.com" main --type merge -p '{"spec": {"volume": 11}}'"#);
    terminal.wait_for("volume changed");
    assert!(!String::from_utf8_lossy(&terminal.bytes()).contains("served"));
}

fn kind_that_comes_back_is_found_by_a_confined_user() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("lost-kind");
    let define = r#"crd "$NS.example.com/v1" Dial dials"#;
    namespace.sh(&format!(
        r#"{define}; release dial <<<"{{apiVersion: $NS.example.com/v1, kind: Dial, metadata: {{name: main}}}}"
        kubectl delete crd "dials.$NS.example.com""#
    ));
    let user = cluster
        .user()
        .with_role_in(role(&namespace, READ_ALL), namespace.name());
    eventually("the kind is gone", || {
        user.kubedrift(["check"]).run().contains("api-removed")
    });
    let mut terminal = user.kubedrift([""; 0]).terminal(120, 24);
    terminal.wait_for("not served");
    namespace.sh(&format!(
        "{define}; helm get manifest dial --namespace $NS | k create --validate=false -f -"
    ));
    terminal.wait_until_gone("not served");
}

fn application_that_may_not_be_read_is_a_gap() {
    let cluster = Cluster::shared();
    let (argocd, namespace) = (cluster.namespace("argocd"), cluster.namespace("tenant"));
    argocd.sh(&format!(
        "application {0} <<<'spec: {{destination: {{name: in-cluster, namespace: {0}}}}}'",
        namespace.name()
    ));
    namespace.sh("deployment web | argo_sync $NS");
    let user = cluster
        .user()
        .with_role_in(role(&namespace, READ_ALL), namespace.name());
    user.kubedrift(["check"])
        .run()
        .exits(2)
        .says("the Application of")
        .says("a deleted object");
}

fn namespace_that_cannot_be_confirmed_is_a_gap() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("unconfirmed");
    let rights = "[{apiGroups: ['', apps, batch], resources: [secrets, configmaps, deployments, statefulsets, daemonsets, cronjobs], verbs: [list]}]";
    let user = cluster.user().with_role(role(&namespace, rights));
    namespace.sh("k create configmap kube-root-ca.crt");
    user.kubedrift(["check", "-n", namespace.name()]).run().exits(0);
    user.kubedrift(["check", "-n", "mistyped"])
        .run()
        .exits(2)
        .says("It may not exist");
    namespace
        .kubedrift(["snapshot", "saved", "-n", "mistyped"])
        .run()
        .exits(2)
        .says("it does not exist");
}

fn release_that_may_be_kept_in_forbidden_config_maps_is_a_gap() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("driver");
    let rights = "[{apiGroups: [''], resources: [secrets], verbs: [get, list]}, {apiGroups: [apps, batch], resources: ['*'], verbs: [get, list]}]";
    let user = cluster.user().with_role_in(role(&namespace, rights), namespace.name());
    namespace.sh("deployment web | release usual");
    user.kubedrift(["check"]).run().exits(0);
    namespace.sh("deployment api | HELM_DRIVER=configmap release unusual");
    let report = user.kubedrift(["check", "-o", "json"]).run().exits(2).json();
    assert_eq!(
        report["gaps"][0]["what"],
        format!("ConfigMaps in namespace \"{}\"", namespace.name())
    );
}
