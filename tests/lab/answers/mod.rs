//! History, diffs, the timeline, health, blame and `compare`.

mod compare;
mod diff;
mod history;
mod panes;
mod timeline;

use serde_json::Value;

use crate::harness::{Kubedrift, Namespace, Output, Trial};

pub fn tests() -> Vec<Trial> {
    [
        compare::tests(),
        diff::tests(),
        history::tests(),
        panes::tests(),
        timeline::tests(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Every password of the chart starts with this.
const SECRET: &str = "hunter2";

/// The password goes into a Secret, and also into a ConfigMap under a key that says nothing.
const CHART: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {chart: "web-{{ .Chart.Version }}"}}
spec:
  replicas: {{ .Values.replicas | default 1 }}
  selector: {matchLabels: {app: {{ .Values.app | default "web" }} } }
  template:
    metadata: {labels: {app: {{ .Values.app | default "web" }} } }
    spec: {containers: [{name: app, image: "web:{{ .Values.tag | default "1.0" }}"}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, labels: {chart: "web-{{ .Chart.Version }}"}}
spec: {type: NodePort, selector: {app: {{ .Values.app | default "web" }} }, ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: web}
stringData: {login: {{ .Values.login | default "hunter2-first" }}, user: shop}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  conf: |
    mode {{ .Values.mode | default "live" }}
    greeting {{ .Values.login | default "hunter2-first" }}
{{- if .Values.extra }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}
{{- end }}
"#;

/// Runs the script, in which `web [VERSION [HELM_FLAG...]]` installs or upgrades the chart.
#[track_caller]
fn scene(namespace: &Namespace, script: &str) {
    std::fs::write(namespace.folder().join("web.yaml"), CHART).expect("a writable folder");
    namespace.sh(&format!("web() {{ release web \"$@\" <web.yaml; }}\n{script}"));
}

fn kubedrift(namespace: &Namespace, arguments: &str) -> Kubedrift {
    namespace.kubedrift(arguments.split(' ').chain(["-n", namespace.name()]))
}

/// Requires the exit status, and that no password is printed, plain or in base64.
#[track_caller]
fn run(namespace: &Namespace, arguments: &str, status: i32) -> Output {
    discreet(kubedrift(namespace, arguments).run().exits(status))
}

#[track_caller]
fn discreet(output: Output) -> Output {
    output.never_says(SECRET).never_says("aHVudGVyMi")
}

/// One key of each item, as text.
fn each(items: &Value, key: &str) -> Vec<String> {
    let text = |item: &Value| item[key].as_str().map_or_else(|| item[key].to_string(), String::from);
    items.as_array().expect("a list").iter().map(text).collect()
}

/// Each changed field of a document, as in `Deployment web spec.replicas`.
fn fields(document: &Value) -> Vec<String> {
    let of_section = |section: &Value| {
        let title = section["title"].as_str().unwrap_or_default();
        let paths = each(&section["fields"], "path");
        if paths.is_empty() {
            return vec![format!("{title} {}", section["change"].as_str().unwrap_or_default())];
        }
        paths.iter().map(|path| format!("{title} {path}")).collect()
    };
    document["sections"]
        .as_array()
        .expect("sections")
        .iter()
        .flat_map(of_section)
        .collect()
}

/// Plays the controllers' part: the Deployment is not ready, since its pod cannot pull its image.
const PULL_FAILS: &str = r#"
k create serviceaccount default
k run web-7d9f8b6c54-x7k2p --image web:1.0 --labels app=web
set_status pod/web-7d9f8b6c54-x7k2p kubelet <<<'status: {phase: Pending, containerStatuses: [{name: app, image: web, imageID: "",
  ready: false, restartCount: 0, state: {waiting: {reason: ImagePullBackOff, message: no such tag}}}]}'
set_status deploy/web controller <<<'status: {observedGeneration: 99, replicas: 1, updatedReplicas: 1}'
event() {
  k create -f - <<<"{apiVersion: v1, kind: Event, metadata: {generateName: event-}, type: $1, reason: $3, message: '$4',
    lastTimestamp: '$(date -u +%FT%TZ)', involvedObject: {apiVersion: v1, kind: Pod, namespace: $NS, name: $2}}"
}
event Warning web-7d9f8b6c54-zzzzz Failed "cannot log in with hunter2-first"
event Warning web-7d9f8b6c54-bbbbb Failed "cannot log in with hunter2-first"
event Normal web-7d9f8b6c54-zzzzz Pulling "pulling"
event Warning web-agent-x7k2p Unrelated "another workload"
"#;
