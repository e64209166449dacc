//! Tells a secret by its shape, wherever it is.

use std::fmt::Write;
use std::ops::Range;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;

use super::HIDDEN;
use super::places::{Sense, sense_of};

const STAND_IN_PREFIX: &str = "masked";

/// Each has one group, which is the secret.
const SHAPES: &[&str] = &[
    r#"://[^ \t\n/:@"']*:([^ \t\n/"']+)@"#,
    // A password with a slash in it, which cannot start like a port.
    r#"://[^ \t\n/:@"']+:([0-9]*[^0-9 \t\n/@"'][^ \t\n@"']*)@"#,
    r"://([-A-Za-z0-9_]{20,})@",
    r#":([^ \t\n/:"']+)@(?:tcp|unix)\("#,
    r"PRIVATE KEY(?: BLOCK)?-----((?s:.)+?)(?:-----END|\z)",
    r"(?:Bearer|Authorization: ?Basic) ([-A-Za-z0-9._~+/=]{12,})",
    r"hooks\.slack\.com/services/([A-Za-z0-9/]+)",
    r"(masked[0-9a-f]{16})",
];

static SHAPE: LazyLock<Regex> = LazyLock::new(|| compile(&SHAPES.join("|")));

static STAND_IN: LazyLock<Regex> = LazyLock::new(|| compile(&format!("{STAND_IN_PREFIX}[0-9a-f]{{16}}")));

/// Base64 for `-----BEGIN `, which a certificate starts with too.
static ENCODED_PEM: LazyLock<Regex> = LazyLock::new(|| compile("LS0tLS1CRUdJTi[A-Za-z0-9+/=]{34,}"));

/// A key that may be a credential's, and what joins it to a value.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let key = "[-A-Za-z0-9_.]*(?i-u:pass|pwd|secret|token|key|cred|dsn|salt)[-A-Za-z0-9_.]*";
    // An env entry, in JSON, in YAML, or as Go prints it in an error.
    let to_value = r#"\\?"?,?[ \t\n]*\\?"?[vV]alue\\?"?: ?"#;
    compile(&format!(r#"({key})({to_value}|\\?["']?[ \t]*[:=][ \t]*|[ >])"#))
});

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the masking patterns are valid")
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    // The shortest match is `pwd=x`.
    if text.len() < 5 {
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
    let assigned =
        ASSIGNMENT.captures_iter(text).filter_map(|found| assigned_value(text, found.get(1)?, found.get(2)?));
    shapes.chain(encoded_keys).chain(assigned).filter(|range| !is_no_secret(&text[range.clone()])).collect()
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

/// The value in `password=x`, `--token x`, `"secret": "x"`, or a line `password: x`. Prose has colons too.
fn assigned_value(text: &str, key: regex::Match, joint: regex::Match) -> Option<Range<usize>> {
    // In `${PASSWORD:-}`, a script only names its variable.
    if sense_of(key.as_str()) != Sense::Credential
        || text[..key.start()].ends_with("${") && text[joint.end()..].starts_with("-}")
    {
        return None;
    }
    let before = text[..key.start()].trim_end_matches([' ', '\t', '-']);
    let starts_line = before.is_empty() || before.ends_with('\n');
    let rest = text[joint.end()..].split(['\n', '\r']).next()?;
    if ["|", "|-", ">", ">-"].contains(&rest.trim_end()) {
        return Some(block_after(text, key.start(), joint.end() + rest.len()));
    }
    let quote = ["\\\"", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote));
    let is_flag = key.as_str().starts_with("--");
    let is_assignment = match joint.as_str().trim_matches([' ', '\t']) {
        "" => is_flag && !rest.starts_with('-'),
        ":" => starts_line || quote.is_some() || before.ends_with(['{', ',']),
        _ => true,
    };
    let start = quote.map_or(0, str::len);
    let is_config_line = starts_line && !is_flag && joint.as_str().contains([' ', ':']);
    let length = match quote {
        Some(quote) => {
            rest[start..].match_indices(quote).map(|(at, _)| at).find(|&at| !rest[start..start + at].ends_with('\\'))
        }
        None if is_config_line => Some(rest.trim_end().len()),
        None if rest.starts_with("[\"") => rest.find("\"]").map(|end| end + 2),
        None => rest.find([' ', '\t', '"', '\'', '&', ';', ',', '}', '<']),
    };
    let start = joint.end() + start;
    is_assignment.then(|| start..length.map_or(joint.end() + rest.len(), |length| start + length))
}

/// The lines from `start` on that are indented further than the key.
fn block_after(text: &str, key: usize, start: usize) -> Range<usize> {
    let indent = key - text[..key].rfind('\n').map_or(0, |newline| newline + 1);
    let is_inside = |line: &&str| line.trim().is_empty() || line.len() - line.trim_start().len() > indent;
    start..start + text[start..].split_inclusive('\n').take_while(is_inside).map(str::len).sum::<usize>()
}

/// Switches, and references to variables and templates.
fn is_no_secret(value: &str) -> bool {
    ["", "true", "false", "null", "{", "[", "[{", "{}", "[]", HIDDEN].contains(&value)
        || ["{{", "${", "$(", "$__"].iter().any(|start| value.starts_with(start))
        || value
            .strip_prefix('$')
            .is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_'))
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
