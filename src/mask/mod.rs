//! Hides secrets. Every piece of cluster text passes through here on its way to a screen, a report or a snapshot.
//!
//! A secret is known by its place (`places`), by its shape (`patterns`, `assignments`), or by being equal to one that
//! is `known` already.

mod assignments;
mod known;
mod patterns;
mod places;
mod secrets;
pub mod snapshot;
#[cfg(test)]
mod tests;
mod text;

use std::borrow::Cow;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use known::Known;
pub use patterns::has_stand_in;
pub use secrets::Secrets;
pub use text::{Shown, Text};

use crate::model::{LAST_APPLIED, ObjectKey, Path, Step, Str, Value, placeholder};
use crate::yaml;

pub const HIDDEN: &str = "(hidden)";

/// Hides what looks like a secret in any text: passwords in URLs, private keys, credential-like assignments.
pub fn text(raw: &str) -> Text {
    Mask::default().text(raw)
}

#[derive(Default)]
pub struct Mask {
    mode: Mode,
    /// The secrets that are long enough to search for.
    known: Known,
    /// The rest of them.
    short: Vec<String>,
}

#[derive(Default)]
enum Mode {
    #[default]
    Hide,
    Reveal,
    /// Puts a keyed hash in each secret's place, so that equal secrets stay equal.
    StandIn(ring::hmac::Key),
}

impl Mask {
    /// Hides nothing, and still escapes control characters.
    pub fn revealing() -> Mask {
        Mask { mode: Mode::Reveal, ..Mask::default() }
    }

    pub fn text(&self, raw: &str) -> Text {
        Text::escaped(&self.scrub(raw))
    }

    /// For a chart's template, where a Secret's values can be spelled out, however short they are.
    pub fn template(&self, raw: &str) -> Text {
        Text::escaped(&self.scrub_chart_file(raw))
    }

    /// The value that `path` leads to in an object or, without one, in a release's values.
    pub fn shown(&self, object: Option<&ObjectKey>, path: &Path, value: &Value) -> Shown {
        let (raw, value) = (value, self.value(object, &mut path.clone(), value));
        let text = match &value {
            Value::Str(text) if !text.is_empty() => Text::escaped(text.trim_end_matches('\n')),
            other => Text::escaped(yaml::write(other).trim_end_matches('\n')),
        };
        let hides_something = value != *raw || patterns::has_stand_in(&text);
        Shown { value: value.map_text(&|text| Text::escaped(text).0), text, hides_something }
    }

    /// The same as YAML, in passages of whole lines, each with the path of its field.
    pub fn passages(&self, object: Option<&ObjectKey>, path: &Path, value: &Value) -> Vec<(Text, Path)> {
        let passages = yaml::passages(&self.value(object, &mut path.clone(), value), path);
        passages.into_iter().map(|passage| (Text::escaped(&passage.text), passage.path)).collect()
    }

    /// Whether the text holds a secret, even one too short to be hidden wherever it occurs.
    pub fn touches(&self, raw: &str) -> bool {
        self.replace(raw, self.anywhere_in(raw).collect()) != raw
    }

    fn value(&self, object: Option<&ObjectKey>, path: &mut Path, value: &Value) -> Value {
        let mut child = |step, value| {
            path.0.push(step);
            let masked = self.value(object, path, value);
            path.0.pop();
            masked
        };
        match value {
            Value::Map(map) => {
                map.iter().map(|(key, value)| (self.key(key), child(Step::Field(key.clone()), value))).collect()
            }
            Value::List(items) => {
                let masked = items.iter().enumerate().map(|(index, item)| {
                    if places::follows_secret_flag(items, index) {
                        self.whole(item)
                    } else {
                        child(Step::item(index, item), item)
                    }
                });
                masked.collect()
            }
            _ if places::is_secret_data(object, path) => self.secret_data(value),
            Value::Str(json) if path.last_field() == LAST_APPLIED => match serde_json::from_str::<Value>(json) {
                Ok(manifest) => self.last_applied(object, manifest),
                Err(_) => self.whole(value),
            },
            _ if places::is_secret(object, path, value) => self.whole(value),
            _ if path.is_under("binaryData") && self.is_in_encoded(value) => self.whole(value),
            Value::Str(text) => Value::Str(match self.scrub(text) {
                Cow::Borrowed(_) => text.clone(),
                Cow::Owned(masked) => masked.into(),
            }),
            other => other.clone(),
        }
    }

