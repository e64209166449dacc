//! `check -f` on files as people save them.

use std::fs;

use serde_json::Value;

use super::{alarms, assert_gap};
use crate::harness::{Kubedrift, Output, Trial};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![
        encoding_and_line_ends_change_nothing,
        wrapping_changes_only_the_position,
        broken_document_is_a_gap_and_hides_no_other,
        manifest_without_a_name_is_a_gap,
        path_without_a_manifest_is_never_clean,
    ]
}

const MANIFEST: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\n  labels:\n    café: a\n    jvm: true\n";
const ALARMS: [&str; 2] =
    ["label-invalid ConfigMap web metadata.labels.café", "label-not-string ConfigMap web metadata.labels.jvm"];

/// Checks a folder that holds these files.
fn check(files: &[(&str, &[u8])]) -> Output {
    let mut run = Kubedrift::new(["check", "--offline", "-o", "json", "-f", "."]);
    for (name, content) in files {
        let path = run.home().join(name);
        fs::create_dir_all(path.parent().expect("a folder")).and_then(|()| fs::write(path, content)).expect("a file");
    }
    run.run()
}

fn line_of_boolean(report: &Value) -> Option<u64> {
    report["findings"].as_array()?.iter().find(|finding| finding["rule"] == "label-not-string")?["location"]["line"]
        .as_u64()
}

fn encoding_and_line_ends_change_nothing() {
    let clean = check(&[("a.yaml", MANIFEST.as_bytes())]).exits(1);
    assert_eq!(alarms(&clean.json()), ALARMS);
    let windows = format!("\u{feff}{}", MANIFEST.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
    for saved in [
        MANIFEST.trim_end().into(),
        MANIFEST.replace('\n', "\r").into(),
        windows.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        let saved: Vec<u8> = saved;
        assert_eq!(check(&[("a.yaml", &saved)]).exits(1).stdout, clean.stdout);
    }
}

fn wrapping_changes_only_the_position() {
    let json = "{\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\",\n\t\"metadata\": {\"name\": \"web\", \"labels\": {\"caf\\u00e9\": \"a\",\n\"jvm\": true}}}";
    for (text, line) in [
        (format!("---\n---\n# nothing\n--- # web\n{MANIFEST}...\n---\n"), 11),
        (format!("Pulled: registry.example/web:1\nDigest: sha256:00\n---\n{MANIFEST}"), 10),
        (format!("Pulled: registry.example/web:1\nDigest: sha256:00\n{MANIFEST}"), 9),
        (format!("apiVersion: v1\nkind: List\nitems:\n- {}", MANIFEST.replace('\n', "\n  ")), 10),
        (json.into(), 3),
        (format!("{{\"kind\": \"List\", \"items\": []}}\n{{\"kind\": \"List\", \"items\": [{json}]}}"), 4),
    ] {
        let files = [
            ("web/a.yaml", text.as_bytes()),
            ("README.md", b"a: b: c"),
            ("package.json", b"[1, 2]"),
            (".github/ci.yaml", b"a: b: c"),
            ("chart/Chart.yaml", b"apiVersion: v2\nname: chart"),
            ("chart/values.yaml", b"kind: Deployment"),
            ("chart/templates/a.yaml", b"{{- if .Values.on }}"),
            ("kustomization.yaml", b"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization"),
        ];
        let report = check(&files).exits(1).json();
        assert_eq!(alarms(&report), ALARMS, "{text}");
        assert_eq!(line_of_boolean(&report), Some(line), "{text}");
    }
}

fn broken_document_is_a_gap_and_hides_no_other() {
    let levels = (1..20).map(|n| format!("&a{n} [{}], ", format!("*a{}, ", n - 1).repeat(9)));
    let bomb = format!("[&a0 x, {}]", levels.collect::<Vec<_>>().concat());
    for (broken, cause) in [
        ("'hunter2-secret", "end of stream"),
        (&"[".repeat(100_000), "100 levels"),
        (&bomb, "aliases"),
        ("[!a, b]", "token"),
    ] {
        let text = format!("a: 1\nb: {broken}\n---\n{MANIFEST}");
        let report = check(&[("a.yaml", text.as_bytes())]).exits(2).never_says("hunter2").never_says("panicked").json();
        assert_eq!(alarms(&report), ALARMS);
        assert_gap(&report, &["a.yaml, line 2", cause]);
    }
}

fn manifest_without_a_name_is_a_gap() {
    let text = format!("{MANIFEST}---\n{}", MANIFEST.replace("name: web", "name:"));
    assert_gap(&check(&[("a.yaml", text.as_bytes())]).exits(2).json(), &["a.yaml", "ConfigMap has no metadata.name"]);
}

fn path_without_a_manifest_is_never_clean() {
    for files in
        [&[][..], &[("a.yaml", &b""[..])], &[("a.yaml", b"# nothing\n---\n")], &[("values.yaml", b"replicas: 1")]]
    {
        assert_gap(&check(files).exits(2).json(), &["no manifest"]);
    }
    for path in ["-", "absent.yaml"] {
        Kubedrift::new(["check", "--offline", "-f", path]).run().exits(2);
    }
}
