//! Collects a source's secrets, so that they can be hidden in any other text that holds them.

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashSet;
use regex::Regex;

use super::in_text::secrets_in_text;
use super::known::Known;
use super::names::{self, Sense};
use super::places::manifest_in;
use super::places::{Area, FieldContext, Part};
use super::words::compile;
use super::{look, settings};
use crate::model::{Memo, ObjectKey, Str, Value};
use crate::sources::argocd;
use crate::sources::helm::record::Record;

#[derive(Default)]
pub struct Secrets {
    found: BTreeSet<String>,
    /// All that Secrets hold.
    contents: HashSet<Str>,
    /// The user's values, each with its field. Some of them went into a Secret.
    values: BTreeSet<(String, Str)>,
    /// The names of objects and fields, and the words that rules read.
    names: HashSet<Str>,
    /// What stands under the name of a checksum, an id or a commit.
    identifiers: HashSet<Str>,
    /// A text is declared, live and in each revision, and needs to be searched only once.
    searched: HashSet<Str>,
    secret_names: HashSet<Str>,
    learnt: Memo<dyn Any, ()>,
}

/// What a mask knows beyond the text in front of it.
pub(super) struct Knowledge {
    pub secrets: Known,
    /// Words that look machine-made, but are shown in their own place, and so in a message too.
    pub public: HashSet<Str>,
    /// A value under `secret` is often just the name of one.
    pub secret_names: HashSet<Str>,
}

impl Secrets {
    pub fn learn_object(&mut self, key: &ObjectKey, body: &Value) {
        for name in [&key.name, &key.namespace, &key.kind] {
            self.learn_name(name);
        }
        if key.is_secret() {
            self.secret_names.insert(key.name.clone());
        }
        if key.is("argoproj.io", "Application") {
            Secrets::values_of_application(body).for_each(|values| self.learn_values(&values));
        }
        // A definition's megabytes of schema and descriptions hold none.
        if !key.is_definition() {
            self.learn(FieldContext::root(Some(key)), body, false);
        }
    }

    /// The values of an Argo CD Application, now and at each sync.
    pub fn values_of_application(application: &Value) -> impl Iterator<Item = Value> {
        argocd::syncs(application)
            .into_iter()
            .map(|(_, sync)| sync)
            .chain([application.get("spec")])
            .map(argocd::values)
    }

    pub fn learn_values(&mut self, values: &Value) {
        self.learn(FieldContext::root(None), values, true);
    }

    /// Flux merges a Secret's values into those of a release. That Secret may have changed since, so whatever the
    /// HelmRelease does not spell out itself is taken to be from there.
    pub fn learn_merged_values(&mut self, definition: &Value, values: &Value) {
        if !definition
            .at("spec.valuesFrom")
            .items()
            .iter()
            .any(|from| from.get("kind").text() == "Secret")
        {
            return;
        }
        let [own, all] = [definition.at("spec.values"), values].map(|values| {
            let mut alone = Secrets::default();
            alone.learn_values(values);
            alone
                .values
                .into_iter()
                .map(|(value, _)| value)
                .collect::<BTreeSet<_>>()
        });
        self.found
            .extend(all.difference(&own).filter(|value| !is_keyword(value)).cloned());
    }

    pub fn learn_record(&mut self, record: &Record) {
        for name in [
            &record.name,
            &record.namespace,
            &record.status.name().into(),
            &record.chart.name,
            &record.chart.version,
        ] {
            self.learn_name(name);
        }
        self.learn_values(&record.values);
        for declared in record
            .manifest
            .iter()
            .flat_map(|manifest| manifest.objects.iter().chain(&manifest.hooks))
        {
            if self.is_new(declared) {
                self.learn_object(&declared.key(""), &declared.body);
            }
        }
        // A team's own chart keeps its values there.
        if let Some(files) = record.files.as_ref().filter(|files| self.is_new(&files.defaults)) {
            self.learn_values(&files.defaults);
        }
    }

    /// Names are shown in any case, so a secret that is part of one, such as the password `postgres`, is not searched for.
    pub fn learn_name(&mut self, name: &str) {
        if !self.names.contains(name) {
            self.names.insert(name.into());
        }
    }

