//! What each report looks like. `INSTA_UPDATE=always` takes a change into the snapshots.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::Value;

use crate::harness::{Kubedrift, Trial, test};
use crate::tests;

/// A snapshot's name, the command line, and its exit status.
const ON_THE_DEMO: &[(&str, &str, i32)] = &[
    ("check_chain", "check ledger", 1),
    ("check_chain_markdown", "check ledger -o markdown", 1),
    ("check_hand_edit", "check cart", 1),
    ("check_hand_edit_json", "check cart -o json", 1),
    ("check_healthy", "check catalog", 0),
    ("check_info", "check catalog --info", 0),
    ("history", "history ledger", 0),
    ("history_markdown", "history ledger -o markdown", 0),
    ("diff_live", "diff gateway", 1),
    ("diff_live_markdown", "diff gateway -o markdown", 1),
    ("diff_revisions", "diff cart 2 3", 1),
    ("diff_values", "diff cart --values", 1),
    ("timeline", "timeline cart", 0),
    ("compare", "compare demo demo cart", 0),
    ("explain", "explain label-invalid", 0),
];

pub fn tests() -> Vec<Trial> {
    let snapshots = ON_THE_DEMO.iter().map(|&(name, line, status)| {
        test(module_path!(), name, move || {
            snapshot(
                name,
                &Kubedrift::new(line.split(' '))
                    .args(["--demo"])
                    .run()
                    .exits(status)
                    .stdout,
            );
        })
    });
    let others = tests![
        fault_in_a_file_is_shown_in_its_lines,
        prose_fits_a_narrow_terminal_and_commands_stay_whole,
        every_json_key_is_documented,
    ];
    snapshots.chain(others).collect()
}

/// Dates are left out, since they move whenever the demo is recorded.
fn snapshot(name: &str, report: &str) {
    let date = Regex::new(r"(\d{4}-)?\d\d-\d\d[ T]\d\d:\d\d(:\d\d)?").expect("a pattern");
    let undated = date.replace_all(report, |date: &regex::Captures| {
        date[0].replace(|c: char| c.is_ascii_digit(), "0")
    });
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, undated);
    });
}

fn fault_in_a_file_is_shown_in_its_lines() {
    let manifest = "# Source: web/templates/settings.yaml\napiVersion: v1\nkind: ConfigMap\n\
                    metadata:\n  name: web\n  labels:\n    canary: no\n    branch: feature/login\n";
    let check = |format| {
        Kubedrift::new(["check", "--offline", "-f", "-", "-o", format])
            .stdin(manifest)
            .run()
            .exits(1)
    };
    snapshot("check_file", &check("text").stdout);
    let report = check("json").json();
    let findings = report["findings"].as_array().expect("findings");
    let location = &findings
        .iter()
        .find(|finding| finding["rule"] == "label-not-string")
        .expect("one")["location"];
    assert_eq!((&location["line"], &location["column"]), (&7.into(), &13.into()));
    assert_eq!(location["template"], "web/templates/settings.yaml");
}

fn prose_fits_a_narrow_terminal_and_commands_stay_whole() {
    let check = || Kubedrift::new(["check", "--demo", "-n", "shop", "--color", "never"]);
    let mut terminal = check().terminal(72, 24);
    terminal.wait_for("found: ").wait_for_exit();
    let printed = String::from_utf8(terminal.bytes()).expect("UTF-8");

    let report = check().args(["-o", "json"]).run().json();
    let alarms: Vec<_> = report["findings"]
        .as_array()
        .expect("findings")
        .iter()
        .filter(|f| f["severity"] != "info")
        .collect();
    let fixes = alarms
        .iter()
        .filter_map(|finding| finding["fix"].as_str())
        .flat_map(str::lines);
    let commands: Vec<_> = fixes
        .filter(|line| line.starts_with("kubectl ") && line.len() > 72)
        .collect();
    assert!(
        !commands.is_empty() && commands.iter().all(|command| printed.contains(command)),
        "{printed}"
    );

    let messages = alarms.iter().filter_map(|finding| finding["message"].as_str());
    let long: Vec<_> = messages.filter(|message| message.len() > 72).collect();
    let rejoined = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        !long.is_empty()
            && long
                .iter()
                .all(|text| rejoined.contains(text) && !printed.contains(text)),
        "{printed}"
    );
}

fn every_json_key_is_documented() {
    fn collect(value: &Value, keys: &mut BTreeSet<String>) {
        value
            .as_array()
            .into_iter()
            .flatten()
            .for_each(|item| collect(item, keys));
        for (key, value) in value.as_object().into_iter().flatten() {
            keys.insert(key.clone());
            if !["desired", "live", "from", "to", "keep"].contains(&key.as_str()) {
                collect(value, keys);
            }
        }
    }
    let mut keys = BTreeSet::new();
    for line in [
        "check",
        "history search",
        "list",
        "list --unmanaged",
        "plan cart --rollback",
        "diff cart",
        "timeline",
        "compare demo demo",
        "explain",
    ] {
        collect(
            &Kubedrift::new(line.split(' '))
                .args(["--demo", "-o", "json"])
                .run()
                .json(),
            &mut keys,
        );
    }
    let documented = include_str!("../../../docs/json.md");
    keys.retain(|key| !documented.contains(&format!("`{key}`")));
    assert!(keys.is_empty(), "docs/json.md lacks {keys:?}");
}
