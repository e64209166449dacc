//! Values that are plainly no secret, whatever they are called.

use std::sync::LazyLock;

use regex::Regex;

use super::look;
use super::names::{Sense, sense_of};
use super::words::{HIDDEN, compile, is_among};
use crate::model::placeholder::{self, Syntax};

const SWITCHES: &str = "true false yes no on off null nil none enabled disabled auto always never required optional";

/// What a template or a shell replaces. A default within a variable may be a secret, so it is not matched.
static EXPANSION: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"\{\{.*?(?:\}\}|$)|\$(?:__[a-z]+)?\{(?:env:|file:)?[^:=}]*(?::[-?]?(?:\$[^}]*)?)?(?:\}|$)|\$\(.*?(?:\)|$)|[%#]\{[^}]*\}",
    )
});

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\$(?:[A-Z_][A-Z0-9_]*|[a-z][a-z0-9]*(?:[-_.:][a-zA-Z]+)+|[0-9@*])?",
        r"(?:vault|arn|env|file|secret|op|awssm|gcpsm):[^ ]*[:/][^ ]*",
        r"[\[\]{}()*~|> ]*",
    ];
    whole(&forms)
});

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"[a-z][-a-z0-9+.:]*://[^ \n]*",
        r"(?:[a-z][-a-z0-9.]*)?:[0-9]{2,5}",
        r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}(?:[:/][0-9]+)?",
        r"(?:~|\.\.?|unix:)?(?:/[-A-Za-z0-9_.*$]+){2,}/?|/[a-z]{0,6}",
    ];
    whole(&forms)
});

static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        // A number, a size or a duration.
        r"-?[0-9]{1,7}(?:\.[0-9]+)? ?(?:[KMGT]i?B?|[kmg]b?|%|(?:second|minute|hour|day)s?)?",
        r"(?:[0-9]{1,7}(?:ms|[smhdwy]))+|P[0-9TDHMS]+",
        r"v?[0-9]+(?:\.[0-9]+)+(?:[-+][-A-Za-z0-9.]+)?|v[0-9]+(?:(?:alpha|beta)[0-9]+)?",
        r"[a-z]+(?:-gov)?-(?:north|south|east|west|central)+-?[0-9][a-z]?",
        // A host or a mailbox, and a label's key.
        r"(?:[-a-z0-9_.+]+@)?[-a-z0-9.*]+\.(?:com|net|org|io|dev|cloud|sh|svc|local|internal|example)(?:/[-a-z0-9_./]*)?",
        r"/[-a-z0-9_.]*|[-a-z0-9_.]+(?:/[-a-z0-9_.]+){2,}",
        r"[-A-Za-z0-9_./]+\.(?:pem|crt|key|pub|json|ya?ml|toml|txt|conf|ini|env|jks|p12|properties|tmpl)",
        r"(?:[-0-9*/,]+ ){4}[-0-9*/,]+",
    ];
    whole(&forms)
});

/// Whether the value is a switch, or something that stands for a value that is kept elsewhere.
pub(super) fn is_reference(value: &str) -> bool {
    let value = value.trim();
    let literal = EXPANSION.replace_all(value, "");
    let is_expanded = literal.len() < value.len() && literal.bytes().filter(u8::is_ascii_alphanumeric).count() < 4;
    is_expanded
        || value == HIDDEN
        || value.len() < 10 && is_among(SWITCHES, &value.to_ascii_lowercase())
        || REFERENCE.is_match(value)
        || is_placeholder(value)
}

/// Whether the value is a URL, a host with its port, or a path. Base64 can begin with a slash too.
pub(super) fn is_address(value: &str) -> bool {
    ADDRESS.is_match(value) && (!value.starts_with('/') || !look::is_machine_made(value))
}

/// Whether the value is a number, duration, version, region, address or path.
pub(super) fn is_setting(value: &str) -> bool {
    is_address(value) || SETTING.is_match(value) && !look::is_machine_made(value)
}

/// Whether the value is a word as programs spell their own, such as `created_at`, or several words. People put hyphens
/// and digits in passwords.
pub(super) fn is_plain(value: &str) -> bool {
    value.trim().contains([' ', '\n'])
        || value
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic() || b"_.:/,".contains(&byte))
}

/// Whether the text is one unresolved placeholder, and nothing else.
pub(super) fn is_placeholder(text: &str) -> bool {
    let text = text.trim();
    let is_whole = |found: &placeholder::Placeholder| found.range == (0..text.len());
    placeholder::find(text)
        .first()
        .is_some_and(|found| is_whole(found) && holds_no_secret(found.syntax, text))
}

/// Whether the placeholder is sure to hold no secret. A template's action and a variable's default can hold one.
pub(super) fn holds_no_secret(syntax: Syntax, placeholder: &str) -> bool {
    let is_plain_variable = syntax == Syntax::Variable && !placeholder.contains([':', '-', '=', '/']);
    syntax.is_unmistakable() || is_plain_variable || placeholder.starts_with('<')
}

fn whole(forms: &[&str]) -> Regex {
    compile(&format!("^(?:{})$", forms.join("|")))
}

impl Sense {
    /// Whether a value under such a name is a secret, whatever it looks like.
    pub fn hides(self, value: &str) -> bool {
        if self < Sense::Doubtful || is_reference(value) {
            return false;
        }
        match self {
            Sense::SecretData => true,
            Sense::Password => !is_address(value),
            Sense::Credential => !is_setting(value),
            _ => !is_setting(value) && !is_plain(value) && sense_of(value) < Sense::Doubtful,
        }
    }
}
