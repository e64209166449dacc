//! Tells a secret by its shape, wherever it is.

use std::fmt::Write;
use std::ops::Range;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;

use super::known::SEARCHED_FROM;
use super::{HIDDEN, assignments};

const STAND_IN_PREFIX: &str = "masked";

/// Each has one group, which is the secret.
const SHAPES: &[&str] = &[
    r#"://[^ \t\n/:"']*:([^ \t\n/"']+)@"#,
    // A password with a slash in it, which cannot start like a port.
    r#"://[^ \t\n/:@"']*:([0-9]*[^0-9 \t\n/@"'][^ \t\n@"']*)@"#,
    r"://([-A-Za-z0-9_]{20,})@",
    r#":([^ \t\n/:"']+)@(?:tcp|unix)\("#,
    r"PRIVATE KEY(?: BLOCK)?-----((?s:.)+?)(?:-----END|\z)",
    r"(?:Bearer|(?i-u:authorization: ?(?:basic|bearer|token))) ([-A-Za-z0-9._~+/=]{12,})",
    r#"jdbc:oracle:[a-z]+:[^ \t\n/:@"']+/([^ \t\n"']+)@"#,
    r"(?i-u:with password|encrypted password|identified by) '([^'\n]+)'",
    r"hooks\.slack\.com/(?:services|workflows|triggers)/([A-Za-z0-9/]+)",
    r"(masked[0-9a-f]{16})",
];

static SHAPE: LazyLock<Regex> = LazyLock::new(|| compile(&SHAPES.join("|")));

static STAND_IN: LazyLock<Regex> = LazyLock::new(|| compile(&format!("{STAND_IN_PREFIX}[0-9a-f]{{16}}")));

/// Base64 for `-----BEGIN `, which a certificate starts with too.
static ENCODED_PEM: LazyLock<Regex> = LazyLock::new(|| compile("LS0tLS1CRUdJTi[A-Za-z0-9+/=]{34,}"));

pub(super) fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the masking patterns are valid")
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    // The shortest match is `pw=x`.
    if text.len() < 4 {
        return Vec::new();
    }
    let shapes =
        SHAPE.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next()).map(|found| found.range());
    let is_private = |found: &regex::Match| {
        BASE64_STANDARD
            .decode(&found.as_str()[..48])
            .is_ok_and(|start| String::from_utf8_lossy(&start).contains("PRIVATE"))
    };
    let encoded_keys = ENCODED_PEM.find_iter(text).filter(is_private).map(|found| found.range());
    shapes
        .chain(encoded_keys)
        .chain(assignments::find(text))
        .filter(|range| !is_no_secret(&text[range.clone()]))
        .collect()
}

/// In a Secret's template, the literal parts of values that are put together, as in `hunter-two-{{ .Release.Name }}`.
pub(super) fn beside_actions_in_secrets(template: &str) -> impl Iterator<Item = Range<usize>> {
    static BESIDE_ACTION: LazyLock<Regex> =
        LazyLock::new(|| compile(r#"([^ \t\n"'{}]{8,})\{\{|\}\}([^ \t\n"'{}]{8,})"#));
    let is_in_data = move |range: &Range<usize>| {
        let document = template[..range.start].rsplit("\n---").next().unwrap_or_default();
        document.contains("\ndata:") || document.contains("\nstringData:")
    };
    let literals = BESIDE_ACTION.captures_iter(template).filter_map(|found| found.get(1).or(found.get(2)));
    literals.map(|literal| literal.range()).filter(is_in_data)
}

/// The quoted strings in a template that are long enough to tell a secret by.
pub(super) fn literals(template: &str) -> impl Iterator<Item = Range<usize>> {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| compile(r#""(?:[^"\\\n]|\\.)*""#));
    let all = LITERAL.find_iter(template).map(|literal| literal.start() + 1..literal.end() - 1);
    all.filter(|literal| literal.len() >= SEARCHED_FROM)
}

/// Switches, and references to variables and templates.
pub(super) fn is_no_secret(value: &str) -> bool {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| compile(r"^\$(?:[A-Z_]*|[a-z][a-z0-9]*(?:_[a-z]+)+)$"));
    ["", "true", "false", "null", "{", "[", "[{", "{}", "[]", HIDDEN].contains(&value)
        || ["{{", "${", "$(", "$__"].iter().any(|start| value.starts_with(start))
        || VARIABLE.is_match(value)
}

/// Letters and digits alone, so that it is valid wherever the secret was.
pub(super) fn stand_in(key: &ring::hmac::Key, secret: &[u8]) -> String {
    ring::hmac::sign(key, secret).as_ref()[..8].iter().fold(STAND_IN_PREFIX.to_string(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

pub fn has_stand_in(text: &str) -> bool {
    STAND_IN.is_match(text)
}

/// The text before, between and after its stand-ins.
pub(super) fn around_stand_ins(text: &str) -> Vec<&str> {
    STAND_IN.split(text).collect()
}