    /// What the user gave on the command line is shown however random it looks.
    pub fn learn_own_word(&mut self, word: &str) {
        self.identifiers.insert(word.into());
    }

    pub(super) fn into_knowledge(mut self) -> Knowledge {
        self.found.extend(self.values_in_secrets());
        self.found
            .retain(|secret| !settings::is_reference(secret) && !names::is_credential_word(secret));
        let is_shown = |name: &&Str| {
            secrets_in_text(name, Sense::Identifier).is_empty() && look::find(name, Sense::Identifier).is_empty()
        };
        let mut secrets = Known::new(self.found);
        secrets.forget_those_in(&self.names, is_shown);
        let shown = self
            .names
            .iter()
            .filter(|name| name.len() >= look::SHORTEST && look::is_machine_made(name) && is_shown(name));
        let words = shown
            .chain(&self.identifiers)
            .flat_map(|text| look::machine_made(text).into_iter().map(|word| text[word].into()));
        Knowledge {
            secrets,
            public: words.collect(),
            secret_names: self.secret_names,
        }
    }

    /// Whether this part is seen for the first time. Revisions share most of their parts.
    fn is_new(&mut self, part: &Arc<impl Any>) -> bool {
        let part = part.clone() as Arc<dyn Any>;
        let is_new = self.learnt.get(&part).is_none();
        self.learnt.get_or(&part, || ());
        is_new
    }

