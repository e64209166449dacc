//! `kubedrift snapshot`, and `--from` on what it wrote.

use std::io::{self, Write};

use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use serde_json::Value;

use super::{SCENE, SCENE_ALARMS, alarms, assert_gap};
use crate::harness::{Cluster, Kubedrift, Namespace, Output, Pair, Trial};
use crate::{tests, tests_on_every_pair};

/// Taken from `SCENE` in the namespace `shop`. It is never taken again: a new version gets a new file beside it.
const VERSION_1: &[u8] = include_bytes!("version-1.kdsnap");

pub fn tests() -> Vec<Trial> {
    let on_one_pair = tests![
        version_1_opens_whole,
        cut_damaged_and_newer_files_say_what_is_wrong,
        namespace_outside_the_snapshot_is_a_gap,
        what_was_forbidden_is_the_same_gap,
        snapshot_of_a_namespace_holds_nothing_of_other_teams_and_says_what_it_holds,
        file_that_unpacks_past_the_limit_is_refused_in_little_memory,
    ];
    [
        on_one_pair,
        tests_on_every_pair![every_command_gives_what_the_cluster_gave],
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Holds words that rules read, some as plain settings and some as poor passwords.
const BYSTANDER: &str = "k apply -f - <<'YAML'
apiVersion: v1
kind: Secret
metadata: {name: bystander}
stringData: {server: 'https://kubernetes.default.svc', cluster: in-cluster, place: eu-west-1, from: registry.example,
  password: password, a-password: deployed, b-password: replicas, c-password: Deployment, d-password: OutOfSync,
  e-password: Synced, f-password: ClusterIP, g-password: RollingUpdate, h-password: kube-system, i-password: template}
YAML";

/// `live` is what these arguments, with `-o json`, have just given on the cluster.
pub fn assert_snapshot_gives_the_same(namespace: &Namespace, arguments: &[String], live: &Output) {
    let with_values = |flag: &'static str| arguments.windows(2).filter(move |pair| pair[0] == flag).flatten();
    let scope = || with_values("-n").chain(with_values("--context"));
    // A snapshot has no contexts to choose from.
    let is_of_context = |argument: &&String| with_values("--context").any(|other| std::ptr::eq(other, *argument));
    let replayed = || {
        let saved = namespace
            .kubedrift(["snapshot", "saved", "--force"])
            .args(scope())
            .run();
        assert!(saved.contains("Saved"), "no snapshot was saved: {saved}");
        replay(
            namespace,
            arguments
                .iter()
                .filter(|argument| !is_of_context(argument))
                .map(String::as_str),
        )
    };
    let alone = replayed();
    assert!(
        alone.status == live.status && alone.json() == live.json(),
        "live: {live}\n\nsnapshot: {alone}"
    );

    // A namespace that is being deleted takes no new object.
    if namespace.try_sh(BYSTANDER).status == Some(0) {
        let beside = replayed();
        namespace.sh("k delete secret bystander");
        let is_same = beside.status == live.status && findings(&beside.json()) == findings(&live.json());
        assert!(is_same, "live: {live}\n\nsnapshot, beside a Secret: {beside}");
    }
}

/// What was found and where. A word of a message may be hidden where it is also a password.
fn findings(report: &Value) -> Vec<[&Value; 6]> {
    let all = report["findings"].as_array().expect("a list of findings").iter();
    all.map(|finding| ["id", "rule", "severity", "object", "path", "next_apply"].map(|key| &finding[key]))
        .collect()
}

/// Runs without a kubeconfig.
fn replay<'a>(namespace: &Namespace, arguments: impl IntoIterator<Item = &'a str>) -> Output {
    Kubedrift::new(arguments)
        .args(["--from", "saved", "-o", "json"])
        .in_folder(namespace.folder())
        .run()
}

fn from_input(bytes: &[u8], command: &str) -> Output {
    Kubedrift::new(command.split(' '))
        .args(["--from", "-"])
        .stdin(bytes)
        .run()
}

fn every_command_gives_what_the_cluster_gave(pair: Pair) {
    let cluster = Cluster::shared_for(pair);
    let namespace = cluster.namespace("replayed");
    namespace.sh(SCENE);
    namespace
        .kubedrift(["snapshot", "saved", "-n", namespace.name()])
        .run()
        .exits(0);
    assert_eq!(alarms(&replay(&namespace, ["check"]).exits(1).json()), SCENE_ALARMS);
    for command in [
        "check",
        "history cart",
        "timeline",
        "diff cart",
        "diff cart 1 2",
        "diff cart 1 live",
        "diff cart 1 2 --values",
        "diff cart 1 2 --templates",
    ] {
        let live = namespace
            .kubedrift(command.split(' '))
            .args(["-n", namespace.name(), "-o", "json"])
            .run();
        let replayed = replay(&namespace, command.split(' '));
        assert!(
            replayed.status == live.status && replayed.json() == live.json(),
            "{command}: {live}\n\nsnapshot: {replayed}"
        );
    }
}

fn version_1_opens_whole() {
    let report = from_input(VERSION_1, "check -o json").exits(1).json();
    assert_eq!(alarms(&report), SCENE_ALARMS);
    assert_eq!(report["complete"], true);
    from_input(VERSION_1, "check")
        .says("kubectl-set")
        .says("cart/templates/all.yaml")
        .says("--context admin");
    from_input(VERSION_1, "history cart")
        .exits(0)
        .says("1.0.0")
        .says("1.1.0");
    from_input(VERSION_1, "diff cart 1 2")
        .exits(1)
        .says("cart:1.0.0")
        .says("password");
    from_input(VERSION_1, "diff cart 1 2 --values")
        .exits(1)
        .says("hello")
        .says("welcome");
    from_input(VERSION_1, "diff cart 1 2 --templates")
        .exits(1)
        .says("tier: web");
}

fn cut_damaged_and_newer_files_say_what_is_wrong() {
    let text = io::read_to_string(GzDecoder::new(VERSION_1)).expect("gzip of text");
    let mut newer = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    newer
        .write_all(text.replacen("\"version\":1", "\"version\":99", 1).as_bytes())
        .expect("room in memory");
    let mut damaged = VERSION_1.to_vec();
    damaged[VERSION_1.len() / 2] ^= 1;
    for (bytes, cause) in [
        (&VERSION_1[..VERSION_1.len() - 1], "cut off"),
        (&VERSION_1[..VERSION_1.len() / 2], "cut off"),
        (&damaged, "damaged"),
        (&newer.finish().expect("room in memory"), "format version 99"),
        (&VERSION_1[1..], "not a snapshot"),
        (&[], "not a snapshot"),
    ] {
        assert_eq!(from_input(bytes, "check").exits(2).says(cause).stdout, "");
    }
}

fn namespace_outside_the_snapshot_is_a_gap() {
    assert_gap(
        &from_input(VERSION_1, "check -n blog -o json").exits(2).json(),
        &["blog", "not in the snapshot"],
    );
    assert_gap(
        &from_input(VERSION_1, "check -A -o json").exits(2).json(),
        &["all namespaces", "holds only"],
    );
}

fn what_was_forbidden_is_the_same_gap() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("forbidden");
    namespace.sh(SCENE);
    let role = format!("secrets-{}", namespace.name());
    namespace.sh(&format!(
        "kubectl create clusterrole {role} --verb get,list --resource secrets"
    ));
    let user = cluster.user().with_role_in(&role, namespace.name());
    let live = user.kubedrift(["check", "-o", "json"]).run().exits(2).json();
    assert_gap(&live, &["Deployment", "forbidden"]);
    user.kubedrift(["snapshot", "saved"])
        .in_folder(namespace.folder())
        .run()
        .exits(2);
    let replayed = replay(&namespace, ["check"]).exits(2).json();
    assert_eq!(
        (&replayed["gaps"], &replayed["findings"]),
        (&live["gaps"], &live["findings"])
    );
}

