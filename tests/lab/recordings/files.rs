//! `check -f` on files as people save them.

use std::fs;
use std::os::unix::fs::symlink;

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
        each_named_path_must_yield_an_object,
        manifest_that_yields_no_object_is_a_gap,
        settings_of_tools_are_no_gap,
        linked_folders_are_read_once,
        template_in_a_folder_is_a_note,
    ]
}

const MANIFEST: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\n  labels:\n    café: a\n    jvm: true\n";
const ALARMS: [&str; 2] = [
    "label-invalid ConfigMap web metadata.labels.café",
    "label-not-string ConfigMap web metadata.labels.jvm",
];

/// Checks a folder that holds these files.
fn check(files: &[(&str, &[u8])]) -> Output {
    let mut run = Kubedrift::new(["check", "--offline", "-o", "json", "-f", "."]);
    for (name, content) in files {
        let path = run.home().join(name);
        fs::create_dir_all(path.parent().expect("a folder"))
            .and_then(|()| fs::write(path, content))
            .expect("a file");
    }
    run.run()
}

fn line_of_boolean(report: &Value) -> Option<u64> {
    report["findings"]
        .as_array()?
        .iter()
        .find(|finding| finding["rule"] == "label-not-string")?["location"]["line"]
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
        (
            format!("Pulled: registry.example/web:1\nDigest: sha256:00\n---\n{MANIFEST}"),
            10,
        ),
        (
            format!("Pulled: registry.example/web:1\nDigest: sha256:00\n{MANIFEST}"),
            9,
        ),
        (
            format!(
                "apiVersion: v1\nkind: List\nitems:\n- {}",
                MANIFEST.replace('\n', "\n  ")
            ),
            10,
        ),
        (json.into(), 3),
        (
            format!("{{\"kind\": \"List\", \"items\": []}}\n{{\"kind\": \"List\", \"items\": [{json}]}}"),
            4,
        ),
    ] {
        let files = [
            ("web/a.yaml", text.as_bytes()),
            ("README.md", b"a: b: c"),
            ("package.json", b"[1, 2]"),
            (".github/ci.yaml", b"a: b: c"),
            ("chart/Chart.yaml", b"apiVersion: v2\nname: chart"),
            ("chart/values.yaml", b"kind: Deployment"),
            ("chart/templates/a.yaml", b"{{- if .Values.on }}"),
            (
                "kustomization.yaml",
                b"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization",
            ),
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
        let report = check(&[("a.yaml", text.as_bytes())])
            .exits(2)
            .never_says("hunter2")
            .never_says("panicked")
            .json();
        assert_eq!(alarms(&report), ALARMS);
        assert_gap(&report, &["a.yaml, line 2", cause]);
    }
}

fn manifest_without_a_name_is_a_gap() {
    let text = format!("{MANIFEST}---\n{}", MANIFEST.replace("name: web", "name:"));
    assert_gap(
        &check(&[("a.yaml", text.as_bytes())]).exits(2).json(),
        &["a.yaml", "ConfigMap has no metadata.name"],
    );
}

fn path_without_a_manifest_is_never_clean() {
    for files in [
        &[][..],
        &[("a.yaml", &b""[..])],
        &[("a.yaml", b"# nothing\n---\n")],
        &[("values.yaml", b"replicas: 1")],
    ] {
        assert_gap(&check(files).exits(2).json(), &["no manifest"]);
    }
    for path in ["-", "absent.yaml"] {
        Kubedrift::new(["check", "--offline", "-f", path]).run().exits(2);
    }
}

const GOOD: (&str, &[u8]) = (
    "good.yaml",
    b"{apiVersion: v1, kind: ConfigMap, metadata: {name: good}}",
);

fn each_named_path_must_yield_an_object() {
    for (path, name) in [
        ("empty.yaml", "empty.yaml"),
        ("values.yaml", "values.yaml"),
        ("-", "standard input"),
        ("none", "none"),
    ] {
        let mut run = Kubedrift::new([
            "check",
            "--offline",
            "-o",
            "json",
            "-f",
            GOOD.0,
            "-f",
            GOOD.0,
            "-f",
            path,
        ]);
        for (name, content) in [GOOD, ("empty.yaml", b""), ("values.yaml", b"replicas: 1")] {
            fs::write(run.home().join(name), content).expect("a file");
        }
        fs::create_dir(run.home().join("none")).expect("a folder");
        let report = run.run().exits(2).json();
        assert_gap(&report, &[name, "no manifest"]);
        assert_eq!(
            (report["gaps"][1].is_null(), &report["sources"][0]["objects"]),
            (true, &1.into()),
            "{report:#}"
        );
    }
}

