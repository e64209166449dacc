//! Upgrades between released versions of real charts, which whoever runs the tests brings along.
//!
//! `$PLAN_CHARTS` is a folder with `NAME/old` and `NAME/new` for each chart, and optionally `NAME/values.yaml`.

use std::path::Path;
use std::{env, fs};

use serde_json::json;

use super::{dry_run, effects, json_in};
use crate::harness::{self, Cluster, Pair, Trial};

pub fn tests() -> Vec<Trial> {
    let Some(folder) = env::var_os("PLAN_CHARTS") else {
        return Vec::new();
    };
    let mut tests = Vec::new();
    for entry in fs::read_dir(folder).expect("a folder of charts").flatten() {
        for &pair in Pair::all() {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            tests.push(harness::test(module_path!(), &format!("{pair}::{name}"), move || {
                upgrade(pair, &name, &path);
            }));
        }
    }
    tests
}

fn upgrade(pair: Pair, name: &str, folder: &Path) {
    let cluster = Cluster::shared_for(pair);
    let namespace = cluster.namespace(name);
    let folder = fs::canonicalize(folder).expect("the chart's folder");
    let values = if folder.join("values.yaml").exists() {
        format!("-f '{}/values.yaml'", folder.display())
    } else {
        String::new()
    };
    // No pod runs in the lab, so a hook would never end.
    let [old, new] =
        ["old", "new"].map(|version| format!("{name} '{}/{version}' {values} --no-hooks", folder.display()));
    // kubectl refuses `-n` for an object that names another namespace, so the namespace is the context's.
    namespace.sh(&format!(
        r#"cp "$KUBECONFIG" own; kubectl --kubeconfig own config set-context --current --namespace $NS
        helm install {old} -n $NS; {} >next.json
        {{ helm get manifest {name} -n $NS; python3 -c 'import json; print(json.load(open("next.json"))["manifest"])'; }} >both.yaml
        kubectl --kubeconfig own get -f both.yaml --ignore-not-found -o json >before.json"#,
        dry_run(pair, &new)
    ));
    let plan = namespace
        .kubedrift(["plan", "-f", "next.json", "-o", "json", "--show-secrets"])
        .run()
        .json();
    let applied = namespace.try_sh(&format!("helm upgrade {new} -n $NS"));
    namespace.sh("kubectl --kubeconfig own get -f both.yaml --ignore-not-found -o json >after.json");

    let outcome = if applied.status == Some(0) { "succeeds" } else { "fails" };
    let findings = plan["findings"].as_array().expect("findings").iter();
    let messages = json!(findings.map(|finding| &finding["message"]).collect::<Vec<_>>());
    assert!(
        plan["outcome"] == outcome,
        "it {outcome}: {}\nThe plan said {} {messages}",
        applied.stderr,
        plan["outcome"]
    );
    let [before, after] = ["before.json", "after.json"].map(|file| effects::objects(&json_in(&namespace, file)));
    let faults = effects::faults(&plan, &before, &after);
    assert!(faults.is_empty(), "{faults:#?}\n{}", applied.stderr);
    println!("{name} {outcome}, with {} objects: {messages}", after.len());
}