    /// Controllers copy the annotation to objects of other kinds, so the manifest's own kind counts.
    fn last_applied(&self, bearer: Option<&ObjectKey>, manifest: Value) -> Value {
        let declared = crate::model::Declared::new(manifest, Vec::new(), crate::model::Origin::Unknown);
        let key = declared.key("");
        let key = if key.kind.is_empty() { bearer } else { Some(&key) };
        Value::Str(self.value(key, &mut Path::default(), &declared.body).to_json().into())
    }

    fn key(&self, key: &Str) -> Str {
        self.replace(key, self.known.find(key)).as_ref().into()
    }

    fn is_in_encoded(&self, encoded: &Value) -> bool {
        secrets::decoded(encoded)
            .is_some_and(|bytes| matches!(self.scrub(&String::from_utf8_lossy(&bytes)), Cow::Owned(_)))
    }

    fn secret_data(&self, encoded: &Value) -> Value {
        let Some(bytes) = secrets::decoded(encoded) else { return self.whole(encoded) };
        match (&self.mode, std::str::from_utf8(&bytes)) {
            (Mode::StandIn(_), _) => BASE64_STANDARD.encode(self.stand_in(&bytes)).as_str().into(),
            (Mode::Reveal, Ok(text)) => text.into(),
            (Mode::Reveal, Err(_)) => encoded.clone(),
            (Mode::Hide, _) => self.stand_in(&bytes).as_str().into(),
        }
    }

    fn whole(&self, secret: &Value) -> Value {
        match (&self.mode, secret) {
            (Mode::Reveal, _) | (_, Value::Null) => secret.clone(),
            _ => self.stand_in(secret.to_string().as_bytes()).as_str().into(),
        }
    }

    /// What takes a secret's place. An unresolved placeholder in it is no secret, and stays.
    fn stand_in(&self, secret: &[u8]) -> String {
        let text = String::from_utf8_lossy(secret);
        if secret.is_empty() || secrets::is_placeholder(&text) {
            return text.into();
        }
        let Mode::StandIn(key) = &self.mode else { return HIDDEN.into() };
        let kept = placeholder::find(&text).into_iter().filter(|found| found.syntax.is_unmistakable());
        kept.fold(patterns::stand_in(key, secret), |stand_in, found| format!("{stand_in} {}", &text[found.range]))
    }

    fn scrub<'t>(&self, raw: &'t str) -> Cow<'t, str> {
        self.replace(raw, self.known.find(raw).into_iter().chain(patterns::find(raw)).collect())
    }

    fn scrub_chart_file<'t>(&self, raw: &'t str) -> Cow<'t, str> {
        if !raw.contains("kind: Secret") {
            return self.scrub(raw);
        }
        let parts = patterns::literals(raw).filter(|literal| self.known.has_part(&raw[literal.clone()]));
        self.replace(raw, self.anywhere_in(raw).chain(patterns::beside_actions_in_secrets(raw)).chain(parts).collect())
    }

    /// Every secret in the text, the short ones too.
    fn anywhere_in<'a>(&'a self, raw: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let short = self
            .short
            .iter()
            .flat_map(|secret| raw.match_indices(secret))
            .map(|(start, found)| start..start + found.len());
        let is_word = |range: &Range<usize>| {
            !raw[..range.start].ends_with(char::is_alphanumeric) && !raw[range.end..].starts_with(char::is_alphanumeric)
        };
        self.known.find(raw).into_iter().chain(patterns::find(raw)).chain(short.filter(is_word))
    }

    /// Keeps the number of lines, so that a diff of the masked text lines up with a diff of the real one.
    fn replace<'t>(&self, raw: &'t str, mut secrets: Vec<Range<usize>>) -> Cow<'t, str> {
        if secrets.is_empty() || matches!(self.mode, Mode::Reveal) {
            return raw.into();
        }
        secrets.sort_by_key(|range| range.start);
        secrets.dedup_by(|later, earlier| {
            let overlaps = later.start <= earlier.end;
            earlier.end = earlier.end.max(if overlaps { later.end } else { 0 });
            overlaps
        });
        let (mut masked, mut done) = (String::new(), 0);
        for range in secrets {
            let hidden = |line: &str| {
                let (indentation, rest) = line.split_at(line.len() - line.trim_start_matches(' ').len());
                indentation.to_owned() + &self.stand_in(rest.as_bytes())
            };
            let lines: Vec<_> = raw[range.clone()].split('\n').map(hidden).collect();
            masked.extend([&raw[done..range.start], &lines.join("\n")]);
            done = range.end;
        }
        (masked + &raw[done..]).into()
    }
}
