use serde_json::Value;

use super::{PULL_FAILS, discreet, each, kubedrift, run, scene};
use crate::harness::{Cluster, Trial};

pub fn tests() -> Vec<Trial> {
    crate::tests![
        revisions_hand_edits_and_warnings_are_one_list,
        programs_write_is_an_edit_only_where_it_is_drift,
        older_records_are_not_fetched_for_a_short_period,
        snapshot_gives_the_same_answers_as_its_cluster,
    ]
}

/// One key of each entry. A busy API server may warn of a new Service's address, in a race with itself.
fn told(timeline: &Value, key: &str) -> Vec<String> {
    let entries = timeline["entries"].as_array().expect("entries").iter();
    each(
        &entries
            .filter(|entry| !entry["summary"].to_string().contains("ClusterIP"))
            .cloned()
            .collect(),
        key,
    )
}

fn revisions_hand_edits_and_warnings_are_one_list() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("timeline");
    scene(
        &namespace,
        &format!(
            "web; web 1.0.0 --set replicas=2; backdate web 3; k set image deploy/web app=web:hotfix; sleep 1 {PULL_FAILS}"
        ),
    );
    let expected = [
        "Deployment web: Failed: cannot log in with (hidden)",
        "Deployment web: image 1.0 -> hotfix by kubectl-set",
        "rev 2: replicas 1 -> 2, values: replicas",
        "rev 1: install",
    ];
    for command in ["timeline web -o json", "timeline -o json"] {
        let timeline = run(&namespace, command, 0).says("2 times on Pod").json();
        assert_eq!(told(&timeline, "summary"), expected);
        assert_eq!(told(&timeline, "kind"), ["warning", "edit", "revision", "revision"]);
    }
    assert_eq!(
        told(&run(&namespace, "timeline --since 1h -o json", 0).json(), "summary"),
        expected[..2]
    );

    let role = format!("{}-reader", namespace.name());
    namespace.sh(&format!(
        "kubectl create clusterrole {role} --verb get,list --resource secrets,configmaps,services,deployments"
    ));
    let user = cluster.user().with_role_in(&role, namespace.name());
    let partial = user.kubedrift(["timeline", "web", "-n", namespace.name()]).run();
    discreet(partial)
        .exits(0)
        .says("Warning events in")
        .says("forbidden")
        .says(expected[1]);
}

fn programs_write_is_an_edit_only_where_it_is_drift() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("programs");
    scene(
        &namespace,
        r#"web; k set image deploy/web app=web:v2 --field-manager Terraform
           k annotate deploy/web seen=1 --field-manager some-operator
           k autoscale deploy/web --min 1 --max 5
           k patch deploy/web --field-manager kube-controller-manager --patch '{"spec": {"replicas": 3}}'"#,
    );
    let timeline = run(&namespace, "timeline web -o json", 0).json();
    assert_eq!(
        told(&timeline, "summary"),
        ["Deployment web: image 1.0 -> v2 by Terraform", "rev 1: install"]
    );
}

fn older_records_are_not_fetched_for_a_short_period() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("since");
    scene(&namespace, "web; web; backdate web 3; web");
    let user = cluster.user().with_role_in("cluster-admin", namespace.name());
    let timeline = user
        .kubedrift(["timeline", "web", "--since", "1h", "-n", namespace.name(), "-o", "json"])
        .run();
    assert_eq!(told(&timeline.exits(0).json(), "summary"), ["rev 3: no change"]);
    let fetched = |record| user.requests().iter().any(|request| request.uri.contains(record));
    assert_eq!(["web.v1", "web.v2"].map(fetched), [false, true]);
}

fn snapshot_gives_the_same_answers_as_its_cluster() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("recorded");
    scene(
        &namespace,
        &format!(
            "release web <<<'{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: web}}}}'
             web 1.0.0 --set login=hunter2-first; web 1.1.0 --set login=hunter2-second,extra=true
             fails web 1.1.0 --set app=other,login=hunter2-first; k set env deploy/web DEBUG=1 {PULL_FAILS}"
        ),
    );
    run(&namespace, "snapshot saved.kdsnap", 0);
    for command in [
        "history web",
        "timeline",
        "timeline web",
        "diff web",
        "diff web 1",
        "diff web 2 3",
        "diff web 2 3 --values",
    ] {
        let [live, recorded] = ["", " --from saved.kdsnap"].map(|from| {
            let output = discreet(kubedrift(&namespace, &format!("{command} -o json{from}")).run());
            let report = output.json();
            (
                output.status,
                ["gaps", "revisions", "entries", "sections", "summary"].map(|key| report[key].clone()),
            )
        });
        assert!(
            live.1[1..]
                .iter()
                .any(|part| part.as_array().is_some_and(|it| !it.is_empty())),
            "{command}: {live:#?}"
        );
        assert_eq!(live.1[0], Value::Array(Vec::new()), "{command}");
        assert_eq!(live, recorded, "{command}");
    }
    kubedrift(&namespace, "web --from saved.kdsnap")
        .terminal(160, 45)
        .wait_for("Findings")
        .send("o")
        .wait_for("no such tag");
}
