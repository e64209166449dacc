//! The API server is the oracle for plans: two random revisions, with hand edits between them, and then the real apply.

use std::fs;

use fastrand::Rng;
use serde_json::Value;

use super::{Experiment, SORTED, dice, is_old, manifests, replace, setting};
use crate::harness::{Cluster, Output, Pair, Trial};
use crate::plans::{dry_run, effects};
use crate::{tests, tests_on_every_pair};

pub fn tests() -> Vec<Trial> {
    let mut tests = tests_on_every_pair![plan_is_what_helm_does, plan_is_what_kubectl_does];
    // Server-side apply was not finished in the old server, so one current pair stands for it.
    tests.extend(tests![plan_is_what_kubectl_does_server_side]);
    tests
}

fn plan_is_what_helm_does(pair: Pair) {
    let render = format!("chart all 2.0.0 <manifest; {} >next", dry_run(pair, "all ./all"));
    check(
        pair,
        "release all <manifest 2>/dev/null",
        &render,
        "helm upgrade all ./all -n $NS",
    );
}

fn plan_is_what_kubectl_does(pair: Pair) {
    let apply = "k apply --validate=false -f manifest";
    check(pair, apply, "cp manifest next", apply);
}

fn plan_is_what_kubectl_does_server_side() {
    let apply = "k apply --server-side -f manifest";
    check(Pair::usual(), apply, "cp manifest next", apply);
}

/// `render` turns the file `manifest` into the file `next`, which is planned.
fn check(pair: Pair, install: &str, render: &str, apply: &str) {
    let cluster = Cluster::shared_for(pair);
    let mut rng = dice(0);
    let mut trial = Experiment::install(&cluster, "planned", &mut rng, install);
    let donors = trial.donors();
    trial.edit(&mut rng, &donors, replace);
    let namespace = &trial.namespace;
    let read = || effects::objects(&namespace.try_sh("k get -f manifest -o json").exits(0).json());
    let before = read();

    let path = namespace.folder().join("manifest");
    let old = fs::read_to_string(&path).expect("the manifest");
    let other = manifests::generate(&mut rng, namespace.name(), setting("ORACLE_COPIES", 2), is_old(pair));
    fs::write(&path, mixed(&mut rng, &old, &other)).expect("room for the manifest");
    namespace.sh(render);
    let plan = namespace
        .kubedrift([
            "plan",
            "-f",
            "next",
            "-n",
            namespace.name(),
            "-o",
            "json",
            "--show-secrets",
        ])
        .run()
        .json();
    assert_eq!(plan["complete"], true, "{}", plan["gaps"]);
    let Output {
        stdout, stderr: errors, ..
    } = namespace.try_sh(apply);

    let mut faults = effects::faults(&plan, &before, &read());
    // The model keeps the declared order, so it pairs up the items of these kinds otherwise than an old server does.
    faults.retain(|(name, _)| !is_old(pair) || !SORTED.iter().any(|kind| name.starts_with(kind)));
    for object in plan["objects"].as_array().expect("objects") {
        let name = object["object"]["name"].as_str().expect("a name");
        let refusal = refusal_of(name, &errors);
        // kubectl does not name the object of a conflict, but it prints each object that it has applied.
        let is_applied = if apply.starts_with("k ") {
            stdout.contains(&format!("/{name} "))
        } else {
            refusal.is_none()
        };
        if object["happens"] != is_applied {
            let findings = plan["findings"].as_array().expect("findings").iter();
            let said: Vec<&Value> = findings
                .filter(|it| it["object"]["name"] == name)
                .flat_map(|it| [&it["message"], &it["path"]])
                .collect();
            faults.retain(|(other, _)| !other.ends_with(&format!("/{name}")));
            faults.push((
                format!("/{name}"),
                format!(
                    "the plan said {said:?}, and the server {:.700}",
                    refusal.unwrap_or(if is_applied { "took it" } else { "refused it" })
                ),
            ));
        }
    }
    for (name, fault) in faults {
        trial.fault(name.rsplit('/').next().unwrap_or_default(), &fault);
    }
    trial.conclude();
}

/// Most objects get a new manifest, and the others keep theirs.
fn mixed(rng: &mut Rng, old: &str, other: &str) -> String {
    let pairs = old.split_inclusive("---\n").zip(other.split_inclusive("---\n"));
    let kind = |text: &str| text.lines().find(|line| line.starts_with("kind:")).map(String::from);
    pairs
        .map(|(old, other)| {
            if rng.u8(..4) == 0 || kind(old) != kind(other) {
                old
            } else {
                other
            }
        })
        .collect()
}

/// Helm joins its errors with `&&`. kubectl gives each a line, or several that quote the patch.
fn refusal_of<'a>(name: &str, errors: &'a str) -> Option<&'a str> {
    let mut parts = errors
        .lines()
        .filter(|line| !line.contains("Warning") && !line.contains("level=WARN") && !line.starts_with('{'));
    parts.find_map(|line| super::refusal_of(name, line))
}