    /// Returns the user's values that went into a Secret. A chart may fill in parts of a file on its way into a Secret,
    /// so half of its lines are enough. It may also hash a password, which then follows its user's name.
    fn values_in_secrets(&self) -> Vec<String> {
        static HASHED: LazyLock<Regex> =
            LazyLock::new(|| compile(r#"([-A-Za-z0-9_.@]+)["']?: ?["']?\$(?:2[aby]|apr1)\$"#));
        if self.contents.is_empty() {
            return Vec::new();
        }
        let candidates = Known::new(
            self.values
                .iter()
                .flat_map(|(value, _)| lines(value))
                .map(String::from)
                .collect(),
        );
        let found: HashSet<_> = self
            .contents
            .iter()
            .flat_map(|content| candidates.those_in(content))
            .collect();
        let hashes = self.contents.iter().flat_map(|content| HASHED.captures_iter(content));
        let users: HashSet<_> = hashes.map(|hash| Str::from(&hash[1])).collect();
        let went_in = |(value, field): &&(String, Str)| {
            users.contains(field)
                || self.contents.contains(value.as_str())
                || !is_keyword(value)
                    && lines(value).filter(|line| found.contains(line)).count() * 2 >= lines(value).count()
        };
        self.values
            .iter()
            .filter(went_in)
            .map(|(value, _)| value.clone())
            .collect()
    }

    fn learn(&mut self, place: FieldContext, value: &Value, is_users: bool) {
        match value {
            Value::Map(_) => {
                for (field, own, value) in place.entries(value) {
                    // A map of tokens can have them as its keys.
                    if place.sense >= Sense::Credential && look::is_machine_made(field) {
                        self.found.insert(field.to_string());
                    } else {
                        self.learn_name(field);
                    }
                    // A row of abbreviations can look random, and a schema knows the field by it.
                    if place.area == Area::BuiltIn && field.len() >= look::SHORTEST && !self.identifiers.contains(field)
                    {
                        self.identifiers.insert(field.clone());
                    }
                    self.learn(own, value, is_users);
                }
            }
            Value::List(items) => place
                .items(items)
                .for_each(|(own, item)| self.learn(own, item, is_users)),
            Value::Null | Value::Bool(_) => {}
            Value::Str(json) if place.is_last_applied() => {
                if let Some((key, manifest)) = manifest_in(json) {
                    self.learn_object(&key, &manifest);
                }
            }
            _ if place.is_in_secret() => {
                // What is not base64 was most likely meant for `stringData`.
                let decoded = decoded(value).and_then(|bytes| String::from_utf8(bytes).ok());
                if decoded.is_none() || place.area != Area::Secret(Part::Encoded) {
                    self.learn_content(place.sense, &value.to_string());
                }
                if let Some(text) = decoded {
                    self.learn_content(place.sense, &text);
                }
            }
            Value::Str(text) => self.learn_text(place, text, is_users),
            _ if place.sense >= Sense::Doubtful || is_users => {
                self.learn_text(place, &value.to_string().into(), is_users);
            }
            _ => {}
        }
    }

    fn learn_content(&mut self, sense: Sense, text: &str) {
        // A key's name alone does not vouch for a value that could be a password.
        let sense = if sense == Sense::Setting && !settings::is_plain(text) {
            Sense::Neutral
        } else {
            sense
        };
        self.found.extend(unless_setting(sense, text).map(String::from));
        if self.contents.insert(text.into()) {
            self.learn_words(text, Sense::Neutral);
        }
    }

    fn learn_words(&mut self, text: &str, sense: Sense) {
        for word in secrets_in_text(text, sense).into_iter().map(|range| &text[range]) {
            // The text may be a Secret's manifest, whose data is in base64.
            let decoded = decoded(&word.into()).and_then(|bytes| String::from_utf8(bytes).ok());
            let spellings = decoded.as_deref().into_iter().chain([word]);
            self.found.extend(
                spellings
                    .filter_map(|text| unless_setting(Sense::Neutral, text))
                    .map(String::from),
            );
        }
    }

    fn learn_text(&mut self, place: FieldContext, text: &Str, is_users: bool) {
        if place.sense.hides(text) {
            self.found.insert(text.to_string());
        } else if is_users {
            self.values
                .extend(unless_setting(place.sense, text).map(|value| (value.into(), place.field.into())));
        }
        if self.searched.insert(text.clone()) {
            self.learn_words(text, place.sense);
        }
        if place.sense > Sense::Identifier {
            return;
        }
        if place.area == Area::BuiltIn && place.field == "secretName" {
            self.secret_names.insert(text.clone());
        }
        let is_name = match place.area {
            Area::Free => false,
            // A chart can put any value in a label.
            Area::Labels => text.bytes().all(|byte| byte.is_ascii_alphabetic()),
            _ => place.sense == Sense::Identifier,
        };
        if is_name {
            self.learn_name(text);
        } else if text.len() >= look::SHORTEST
            && !self.identifiers.contains(text)
            && look::find(text, place.sense).is_empty()
        {
            self.identifiers.insert(text.clone());
        }
    }
}

/// Whether the word reads as one of a program's own words, such as `replace` or `least_conn`.
fn is_keyword(word: &str) -> bool {
    word.split('_')
        .all(|part| part.len() <= 8 && part.bytes().all(|byte| byte.is_ascii_lowercase()))
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

/// What is secret about a value that is in a Secret: all of it, or the path of a URL, or nothing for a plain setting.
fn unless_setting(sense: Sense, value: &str) -> Option<&str> {
    let word = value.trim();
    if sense.hides(word) {
        return Some(value);
    }
    if let Some((_, rest)) = word.split_once("://")
        && settings::is_address(word)
    {
        let path = rest.split_once('/')?.1;
        let last = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let is_route = is_keyword(last) || settings::is_setting(last) || last.contains(".git");
        // Where a token is found in it, the rest can be shown.
        let has_token =
            !secrets_in_text(word, Sense::Neutral).is_empty() || !look::find(word, Sense::Neutral).is_empty();
        return (!is_route && !has_token).then_some(path);
    }
    let is_one_line = !word.contains('\n');
    let is_named_setting = sense < Sense::Neutral && is_one_line && !look::is_machine_made(word)
        || sense == Sense::Public && (word.starts_with("-----BEGIN CERT") || look::is_machine_made(word));
    let is_setting = is_named_setting || settings::is_setting(word) || settings::is_reference(word);
    (!is_setting).then_some(value)
}

/// The bytes of one entry of a Secret's `data`.
pub(super) fn decoded(encoded: &Value) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(encoded.as_str()?.replace(['\n', '\r'], "")).ok()
}