fn snapshot_of_a_namespace_holds_nothing_of_other_teams_and_says_what_it_holds() {
    let cluster = Cluster::shared();
    let [shop, hub] = ["narrowed", "hub"].map(|name| cluster.namespace(name));
    shop.sh(SCENE);
    shop.sh("argo_sync front <<<'{apiVersion: v1, kind: ConfigMap, metadata: {name: front}}'");
    hub.sh(&format!(
        r#"
        deploys() {{
          application "$1" <<<"spec: {{source: {{repoURL: 'file:///git/$1'}}, destination: {{name: in-cluster, namespace: $2}}}}
status: {{resources: [{{version: v1, kind: ConfigMap, namespace: $2, name: $1}}]}}"
        }}
        deploys front {}
        deploys payroll "$NS"
        kubectl create clusterrole "payroll-$NS" --verb get --resource pods --dry-run=client -o yaml | release payroll"#,
        shop.name()
    ));
    let saved = shop.kubedrift(["snapshot", "saved", "-n", shop.name()]).run().exits(0);
    saved
        .says("Releases (2)")
        .says("Helm revisions (2)")
        .says("1 Application")
        .says(hub.name());
    let file = std::fs::File::open(shop.folder().join("saved")).expect("a snapshot");
    let text = io::read_to_string(GzDecoder::new(file)).expect("gzip of text");
    assert!(text.contains("file:///git/front"));
    assert_eq!(text.lines().find(|line| line.contains("payroll")), None);
    let live = shop.kubedrift(["check", "-n", shop.name(), "-o", "json"]).run();
    assert_eq!(replay(&shop, ["check"]).json(), live.json());
}

fn file_that_unpacks_past_the_limit_is_refused_in_little_memory() {
    let mut bomb = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    writeln!(
        bomb,
        r#"{{"format": "kubedrift-snapshot", "version": 1, "writer": "0.1.0"}}"#
    )
    .expect("room in memory");
    bomb.flush().expect("room in memory");
    // A block that ends on a flush and refers to nothing before it can be repeated as it is.
    let mut block = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::best());
    writeln!(block, r#"{{"value": "{}"}}"#, "a".repeat(1 << 20))
        .and_then(|()| block.flush())
        .expect("room in memory");
    let folder = tempfile::tempdir().expect("a folder");
    let path = folder.path().join("bomb");
    std::fs::write(&path, [&bomb.get_ref()[..], &block.get_ref().repeat(2500)].concat()).expect("a writable folder");

    let mut limited = std::process::Command::new("bash");
    limited
        .args(["-c", r#"ulimit -d 300000 && exec "$0" check --from "$1""#])
        .arg(Kubedrift::binary())
        .arg(path);
    limited.env("KUBECONFIG", "/dev/null").env("HOME", folder.path());
    crate::harness::output_of(&mut limited).exits(2).says("over the limit");
}
