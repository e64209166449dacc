//! Plans each scene of `tests/plans`, and then has the real helm do it. No scene states an answer: the server gives it.

mod charts;
mod commands;
pub mod effects;
mod gitops;

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::cases::Answer;
use crate::harness::{self, Cluster, Namespace, Pair, Trial};

/// The kinds that scenes declare.
const KINDS: &str = "configmaps,secrets,services,persistentvolumeclaims,deployments,statefulsets,daemonsets,jobs";

pub fn tests() -> Vec<Trial> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/plans");
    let mut paths: Vec<_> = fs::read_dir(folder)
        .expect("the scenes")
        .map(|entry| entry.expect("a scene").path())
        .collect();
    paths.sort();
    let mut tests = commands::tests();
    tests.extend(charts::tests());
    tests.extend(gitops::tests());
    for &pair in Pair::all() {
        for path in &paths {
            let script = fs::read_to_string(path).expect("a readable scene");
            let needs = Answer::read(
                &format!(
                    "# expect: none\n# needs: {}",
                    directive(&script, "needs").unwrap_or("k8s>=1")
                ),
                "",
            );
            if needs.expect("a readable `needs`").applies_to(pair) {
                let name = path.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
                tests.push(harness::test(module_path!(), &format!("{pair}::{name}"), move || {
                    play(pair, &script);
                }));
            }
        }
    }
    tests
}

fn directive<'s>(script: &'s str, name: &str) -> Option<&'s str> {
    script
        .lines()
        .find_map(|line| line.strip_prefix(&format!("# {name}: ")))
}

/// A scene installs the release `web`, and leaves the next chart in `./web` or names a revision to roll back to.
fn play(pair: Pair, script: &str) {
    let cluster = Cluster::shared_for(pair);
    let namespace = cluster.namespace("plan");
    let all = format!("{KINDS} -l app.kubernetes.io/managed-by=Helm");
    let dump = format!("k get {} -o json", directive(script, "read").unwrap_or(&all));
    let (arguments, real) = match directive(script, "rollback") {
        Some(revision) => (["--rollback", revision], format!("helm rollback web {revision} -n $NS")),
        None => (["-f", "next.json"], "helm upgrade web ./web -n $NS".into()),
    };
    // Helm's dry run refuses an object that is not the release's, and then only the rendered chart is to be had.
    let render = format!(
        "{} >next.json || helm template web ./web -n $NS >next.json",
        dry_run(pair, "web ./web")
    );
    namespace.sh(&format!(
        "{script}\n{}\n{dump} >before.json",
        if arguments[0] == "-f" { &render } else { "" }
    ));
    let plan = namespace
        .kubedrift(["plan", "web", "-n", namespace.name(), "-o", "json"])
        .args(arguments)
        .run();
    let applied = namespace.try_sh(&format!(
        "status=0; {real} || status=$?; {dump} >after.json; exit $status"
    ));

    let outcome = if applied.status == Some(0) { "succeeds" } else { "fails" };
    assert!(
        plan.json()["outcome"] == outcome,
        "it {outcome}: {applied}\n\nThe plan was {plan}"
    );
    let [before, after] = ["before.json", "after.json"].map(|name| effects::objects(&json_in(&namespace, name)));
    let faults = effects::faults(&plan.json(), &before, &after);
    assert!(faults.is_empty(), "{faults:#?}\n\n{applied}\n\nThe plan was {plan}");
    let findings = plan.json()["findings"].to_string();
    let rules = directive(script, "finds").into_iter().flat_map(str::split_whitespace);
    for rule in rules {
        assert!(
            outcome == "fails" || findings.contains(rule),
            "no finding has {rule}: {plan}"
        );
    }
}

/// The command that prints the next revision as JSON. Helm 3.9 has only the one kind of dry run.
pub fn dry_run(pair: Pair, arguments: &str) -> String {
    let flag = if pair.helm.starts_with("3.9.") {
        "--dry-run"
    } else {
        "--dry-run=server"
    };
    format!("helm upgrade {arguments} -n $NS {flag} -o json")
}

pub fn json_in(namespace: &Namespace, file: &str) -> Value {
    serde_json::from_slice(&fs::read(namespace.folder().join(file)).expect("the file")).expect("JSON")
}
