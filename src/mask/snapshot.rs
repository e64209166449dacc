//! Replaces every secret in a feed's events with a keyed hash, under a random key that is then thrown away.
//!
//! Equal secrets get equal stand-ins, so the rules find the same drift in a snapshot as in the cluster.

use std::sync::{Arc, Mutex, PoisonError};

use aws_lc_rs::hmac;
use foldhash::HashMap;
use rayon::prelude::*;
use serde_json::value::RawValue;

use super::names::Sense;
use super::places::{Area, FieldContext, Part};
use super::{Mask, Mode, Secrets, secrets, stand_ins};
use crate::feed::{Detail, Event};
use crate::model::{Declared, Lookup, Memo, Object, ObjectKey, Path, SourceId, SourceKind, Value};
use crate::sources::claims;
use crate::sources::helm::record::Record;

pub fn with_stand_ins(events: Vec<Event>) -> Vec<Event> {
    let key = hmac::Key::generate(hmac::HMAC_SHA256, &aws_lc_rs::rand::SystemRandom::new())
        .expect("the system gives random bytes");
    let mut secrets = Secrets::default();
    let listed = events.iter().filter_map(|event| match event {
        Event::Listed(query, Lookup::Present(objects)) if query.detail == Detail::Whole => Some(objects),
        _ => None,
    });
    let definitions: HashMap<_, _> = listed
        .flatten()
        .filter_map(|it| Some((claims::defined(it)?, it)))
        .collect();
    for event in &events {
        match event {
            Event::Listed(_, Lookup::Present(objects)) => {
                for object in objects {
                    secrets.learn_object(&object.key, &object.body);
                }
            }
            Event::Got {
                object: Lookup::Present(object),
                ..
            } => secrets.learn_object(&object.key, &object.body),
            Event::Record {
                key,
                record: Lookup::Present(record),
                ..
            } => {
                secrets.learn_record(record);
                if let Some(definition) =
                    definitions.get(&SourceId::new(SourceKind::Helm, &key.namespace, &record.name))
                {
                    secrets.learn_merged_values(&definition.body, &record.values);
                }
            }
            _ => {}
        }
    }
    let (knowledge, parts) = (Arc::new(secrets.into_knowledge()), MaskedParts::default());
    // A mask cannot be shared between threads, though what it knows can.
    let mask = || Mask {
        mode: Mode::StandIn(key.clone()),
        knowledge: knowledge.clone().into(),
        ..Mask::of(|_| {})
    };
    let masked = events.into_par_iter().map(|event| match event {
        Event::Listed(query, objects) => {
            let masked = |all: Vec<_>| {
                all.par_iter()
                    .map_init(mask, |mask, it: &Arc<_>| mask.object(it))
                    .collect()
            };
            Event::Listed(query, objects.map(masked))
        }
        Event::Got { address, seen, object } => Event::Got {
            address,
            seen,
            object: object.map(|it| mask().object(&it)),
        },
        Event::Record { key: at, seen, record } => Event::Record {
            key: at,
            seen,
            record: record.map(|it| mask().record(&it, &key, &parts)),
        },
        other => other,
    });
    masked.collect()
}

/// Whether two values, of which one holds stand-ins, agree in all but those. Each snapshot has a key of its own, so
/// its stand-ins say nothing about a secret elsewhere.
pub fn may_be_equal(object: Option<&ObjectKey>, path: &Path, ours: &Value, theirs: &Value) -> bool {
    let is_encoded = FieldContext::of(object, path).area == Area::Secret(Part::Encoded);
    let [ours, theirs] = [ours, theirs].map(|value| match secrets::decoded(value) {
        Some(bytes) if is_encoded => String::from_utf8_lossy(&bytes).into_owned(),
        _ => value.to_string(),
    });
    let fits = |pattern: &str, text: &str| {
        let [first, middle @ .., last] = &stand_ins::around(pattern)[..] else {
            return false;
        };
        let rest = text
            .strip_prefix(first)
            .and_then(|rest| rest.strip_suffix(last))
            .filter(|rest| !rest.is_empty());
        rest.and_then(|rest| {
            middle
                .iter()
                .try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))
        })
        .is_some()
    };
    fits(&ours, &theirs) || fits(&theirs, &ours)
}

