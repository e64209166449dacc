//! Makes random manifests from the patterns in `kinds.txt` and `pod.txt`.
//!
//! `<a|b>` is either text. A line, with all that is indented below it, is left out at random if it starts with `?`,
//! on an old server if with `!`, and on a new one if with `^`.

use std::fs;
use std::path::Path;

use fastrand::Rng;

const METADATA: &str = r#"metadata:
  name: $NAME
  ?labels: <{}|{team: a}|{team: "no", example.com/empty: ""}|>
  ?annotations: <{}|{note: "1.10"}|{example.com/a_b: x, note: ""}|>
"#;

/// `copies` objects of each pattern, whose names start with `prefix`.
pub fn generate(rng: &mut Rng, prefix: &str, copies: usize, is_old: bool) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lab/oracle");
    let [kinds, pod] = ["kinds.txt", "pod.txt"].map(|name| fs::read_to_string(folder.join(name)).expect("patterns"));
    let patterns = kinds
        .split("---\n")
        .flat_map(|pattern| std::iter::repeat_n(pattern, copies));
    let documents = patterns.enumerate().map(|(number, pattern)| {
        let lines = pattern
            .lines()
            .chain(METADATA.lines())
            .flat_map(|line| match line.strip_suffix("$POD") {
                Some(indent) => pod.lines().map(|line| format!("{indent}{line}")).collect(),
                None if line == "$SPEC" => pod
                    .lines()
                    .skip_while(|line| *line != "spec:")
                    .map(String::from)
                    .collect(),
                None => vec![line.to_owned()],
            });
        let text = expand(rng, lines, is_old).replace("$NAME", &format!("{prefix}-{number}"));
        format!("---\n{}", text.replace("$BETA", if is_old { "beta1" } else { "" }))
    });
    documents.collect::<Vec<_>>().concat()
}

fn expand(rng: &mut Rng, lines: impl Iterator<Item = String>, is_old: bool) -> String {
    let (mut text, mut left_out_at) = (String::new(), None);
    for line in lines {
        let content = line.trim_start();
        let indent = line.len() - content.len();
        if left_out_at.is_some_and(|depth| indent > depth || content.is_empty()) {
            continue;
        }
        let mut rest = content.trim_start_matches(['?', '!', '^']);
        let marks = &content[..content.len() - rest.len()];
        let is_left_out = marks.contains(if is_old { '!' } else { '^' }) || marks.contains('?') && rng.u8(..5) < 2;
        left_out_at = is_left_out.then_some(indent);
        if is_left_out {
            continue;
        }
        text += &line[..indent];
        while let Some((before, after)) = rest.split_once('<') {
            let (choices, after) = after.split_once('>').expect("a closed choice");
            text += before;
            text += rng.choice(choices.split('|').collect::<Vec<_>>()).unwrap_or_default();
            rest = after;
        }
        text += rest;
        text.push('\n');
    }
    text
}
