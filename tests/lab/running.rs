//! What runs, held against the real kube-controller-manager and the stand-in `bin/kubelet`.

use std::time::Duration;
use std::{fs, thread};

use serde_json::Value;

use crate::harness::{Cluster, Namespace, Trial, eventually};

pub fn tests() -> Vec<Trial> {
    crate::tests![real_controllers_raise_an_alarm_for_outages_alone]
}

/// `workload KIND NAME IMAGE [SPEC_FIELDS [POD_FIELDS]]` prints a manifest.
const WORKLOAD: &str = r#"
workload() {
  local group=apps selector="selector: {matchLabels: {app: $2}},"
  [[ $1 != Job ]] || group=batch selector=
  echo "---
{apiVersion: $group/v1, kind: $1, metadata: {name: $2}, spec: {$selector ${4:-} template: {metadata: {labels: {app: $2}},
  spec: {${5:-} containers: [{name: app, image: '$3', resources: {limits: {memory: ${MEMORY:-512Mi}}}}]}}}}"
}
every_kind() {
  workload Deployment web "$1" 'replicas: 3,'
  workload StatefulSet db "$1" 'replicas: 2, serviceName: db,'
  workload DaemonSet agent "$1"
}
"#;

/// The scenes share one test, since its cluster has to be their own and takes longer to start than they do.
fn real_controllers_raise_an_alarm_for_outages_alone() {
    let cluster = Cluster::private();
    cluster.sh(r#""$LAB/cluster" controllers "$(dirname "$KUBECONFIG")""#);
    let scenes = [
        rollouts_are_quiet,
        dead_rollouts_are_named,
        fix_of_a_stateful_set_is_whole,
        adopted_pod_that_cannot_gain_a_claim_is_named,
        memory_cut_is_told_as_an_incident,
        stopped_and_refused_pods_are_found,
    ];
    thread::scope(|scope| {
        for scene in scenes {
            let cluster = &cluster;
            scope.spawn(move || scene(cluster, &cluster.namespace("running")));
        }
    });
}

fn rollouts_are_quiet(cluster: &Cluster, namespace: &Namespace) {
    let rest = "workload Deployment idle web:1 'replicas: 0,'; workload Job once web:1 '' 'restartPolicy: Never,'";
    for version in ["1.0.0", "2.0.0"] {
        sh(
            namespace,
            &format!("{{ every_kind web:{version}; {rest}; }} | release web {version}"),
        );
        eventually("the rollout ends", || {
            let report = check(namespace);
            assert_eq!(report["findings"], Value::Array(Vec::new()), "{report:#}");
            report["sources"][0]["health"] == "ready"
        });
    }
    let user = cluster.user().with_role_in("cluster-admin", namespace.name());
    user.kubedrift(["check", "-n", namespace.name()]).run().exits(0);
    for request in user.requests() {
        let reads_pods = request.uri.contains("/pods") && !request.uri.contains("pod-template-hash");
        assert!(!reads_pods && !request.uri.contains("/events"), "{}", request.uri);
    }
}

fn dead_rollouts_are_named(_: &Cluster, namespace: &Namespace) {
    sh(
        namespace,
        "every_kind web:1 | release web 1.0.0 --wait; every_kind web:absent | release web 2.0.0",
    );
    let expected = "ImagePullBackOff since rev 2 changed image from web:1 to web:absent";
    eventually("each kind fails", || {
        summaries(namespace).iter().filter(|it| it.contains(expected)).count() == 3
    });

    // The rollback that is proposed leaves the StatefulSet's pod behind, and the next fix deletes that.
    run_first_fix(namespace);
    eventually(
        "one pod is left",
        || matches!(&summaries(namespace)[..], [only] if only.contains("db-1 is never replaced")),
    );
    run_first_fix(namespace);
    eventually("all is well", || check(namespace)["sources"][0]["health"] == "ready");
}

fn fix_of_a_stateful_set_is_whole(_: &Cluster, namespace: &Namespace) {
    let set = |image| format!("workload StatefulSet db {image} 'serviceName: db,' | release web");
    sh(
        namespace,
        &format!("{} 1.0.0 --wait; {} 2.0.0", set("web:1"), set("web:absent")),
    );
    eventually("it fails", || {
        summaries(namespace).iter().any(|it| it.contains("ImagePullBackOff"))
    });
    // A person who runs one command after the other is slower than the controller.
    for command in check(namespace)["findings"][0]["fix"].as_str().expect("a fix").lines() {
        namespace.sh(&format!(
            "{command}\nk wait statefulset/db --for jsonpath=.status.observedGeneration=3"
        ));
    }
    eventually("all is well", || check(namespace)["sources"][0]["health"] == "ready");
}

fn adopted_pod_that_cannot_gain_a_claim_is_named(_: &Cluster, namespace: &Namespace) {
    let claim = "volumeClaimTemplates: [{metadata: {name: data},
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],";
    let set = |image, fields| format!("workload StatefulSet db {image} 'serviceName: db, {fields}'");
    sh(
        namespace,
        &format!(
            "{} | release web 1.0.0 --wait; {} | fails release web 2.0.0",
            set("web:1", ""),
            set("web:2", claim)
        ),
    );
    let report = check(namespace).to_string();
    assert!(
        report.contains("delete statefulset/db") && !report.contains("--cascade=orphan"),
        "{report}"
    );

    sh(
        namespace,
        &format!(
            "k delete statefulset db --cascade=orphan; {} | release web 2.0.0",
            set("web:2", claim)
        ),
    );
    eventually("it is stuck", || {
        summaries(namespace)
            .iter()
            .any(|it| it.contains("db-0 cannot gain a claim"))
    });
    run_first_fix(namespace);
    eventually("all is well", || check(namespace)["sources"][0]["health"] == "ready");
}