/// The parts that are masked already, so that what revisions share stays shared.
#[derive(Default)]
struct MaskedParts {
    manifests: Masked<Declared>,
    templates: Masked<String>,
    defaults: Masked<Value>,
}

struct Masked<T>(Mutex<Memo<T, Arc<T>>>);

impl<T> Masked<T> {
    /// The lock is not held while `mask` runs, so two threads may both run it. The first result is kept.
    fn replace(&self, part: &mut Arc<T>, mask: impl FnOnce(&T) -> T) {
        let memo = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = memo().get(part).cloned();
        let masked = known.unwrap_or_else(|| Arc::new(mask(part)));
        *part = memo().get_or(part, || masked).clone();
    }
}

impl<T> Default for Masked<T> {
    fn default() -> Self {
        Masked(Mutex::default())
    }
}

impl Mask<'_> {
    fn object(&self, object: &Object) -> Arc<Object> {
        let body = self.value(FieldContext::root(Some(&object.key)), &object.body);
        let mut managers = object.managers.clone();
        // The keys of list items are values too.
        for fields in managers.iter_mut().filter_map(|manager| manager.fields.as_mut()) {
            if body != object.body && self.key(&fields.get().into()) != fields.get() {
                let set: Value = serde_json::from_str(fields.get()).unwrap_or_default();
                *fields =
                    RawValue::from_string(set.map_text(&|key| self.key(&key.into())).to_json()).unwrap_or_default();
            }
        }
        Arc::new(Object {
            key: object.key.clone(),
            api_version: object.api_version.clone(),
            resource_version: object.resource_version.clone(),
            body,
            managers,
        })
    }

    fn record(&self, record: &Record, key: &hmac::Key, parts: &MaskedParts) -> Arc<Record> {
        let values = |values: &mut Value| *values = self.value(FieldContext::root(None), values);
        let text = |text: &mut String| *text = self.scrub(text, Sense::Neutral).into_owned();
        // A plain digest would confirm a guess at what it was made from.
        let digest = |digest: &mut u64| {
            let keyed = hmac::sign(key, &digest.to_le_bytes());
            *digest = u64::from_le_bytes(std::array::from_fn(|index| keyed.as_ref()[index]));
        };
        let mut record = record.clone();
        text(&mut record.description);
        values(&mut record.values);
        values(&mut record.chart.annotations);
        record.chart.template_digests.values_mut().for_each(digest);
        digest(&mut record.chart.defaults_digest);
        digest(&mut record.chart.merged_digest);
        digest(&mut record.secrets_digest);
        if let Some(manifest) = &mut record.manifest {
            manifest.inspection = manifest
                .inspection
                .as_ref()
                .map(|it| it.map_keys(&|key| self.key(&key.into())));
            for declared in manifest.objects.iter_mut().chain(&mut manifest.hooks) {
                parts.manifests.replace(declared, |it| self.declared(it));
            }
        }
        if let Some(files) = &mut record.files {
            parts
                .defaults
                .replace(&mut files.defaults, |it| self.value(FieldContext::root(None), it));
            text(&mut files.notes);
            for template in files.templates.values_mut() {
                parts
                    .templates
                    .replace(template, |it| self.scrub_chart_file(it).into_owned());
            }
        }
        Arc::new(record)
    }

    fn declared(&self, declared: &Declared) -> Declared {
        let body = self.value(FieldContext::root(Some(&declared.key(""))), &declared.body);
        let is_kept = |path: &Path| {
            path.find(&body)
                .is_some_and(|kept| Some(kept) == path.find(&declared.body))
        };
        let spellings = declared
            .spellings
            .iter()
            .filter(|(path, _)| is_kept(path))
            .cloned()
            .collect();
        let keys = declared.string_data.keys.iter().map(|key| self.key(key)).collect();
        Declared {
            body,
            spellings,
            string_data: crate::model::StringData { keys, lost: None },
            origin: declared.origin.clone(),
        }
    }
}