fn manifest_that_yields_no_object_is_a_gap() {
    for (text, cause) in [
        ("apiVersion: v1\nkind: ConfigMap\nmetdata: {name: a}", "`metdata`"),
        (
            "apiVersion: example.com/v1\nkind: Gadget\nMetadata: {name: a}",
            "`Metadata`",
        ),
        (
            "apiVersion: example.com/v1\nkind: Gadget\nspec: {size: 1}",
            "no metadata.name",
        ),
        ("apiVersion: v1\nkind: Namespace\nname: a", "no metadata.name"),
        ("ApiVersion: v1\nKind: Namespace\nMetadata: {Name: a}", "spelt"),
        ("apiVersion: v1\nknid: Service\nmetdata: {name: a}", "spelt"),
        ("metadata: {name: a}\nspec: {replicas: 1}", "no apiVersion"),
        ("apiVersion:v1\nkind:Namespace", "spelt"),
        ("- {apiVersion: v1, kind: Namespace, metadata: {name: a}}", "bare list"),
        (
            "apiVersion: v1\nitems: [{apiVersion: v1, kind: Namespace, metadata: {name: a}}]",
            "no kind",
        ),
        (
            "apiVersion: v1\nkind: List\nitmes: [{apiVersion: v1, kind: Namespace, metadata: {name: a}}]",
            "no items",
        ),
        (
            &"apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n".repeat(2),
            "`---`",
        ),
        (
            &"apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n...\n".repeat(2),
            "`---`",
        ),
        (
            &"{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n".repeat(2),
            "`---`",
        ),
        ("groups:\n- summary: {{ $labels.pod }} is down", "line 2"),
        ("a: \"{{ .Name }}\"\nb: c: d", "line 2"),
    ] {
        assert_gap(
            &check(&[GOOD, ("bad.yaml", text.as_bytes())]).exits(2).json(),
            &["bad.yaml", cause],
        );
    }
}

fn settings_of_tools_are_no_gap() {
    for text in [
        "{apiVersion: v1, kind: Config, clusters: []}",
        "{apiVersion: kind.x-k8s.io/v1alpha4, kind: Cluster, name: dev, nodes: []}",
        "{apiVersion: audit.k8s.io/v1, kind: Policy, rules: []}",
        "{apiVersion: skaffold/v4beta6, kind: Config, build: {}}",
        "{kind: Deployment, metadata: {labels: {}}, data: {}}",
        "[{op: replace, path: /spec/replicas, value: 2}]",
    ] {
        check(&[GOOD, ("other.yaml", text.as_bytes())]).exits(0);
    }
}

fn linked_folders_are_read_once() {
    let mut run = Kubedrift::new(["check", "--offline", "-o", "json", "-f", "deploy"]);
    let home = run.home().to_owned();
    let link = |name: &str, target: &str| symlink(target, home.join(name)).expect("a link");
    // Twenty folders with two links each to the next make a million ways to the last.
    for level in 0..=20 {
        fs::create_dir(home.join(level.to_string())).expect("a folder");
    }
    for level in 0..20 {
        for name in ["a", "b"] {
            link(&format!("{level}/{name}"), &format!("../{}", level + 1));
        }
    }
    fs::create_dir(home.join("deploy"))
        .and_then(|()| fs::write(home.join("deploy/good.yaml"), GOOD.1))
        .expect("a file");
    fs::write(home.join("20/web.yaml"), MANIFEST).expect("a file");
    link("deploy/base", "../0");
    link("deploy/loop", ".");
    link("deploy/README.md", "gone");
    let report = run.run().exits(1).json();
    assert_eq!(alarms(&report), ALARMS);

    link("deploy/overlay", "gone");
    assert_gap(&run.run().exits(2).json(), &["deploy/overlay"]);
}

fn template_in_a_folder_is_a_note() {
    let jinja =
        b"{# web #}\n{% for name in names %}\n---\nkind: Pod\nmetadata:\n  name: {{ name }}-web\n{% endfor %}\n";
    let go =
        b"{{- if .On }}\nkind: Pod\nmetadata:\n  labels: {{ include \"a\" . | nindent 4 }}\n    a: {{ .A }}\n{{ end }}";
    for (name, text, noted) in [
        ("a.yaml", &jinja[..], "a.yaml"),
        ("a.yaml", go, "a.yaml"),
        ("a.yaml.j2", jinja, "a.yaml.j2"),
        ("chart/templates/a.yaml", go, "chart/templates"),
        ("a.yaml", b"", "Empty files: ./a.yaml"),
    ] {
        let report = check(&[GOOD, ("chart/Chart.yaml", b"name: chart"), (name, text)])
            .exits(0)
            .json();
        assert!(report["notes"][0].to_string().contains(noted), "{report:#}");
    }
    Kubedrift::new(["check", "--offline", "-f", "-"])
        .stdin(jinja)
        .run()
        .exits(2)
        .says("standard input, line");
}