fn memory_cut_is_told_as_an_incident(_: &Cluster, namespace: &Namespace) {
    let web = "workload Deployment web web:hungry 'strategy: {type: Recreate},'";
    sh(
        namespace,
        &format!("{web} | release web 1.0.0 --wait; MEMORY=300Mi {web} | release web 2.0.0"),
    );
    let mut terminal = namespace
        .kubedrift(["-n", namespace.name()])
        .in_folder(namespace.folder())
        .terminal(140, 40);
    terminal.wait_for("down: OOMKilled since rev 2 cut memory from 512Mi to 300Mi");
    terminal.send("\x13").wait_for("Saved the report");
    // Within this time the container is ready twice, between its crashes.
    let flaps = terminal.comes_to(Duration::from_secs(10), |screen| {
        !screen.contains("down: OOMKilled since rev 2")
    });
    assert!(!flaps, "{}", terminal.text());

    let files = fs::read_dir(namespace.folder())
        .expect("a folder")
        .map(|entry| entry.expect("an entry").path());
    let note = files
        .into_iter()
        .find(|path| path.extension().is_some_and(|it| it == "md"))
        .expect("a note");
    let note = fs::read_to_string(note).expect("a readable note");
    let places = [
        "What is down",
        "Timeline",
        "rev 2: memory limit",
        "Cause and fix",
        "rollback web 1",
        "logs",
    ]
    .map(|it| note.find(it));
    assert!(places[0].is_some() && places.is_sorted(), "{note}");
}

fn stopped_and_refused_pods_are_found(_: &Cluster, namespace: &Namespace) {
    sh(
        namespace,
        "workload Deployment web web:1 'replicas: 2,' | release web 1.0.0 --wait
         k scale deployment web --replicas 0
         workload Job migrate web:crash 'backoffLimit: 0,' 'restartPolicy: Never,' | release job
         k wait --for condition=Failed job/migrate --timeout 60s
         k create quota none --hard pods=0
         k wait --for jsonpath=.status.hard.pods=0 quota/none --timeout 60s
         every_kind web:1 | sed 's/: web\\([,}]\\)/: api\\1/g' | release refused",
    );
    eventually("the quota refuses each kind", || {
        summaries(namespace).iter().filter(|it| it.contains("quota")).count() == 3
    });
    let report = check(namespace);
    let findings = report["findings"].as_array().expect("findings");
    let stopped = findings.iter().find(|it| it["summary"] == "Deployment web scaled to 0");
    assert!(stopped.is_some_and(|it| it["time"].is_string()), "{report:#}");
    assert!(report.to_string().contains("cannot reach the database"), "{report:#}");
    namespace
        .kubedrift(["timeline", "web", "-n", namespace.name()])
        .run()
        .says("Deployment web scaled");
}

fn sh(namespace: &Namespace, script: &str) {
    namespace.sh(&format!("{WORKLOAD}\n{script}"));
}

fn check(namespace: &Namespace) -> Value {
    namespace
        .kubedrift(["check", "-n", namespace.name(), "-o", "json"])
        .run()
        .json()
}

fn summaries(namespace: &Namespace) -> Vec<String> {
    let report = check(namespace);
    report["findings"]
        .as_array()
        .expect("findings")
        .iter()
        .map(|finding| finding["summary"].to_string())
        .collect()
}

fn run_first_fix(namespace: &Namespace) {
    let report = check(namespace);
    namespace.sh(report["findings"][0]["fix"]
        .as_str()
        .and_then(|fix| fix.lines().next())
        .expect("a fix"));
}
