//! After a burst of changes, the UI says what a fresh check says. The benchmark does the same for ten minutes.

use std::collections::BTreeSet;

use crate::harness::{Cluster, Trial};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![
        view_after_a_burst_of_changes_equals_a_fresh_check,
        change_has_only_its_own_release_checked_again
    ]
}

fn change_has_only_its_own_release_checked_again() {
    let cluster = Cluster::private();
    cluster.sh("for name in a b c; do deployment $name | release $name; done");
    let log = cluster.folder().join("kubedrift.log");
    let mut terminal = cluster.kubedrift(["-A", "--log-file"]).args([&log]).terminal(160, 45);
    terminal.wait_for(" 3 ok").wait_until_gone("checking");
    cluster.sh("k set image deployment/b app=other");
    terminal.wait_for(" 1 warning");
    let log = std::fs::read_to_string(log).expect("a log");
    let checked: BTreeSet<_> = log
        .lines()
        .filter_map(|line| line.split_once(" checked "))
        .map(|(_, rest)| rest)
        .collect();
    assert_eq!(Vec::from_iter(checked), ["default/b again"]);
}

fn view_after_a_burst_of_changes_equals_a_fresh_check() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("churn");
    namespace.sh("for name in a b c d; do for part in {1..5}; do deployment $name-$part; done | release $name; done");
    let mut terminal = namespace.kubedrift(["-n", namespace.name()]).terminal(160, 45);
    terminal.wait_for(" 4 ok");

    namespace.sh(
        "for writer in x y z; do
          for round in {1..6}; do k annotate deployment --all --overwrite $writer=$round; done; k annotate deployment --all $writer- &
        done; wait
        for replicas in 3 4 5 2; do k scale deployment --all --replicas $replicas; done
        k delete deployment a-1; k label deployment b-1 app.kubernetes.io/managed-by-; k set image deployment/b-1 app=other
        deployment c-1 | release c 2.0.0; helm uninstall d --namespace $NS",
    );
    let report = namespace
        .kubedrift(["check", "-n", namespace.name(), "-o", "json"])
        .run()
        .exits(1)
        .json();
    let summaries: Vec<_> = report["findings"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|it| it["summary"].as_str())
        .collect();
    assert_eq!(summaries, ["Deployment a-1 missing", "image changed by kubectl-set"]);
    let expected = [
        "Releases 3 ",
        "Findings 2 ",
        "1 of 1 object",
        summaries[0],
        summaries[1],
    ];
    terminal.wait_until("the view converges", |screen| {
        expected.iter().all(|text| screen.contains(text))
    });
}
