//! Which release a name means, and the exit status of each outcome, on a real cluster.

use std::os::unix::fs::PermissionsExt;

use crate::harness::{Cluster, Kubedrift, Namespace, Trial};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![
        ambiguous_name_lists_candidates_that_work,
        unknown_release_is_an_error_and_says_if_a_gap_may_hide_it,
        status_follows_the_worst_finding,
        gap_is_never_green_and_hides_no_finding,
        all_namespaces_is_a_gap_only_when_asked_for,
        snapshot_is_private_and_replaces_nothing_unasked,
    ]
}

/// Installs a release with one ConfigMap, whose `mode` is `safe`.
fn install(namespace: &Namespace, name: &str) {
    namespace.sh(&format!(
        "release {name} <<<'{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{mode: safe}}}}'"
    ));
}

fn edit(namespace: &Namespace, name: &str) {
    namespace.sh(&format!(
        r#"k patch configmap {name} --patch '{{"data": {{"mode": "fast"}}}}'"#
    ));
}

fn ambiguous_name_lists_candidates_that_work() {
    let cluster = Cluster::shared();
    let [clean, edited] = ["twin-a", "twin-b"].map(|prefix| cluster.namespace(prefix));
    install(&clean, "twin");
    install(&edited, "twin");
    edit(&edited, "twin");
    let [clean_twin, edited_twin] = [&clean, &edited].map(|namespace| format!("{}/twin", namespace.name()));

    cluster
        .kubedrift(["check", "twin"])
        .run()
        .exits(2)
        .says("could mean")
        .says(&clean_twin)
        .says(&edited_twin);
    cluster.kubedrift(["check", &clean_twin]).run().exits(0);
    cluster.kubedrift(["check", "twin", "-n", clean.name()]).run().exits(0);
    cluster
        .kubedrift(["check", &format!("helm:{edited_twin}")])
        .run()
        .exits(1);
    cluster
        .kubedrift(["check", &format!("argocd:{edited_twin}")])
        .run()
        .exits(2)
        .says("no release \"argocd:");
}

fn unknown_release_is_an_error_and_says_if_a_gap_may_hide_it() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("unknown");
    let viewer = cluster
        .user()
        .with_role_in("system:aggregate-to-view", namespace.name());
    for command in ["check", "history", "diff", "timeline"] {
        let absent = namespace
            .kubedrift([command, "ghost", "-n", namespace.name()])
            .run()
            .exits(2);
        assert_eq!(
            absent
                .says(&format!("no release \"ghost\" in namespace \"{}\"", namespace.name()))
                .stdout,
            ""
        );
        viewer
            .kubedrift([command, "ghost"])
            .run()
            .exits(2)
            .says("forbidden")
            .says("may be among");
    }
}

fn status_follows_the_worst_finding() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("status");
    let check = |flags: &[&str]| namespace.kubedrift(["check", "-n", namespace.name()]).args(flags).run();
    check(&[]).exits(0).says("nothing to check").never_says("ok:");
    install(&namespace, "web");
    check(&[]).exits(0).says("ok: no alarm in");
    edit(&namespace, "web");
    check(&[]).exits(1).says("found: 1 warning in");
    check(&["--fail-on", "error"])
        .exits(0)
        .says("warning[drift-changed]")
        .never_says("ok:");
    namespace.sh("k delete configmap web");
    check(&["--fail-on", "error"]).exits(1).says("error[drift-missing]");
}

fn gap_is_never_green_and_hides_no_finding() {
    const GOOD: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: good}}";
    const FAULTY: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web, labels: {branch: a/b}}}";
    let check = |readable: &str, format: &str| {
        let input = format!("{readable}\n---\nkind: [broken\n");
        Kubedrift::new(["check", "--offline", "-f", "-", "-o", format])
            .stdin(input)
            .run()
            .exits(2)
    };
    check(GOOD, "text").says("incomplete: 1 gap").never_says("ok:");
    check(FAULTY, "text")
        .says("incomplete: 1 gap")
        .says("error[label-invalid]");
    check(FAULTY, "markdown")
        .says("### Not checked")
        .says("`label-invalid`");
    let report = check(FAULTY, "json").json();
    assert!(
        report["complete"] == false && report["gaps"][0]["reason"].is_string(),
        "{report:#}"
    );
    assert_eq!(report["findings"][0]["rule"], "label-invalid");
}

fn all_namespaces_is_a_gap_only_when_asked_for() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("confined");
    install(&namespace, "web");
    let user = cluster.user().with_role_in("cluster-admin", namespace.name());
    user.kubedrift(["check"])
        .run()
        .exits(0)
        .says(&format!("namespace {}", namespace.name()));
    user.kubedrift(["check", "-A"])
        .run()
        .exits(2)
        .says("cannot read all namespaces")
        .says("no alarm");
}

fn snapshot_is_private_and_replaces_nothing_unasked() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("saved");
    install(&namespace, "web");
    let save = |flags: &[&str]| {
        namespace
            .kubedrift(["snapshot", "a b.kdsnap", "-n", namespace.name()])
            .args(flags)
            .run()
    };
    let check = || namespace.kubedrift(["check", "--from", "a b.kdsnap"]).run();

    save(&[])
        .exits(0)
        .says("Saved 1 release")
        .says("kubedrift --from 'a b.kdsnap'");
    let saved = namespace.folder().join("a b.kdsnap").metadata().expect("a snapshot");
    assert_eq!(saved.permissions().mode() & 0o777, 0o600);
    edit(&namespace, "web");
    save(&[]).exits(2).says("--force");
    check().exits(0).says("recorded");
    save(&["--force"]).exits(0);
    check().exits(1).says("warning[drift-changed]");

    let viewer = cluster
        .user()
        .with_role_in("system:aggregate-to-view", namespace.name());
    viewer
        .kubedrift(["snapshot", "partial.kdsnap"])
        .run()
        .exits(2)
        .says("forbidden")
        .says("gap");
}
