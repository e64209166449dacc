//! Cluster text stays text, in every format.

use crate::harness::{Cluster, Output, Trial};
use crate::tests;

pub fn tests() -> Vec<Trial> {
    tests![cluster_text_drives_no_terminal_and_becomes_no_markup]
}

fn cluster_text_drives_no_terminal_and_becomes_no_markup() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("hostile");
    namespace.sh(r#"
        release web 1.0.0 --description $'@oncall \e]0;title\a [x](https://example.com) <img src=x>' <<'YAML'
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data: {line: safe, block: "one\ntwo\n"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "@oncall `x` <img src=x>"}
YAML
        k delete role '@oncall `x` <img src=x>'
        k patch configmap web --field-manager 'kubectl-@oncall' --patch '{"data": {
            "line": "\u001b[2J \u009b2J \u202e `` @oncall [x](https://example.com)",
            "block": "one\n```\n@oncall\r\n~~~\n<img src=x>\n"}}'"#);

    for command in ["check", "history", "diff", "timeline"] {
        let run = |format| {
            namespace
                .kubedrift([command, "web", "-n", namespace.name(), "-o", format])
                .run()
        };
        let [text, json, markdown] = ["text", "json", "markdown"].map(|format| run(format).says("@oncall"));
        for Output { stdout, .. } in [&text, &json, &markdown] {
            assert!(
                !stdout.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'),
                "{stdout:?}"
            );
        }
        let rendered = outside_code(&markdown.stdout);
        assert!(
            !rendered.contains(['@', '<', '[']) && !rendered.contains("example.com"),
            "{command}: {markdown}"
        );
    }
}

/// What a Markdown renderer would interpret: all but fenced blocks and code spans.
fn outside_code(markdown: &str) -> String {
    let ticks = |text: &str| text.len() - text.trim_start_matches('`').len();
    let (mut outside, mut fence) = (String::new(), 0);
    for line in markdown.lines() {
        let bare = line.trim();
        if fence > 0 {
            fence = if ticks(bare) >= fence && ticks(bare) == bare.len() {
                0
            } else {
                fence
            };
        } else if ticks(bare) >= 3 && !bare.trim_start_matches('`').contains('`') {
            fence = ticks(bare);
        } else {
            let mut span = 0;
            for run in line.as_bytes().chunk_by(|one, next| (*one == b'`') == (*next == b'`')) {
                match (run[0], span) {
                    (b'`', 0) => span = run.len(),
                    (b'`', open) if open == run.len() => span = 0,
                    (_, 0) => outside += &String::from_utf8_lossy(run),
                    _ => {}
                }
            }
            assert_eq!(span, 0, "an open code span in {line:?}");
        }
    }
    assert_eq!(fence, 0, "an open fence in {markdown}");
    outside
}
