//! The config file, and its ignore rules from the file to the report.

use std::fs;

use crate::harness::{Cluster, Kubedrift, Output, Trial};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![
        mistakes_name_their_line,
        named_file_must_exist,
        file_past_a_limit_is_refused,
        usual_file_is_read_however_it_was_saved,
        each_key_turns_only_its_findings_into_info,
    ]
}

const BAD_LABEL: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web, labels: {branch: a/b}}}";

/// Checks one faulty object, with this in the user's config folder.
fn check_with(config: &[u8]) -> Output {
    let run = Kubedrift::new(["check", "--offline", "--info", "-f", "-"]);
    let folder = run.home().join(".config/kubedrift");
    fs::create_dir_all(&folder)
        .and_then(|()| fs::write(folder.join("config.yaml"), config))
        .expect("a config");
    run.stdin(BAD_LABEL).run()
}

fn mistakes_name_their_line() {
    let mistakes = [
        ("  - {kind: Job, reason: ok}\nignores: []", "unknown field `ignores`", 4),
        ("  - reason: ok\n    nmae: web", "unknown field `nmae`", 4),
        ("  - reason: ok\n    rule: drift", "unknown rule `drift`", 4),
        (
            "  - reason: ok\n    kind: Job\n    name:",
            "ignore[1].name: the value is empty",
            5,
        ),
        ("  - reason: ok\n    kind: [Job, Pod]", "expected one piece of text", 4),
        ("  - kind: Job", "give a `reason`", 3),
        ("  - reason: all of it", "give at least one of", 3),
        ("  - drift-added", "expected a map with a `reason`", 3),
        ("  - reason: ok\n    name: *-canary", "", 4),
    ];
    for (entry, mistake, line) in mistakes {
        let config = format!("ignore:\n  - {{kind: Pod, reason: fine}}\n{entry}\n");
        check_with(config.as_bytes())
            .exits(2)
            .says("config.yaml")
            .says(mistake)
            .says(&format!("line {line} "));
    }
}

fn file_past_a_limit_is_refused() {
    let copies = format!(
        "ignore:\n- &a {{kind: Pod, reason: {}}}\n{}",
        "x".repeat(400_000),
        "- *a\n".repeat(100_000)
    );
    for (config, limit) in [
        (format!("ignore: {}", "[".repeat(200_000)), "100 levels"),
        (format!("ignore: []\n---\n{}", "[".repeat(200_000)), "100 levels"),
        (copies, "aliases expand past"),
    ] {
        check_with(config.as_bytes()).exits(2).says("config.yaml").says(limit);
    }
    Kubedrift::new(["check", "--demo", "--config", "/dev/zero"])
        .run()
        .exits(2)
        .says("limit of 1 MiB");
    check_with(b"ignore: [{kind: Pod, reason: &why agreed}, {rule: label-invalid, reason: *why}]").exits(0);
}

fn named_file_must_exist() {
    Kubedrift::new(["check", "--demo", "--config", "team.yaml"])
        .run()
        .exits(2)
        .says("cannot read the config team.yaml");
}

fn usual_file_is_read_however_it_was_saved() {
    let config = "\u{feff}ignore:\r\n  - rule: label-invalid\r\n    reason: known since Tuesday\r\n";
    let utf16: Vec<_> = config.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [config.as_bytes(), &utf16] {
        check_with(saved)
            .exits(0)
            .says("info[label-invalid]")
            .says("known since Tuesday");
    }
    for without_rules in ["", "# nothing yet\n", "ignore:\n"] {
        check_with(without_rules.as_bytes())
            .exits(1)
            .says("error[label-invalid]");
    }
}

fn each_key_turns_only_its_findings_into_info() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("ignored");
    namespace.sh(r#"
        release web <<<'{apiVersion: v1, kind: ConfigMap, metadata: {name: web-settings}, data: {mode: safe}}'
        release jobs <<<'{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}}'
        k patch configmap web-settings --patch '{"data": {"mode": "fast"}}'
        k label serviceaccount runner team=ops"#);
    let in_namespace = format!("namespace: {}", namespace.name());
    let entries: [(&str, &[&str]); 11] = [
        ("rule: drift-changed", &["web"]),
        (&in_namespace, &["jobs", "web"]),
        ("namespace: elsewhere", &[]),
        ("release: jobs", &["jobs"]),
        ("kind: ConfigMap", &["web"]),
        ("name: 'web-*'", &["web"]),
        ("name: web", &[]),
        ("path: metadata.labels", &["jobs"]),
        ("path: data.mod", &[]),
        ("manager: kubectl-label", &["jobs"]),
        ("kind: ConfigMap, manager: kubectl-label", &[]),
    ];
    for (keys, expected) in entries {
        let config = format!("ignore: [{{{keys}, reason: agreed with ops}}]");
        fs::write(namespace.folder().join("team.yaml"), config).expect("a config");
        let mut run = namespace.kubedrift(["check", "-n", namespace.name(), "--config", "team.yaml", "-o", "json"]);
        let report = run.run().exits(i32::from(expected.len() < 2)).json();
        let findings = report["findings"].as_array().expect("findings");
        let ignored: Vec<_> = findings
            .iter()
            .filter(|finding| finding["severity"] == "info")
            .collect();
        assert_eq!(findings.len(), 2, "{report:#}");
        let releases: Vec<_> = ignored
            .iter()
            .filter_map(|finding| finding["source"]["name"].as_str())
            .collect();
        assert_eq!(releases, expected, "{keys}");
        assert!(
            ignored
                .iter()
                .all(|finding| finding.to_string().contains("agreed with ops")),
            "{report:#}"
        );
    }
}
