//! Snapshots and dumps in place of a cluster, and files as people save them.

mod dumps;
mod files;
mod snapshots;

pub use dumps::assert_dumps_agree;
use serde_json::Value;
pub use snapshots::assert_snapshot_gives_the_same;

use crate::harness::Trial;

pub fn tests() -> Vec<Trial> {
    [dumps::tests(), files::tests(), snapshots::tests()]
        .into_iter()
        .flatten()
        .collect()
}

/// A release with two revisions, a changed Secret and a changed image.
const SCENE: &str = r#"
cat >template <<'YAML'
apiVersion: v1
kind: Secret
metadata: {name: cart}
stringData: {password: "{{ .Values.password }}"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cart}
data: {greeting: "{{ .Values.greeting }}"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart}
spec:
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers: [{name: app, image: "cart:{{ .Chart.Version }}", resources: {limits: {cpu: 0.50}}}]
YAML
release cart 1.0.0 --set password=first-password,greeting=hello <template
sed 's/{name: cart}/{name: cart, labels: {tier: web}}/' template | release cart 1.1.0 --set password=second-password,greeting=welcome
k set image deployment/cart app=cart:hotfix
k patch secret cart -p '{"stringData": {"password": "third-password"}}'
"#;

const SCENE_ALARMS: [&str; 2] = [
    "drift-changed Deployment cart spec.template.spec.containers[app].image",
    "drift-changed Secret cart data.password",
];

/// Each alarm's rule, kind, name and path, sorted.
fn alarms(report: &Value) -> Vec<String> {
    let findings = report["findings"].as_array().expect("a list of findings");
    let describe = |finding: &Value| {
        let parts = [
            &finding["rule"],
            &finding["object"]["kind"],
            &finding["object"]["name"],
            &finding["path"],
        ];
        parts
            .into_iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join(" ")
    };
    let mut alarms: Vec<_> = findings
        .iter()
        .filter(|finding| finding["severity"] != "info")
        .map(describe)
        .collect();
    alarms.sort();
    alarms
}

#[track_caller]
fn assert_gap(report: &Value, words: &[&str]) {
    let gaps = report["gaps"].as_array().expect("a list of gaps");
    let is_named = gaps
        .iter()
        .any(|gap| words.iter().all(|word| gap.to_string().contains(word)));
    assert!(
        is_named && report["complete"] == false,
        "no gap says {words:?}: {:#}",
        report["gaps"]
    );
}
