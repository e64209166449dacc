//! Collects a source's secrets, so that they can be hidden in any other text that holds them.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::known::{Known, SEARCHED_FROM};
use super::{Mask, Mode, patterns, places};
use crate::model::{Declared, LAST_APPLIED, Memo, ObjectKey, Origin, Path, Step, Value, placeholder};
use crate::sources::helm::record::Record;

#[derive(Default)]
pub struct Secrets {
    found: BTreeSet<String>,
    names: BTreeSet<String>,
    learnt: Memo<Declared, ()>,
}

impl Secrets {
    pub fn learn_object(&mut self, key: &ObjectKey, body: &Value) {
        self.learn_name(&key.name);
        self.learn_name(&key.namespace);
        // A definition's megabytes of schema and descriptions hold none.
        if !key.is_definition() {
            self.learn(Some(key), &mut Path::default(), body);
        }
    }

    pub fn learn_values(&mut self, values: &Value) {
        self.learn(None, &mut Path::default(), values);
    }

    pub fn learn_record(&mut self, record: &Record) {
        for name in [&record.name, &record.namespace, &record.chart.name] {
            self.learn_name(name);
        }
        self.learn_values(&record.values);
        for declared in record.manifest.iter().flat_map(|manifest| manifest.objects.iter().chain(&manifest.hooks)) {
            if self.learnt.get(declared).is_none() {
                self.learnt.get_or(declared, || ());
                self.learn_object(&declared.key(""), &declared.body);
            }
        }
    }

    /// Names are shown in any case, so a Secret's value that is part of one, such as the user `postgres`, is not searched for.
    pub fn learn_name(&mut self, name: &str) {
        if !self.names.contains(name) {
            self.names.insert(name.into());
        }
    }

    pub fn into_mask(self) -> Mask {
        self.into_mask_for(Mode::Hide)
    }

    pub(super) fn into_mask_for(self, mode: Mode) -> Mask {
        let names = self.names.into_iter().collect::<Vec<_>>().join("\n");
        let hidden = self.found.into_iter().filter(|secret| !is_placeholder(secret));
        let (long, short): (Vec<_>, Vec<_>) = hidden.partition(|secret| secret.len() >= SEARCHED_FROM);
        let is_in_a_name = |secret: &str| secret.len() <= 253 && !secret.contains('\n') && names.contains(secret);
        Mask { mode, known: Known::new(long.into_iter().filter(|secret| !is_in_a_name(secret)).collect()), short }
    }

    fn learn(&mut self, object: Option<&ObjectKey>, path: &mut Path, value: &Value) {
        let mut child = |secrets: &mut Self, step, value| {
            path.0.push(step);
            secrets.learn(object, path, value);
            path.0.pop();
        };
        match value {
            Value::Map(map) => map.iter().for_each(|(key, value)| child(self, Step::Field(key.clone()), value)),
            Value::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.found.extend(places::follows_secret_flag(items, index).then(|| item.to_string()));
                    self.found.extend(places::keyed_secret(item).map(String::from));
                    child(self, Step::item(index, item), item);
                }
            }
            _ if places::is_secret_data(object, path) => match decoded(value).map(String::from_utf8) {
                Some(Ok(text)) => self.learn_text(&text, true),
                // What is not base64 was most likely meant for `stringData`.
                _ => self.learn_text(&value.to_string(), !value.is_null()),
            },
            Value::Str(json) if path.last_field() == LAST_APPLIED => {
                let declared =
                    Declared::new(serde_json::from_str(json).unwrap_or_default(), Vec::new(), Origin::Unknown);
                self.learn(Some(&declared.key("")), &mut Path::default(), &declared.body);
            }
            Value::Str(text) => self.learn_text(text, places::is_secret(object, path, value)),
            _ => self.found.extend(places::is_secret(object, path, value).then(|| value.to_string())),
        }
    }

    fn learn_text(&mut self, text: &str, is_secret: bool) {
        self.found.extend(patterns::find(text).into_iter().map(|range| text[range].to_string()));
        if is_secret && !text.is_empty() {
            self.found.insert(text.into());
        }
    }
}

/// The bytes of one entry of a Secret's `data`.
pub(super) fn decoded(encoded: &Value) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(encoded.as_str()?.replace(['\n', '\r'], "")).ok()
}

/// Whether the text is one unresolved placeholder, and nothing else.
pub(super) fn is_placeholder(text: &str) -> bool {
    let text = text.trim();
    placeholder::find(text).first().is_some_and(|found| {
        let name = &text[found.range.clone()];
        let is_plain_variable = found.syntax == placeholder::Syntax::Variable && !name.contains([':', '-', '=', '/']);
        found.range == (0..text.len()) && (found.syntax.is_unmistakable() || is_plain_variable || name.starts_with('<'))
    })
}
