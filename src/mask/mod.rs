//! Hides secrets. Every piece of cluster text passes through here on its way to a screen, a report or a snapshot.
//!
//! A word is a secret by its place (`places`, and `secrets` for wherever else it appears), by its look (`look`,
//! `forms`), or by its name (`names`, and `named` within a text).

mod forms;
mod in_text;
mod known;
mod look;
mod named;
mod names;
mod places;
mod randomness;
mod secrets;
mod settings;
pub mod snapshot;
mod stand_ins;
#[cfg(test)]
mod tests;
mod text;
mod words;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use in_text::secrets_in_text;
use names::Sense;
use places::{Area, FieldContext, Part, manifest_in};
use regex::Regex;
use secrets::Knowledge;
pub use secrets::Secrets;
pub use stand_ins::has_stand_in;
pub(crate) use text::line_of;
pub use text::{Shown, Text};
pub use words::HIDDEN;
use words::compile;

use crate::model::{ObjectKey, Path, Str, Value, labels};
use crate::yaml;

/// Masks text that belongs to no source, such as an error or a line of the log. It hides secrets by their look and
/// name.
pub fn text(raw: &str) -> Text {
    Mask::of(|_| {}).text(raw)
}

/// A mask hides secrets in text and values. It learns its secrets when it is first used. Most masks never are, so no
/// caller needs a weaker one for speed.
pub struct Mask<'a> {
    mode: Mode,
    teach: Box<dyn Fn(&mut Secrets) + 'a>,
    knowledge: OnceCell<Arc<Knowledge>>,
}

enum Mode {
    Hide,
    Reveal,
    /// Puts a keyed hash in each secret's place, so that equal secrets stay equal.
    StandIn(aws_lc_rs::hmac::Key),
}

impl<'a> Mask<'a> {
    pub fn of(teach: impl Fn(&mut Secrets) + 'a) -> Self {
        Mask {
            mode: Mode::Hide,
            teach: Box::new(teach),
            knowledge: OnceCell::new(),
        }
    }

    /// Hides nothing, and still escapes control characters.
    pub fn revealing() -> Self {
        Mask {
            mode: Mode::Reveal,
            ..Mask::of(|_| {})
        }
    }

    pub fn text(&self, raw: &str) -> Text {
        Text::escaped(&self.scrub(raw, Sense::Neutral))
    }

    /// Masks a chart's template, where a Secret's values can be spelled out, however short they are.
    pub fn template(&self, raw: &str) -> Text {
        Text::escaped(&self.scrub_chart_file(raw))
    }

    /// Masks the value that `path` leads to in an object or, without one, in a release's values.
    pub fn shown(&self, object: Option<&ObjectKey>, path: &Path, value: &Value) -> Shown {
        let (raw, value) = (value, self.value(FieldContext::of(object, path), value));
        let text = match &value {
            Value::Str(text) if !text.is_empty() => Text::escaped(text.trim_end_matches('\n')),
            other => Text::escaped(yaml::write(other).trim_end_matches('\n')),
        };
        let hides_something = value != *raw || has_stand_in(&text);
        Shown {
            value: value.map_text(&|text| Text::escaped(text).0),
            text,
            hides_something,
        }
    }

    /// Masks a value as `shown` does, and returns it as YAML, in passages of whole lines, each with the path of its
    /// field.
    pub fn passages(&self, object: Option<&ObjectKey>, path: &Path, value: &Value) -> Vec<(Text, Path)> {
        let passages = yaml::passages(&self.value(FieldContext::of(object, path), value), path);
        passages
            .into_iter()
            .map(|passage| (Text::escaped(&passage.text), passage.path))
            .collect()
    }

    /// Returns a line of a file, and the range to point at in it. Returns `None` if the line holds a secret, even one
    /// too short to be hidden wherever it occurs.
    pub fn excerpt(&self, line: &str, range: &Range<usize>) -> Option<(Text, Range<usize>)> {
        let mut words = line.split(|c: char| c.is_whitespace() || "\"',:={}[]".contains(c));
        if self.scrub(line, Sense::Neutral) != line || words.any(|word| self.knowledge().secrets.contains(word)) {
            return None;
        }
        let escaped = |end| Some(Text::escaped(line.get(..end)?).on_one_line());
        Some((
            escaped(line.len())?,
            escaped(range.start)?.len()..escaped(range.end)?.len(),
        ))
    }

    fn knowledge(&self) -> &Knowledge {
        self.knowledge.get_or_init(|| {
            let mut secrets = Secrets::default();
            (self.teach)(&mut secrets);
            secrets.into_knowledge().into()
        })
    }

    fn value(&self, place: FieldContext, value: &Value) -> Value {
        match value {
            Value::Map(_) => place
                .entries(value)
                .map(|(key, own, value)| (self.key(key), self.value(own, value)))
                .collect(),
            Value::List(items) => place.items(items).map(|(own, item)| self.value(own, item)).collect(),
            _ if place.area == Area::Secret(Part::Encoded) => self.secret_data(value),
            Value::Null | Value::Bool(_) => value.clone(),
            Value::Str(json) if place.is_last_applied() => match manifest_in(json) {
                Some((key, manifest)) => {
                    Value::Str(self.value(FieldContext::root(Some(&key)), &manifest).to_json().into())
                }
                None => self.whole(value),
            },
            _ if place.is_in_secret() => self.whole(value),
            Value::Str(text) if self.is_secret(place, text) => self.whole(value),
            Value::Str(text) => match self.scrub(text, place.sense) {
                Cow::Borrowed(_) => value.clone(),
                Cow::Owned(masked) if place.area == Area::Labels => self.label(text, &masked),
                Cow::Owned(masked) => Value::Str(masked.into()),
            },
            _ if place.area != Area::BuiltIn && self.is_secret(place, &value.to_string()) => self.whole(value),
            _ => value.clone(),
        }
    }

    fn is_secret(&self, place: FieldContext, whole: &str) -> bool {
        let names_a_secret = place.sense < Sense::Password && self.knowledge().secret_names.contains(whole);
        place.sense.hides(whole) && !names_a_secret
            || place.area == Area::Free && self.knowledge().secrets.contains(whole)
    }

    /// Returns the masked value of a label. In a snapshot, a label stays as valid or as invalid as it was.
    fn label(&self, raw: &str, masked: &str) -> Value {
        match [raw, masked].map(|text| labels::check_value(text).is_ok()) {
            [false, true] => format!("{masked}!").as_str().into(),
            [true, false] if matches!(self.mode, Mode::StandIn(_)) => self.whole(&raw.into()),
            _ => masked.into(),
        }
    }

    fn key(&self, key: &Str) -> Str {
        let found = self
            .knowledge()
            .secrets
            .find(key)
            .into_iter()
            .chain(self.by_look(key, Sense::Identifier));
        match self.replace(key, found.collect()) {
            Cow::Borrowed(_) => key.clone(),
            Cow::Owned(masked) => masked.into(),
        }
    }

    fn secret_data(&self, encoded: &Value) -> Value {
        let Some(bytes) = secrets::decoded(encoded) else {
            return self.whole(encoded);
        };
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
        match &self.mode {
            _ if secret.is_empty() || settings::is_placeholder(&text) => text.into(),
            Mode::StandIn(key) => stand_ins::stand_in(key, secret),
            Mode::Hide | Mode::Reveal => HIDDEN.into(),
        }
    }

    /// Hides the secrets in the text. `sense` is that of the name that the whole text is under.
    fn scrub<'t>(&self, raw: &'t str, sense: Sense) -> Cow<'t, str> {
        self.replace(raw, self.find(raw, sense))
    }

    /// Hides the secrets in a file of a chart. A template can put a Secret's value together from literals.
    fn scrub_chart_file<'t>(&self, raw: &'t str) -> Cow<'t, str> {
        static LITERAL: LazyLock<Regex> = LazyLock::new(|| compile(r#""(?:[^"\\\n]|\\.)*""#));
        let mut found = self.find(raw, Sense::Neutral);
        if raw.contains("kind: Secret") {
            let literals = LITERAL
                .find_iter(raw)
                .map(|literal| literal.start() + 1..literal.end() - 1);
            found.extend(literals.filter(|literal| self.knowledge().secrets.has_part(&raw[literal.clone()])));
        }
        self.replace(raw, found)
    }

    fn find(&self, raw: &str, sense: Sense) -> Vec<Range<usize>> {
        [
            self.knowledge().secrets.find(raw),
            secrets_in_text(raw, sense),
            self.by_look(raw, sense),
            stand_ins::find(raw),
        ]
        .concat()
    }

    fn by_look(&self, raw: &str, sense: Sense) -> Vec<Range<usize>> {
        let mut words = look::find(raw, sense);
        words.retain(|word| !self.knowledge().public.contains(&raw[word.clone()]));
        words
    }

    /// Replaces the secrets in the text. It keeps the number of lines, so that a diff of the masked text lines up with
    /// a diff of the real one.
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
