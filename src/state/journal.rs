//! The changes that were seen while watching, of which the cluster itself keeps no record.

use std::collections::VecDeque;

use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};

use crate::diff::Ownership;
use crate::diff::edits::{self, Edit};
use crate::model::{Actor, Finding, LAST_APPLIED, Manager, Object, ObjectKey, Rule, SourceId, Str, Value};
use crate::sources::Source;

const MOST_ENTRIES: usize = 2000;
/// The most entries to keep of one object, so that a restless object does not push out all the others.
const MOST_OF_ONE_OBJECT: usize = 50;
const MOST_BYTES: usize = 8 << 20;

/// An object that turns up in a list later than this after its creation has only been labelled.
const NEW_FOR: SignedDuration = SignedDuration::from_mins(5);

/// Metadata and annotations that change as a result of something else.
const BY_PRODUCTS: &[&str] = &[
    "resourceVersion",
    "generation",
    LAST_APPLIED,
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "control-plane.alpha.kubernetes.io/leader",
    "endpoints.kubernetes.io/last-change-trigger-time",
];

#[derive(Default)]
pub struct Journal {
    /// The changes seen, oldest first.
    entries: VecDeque<Entry>,
    bytes: usize,
    /// The sources that were there and are no longer, oldest first.
    departures: VecDeque<(Timestamp, SourceId)>,
}

pub struct Entry {
    pub time: Timestamp,
    pub key: ObjectKey,
    pub uid: Str,
    pub happening: Happening,
    /// What the object was before its first entry. Only that entry has it. Its managedFields tell of edits that this
    /// change may erase.
    pub original: Option<Object>,
    /// The object's version. Several lists may bring the same one.
    version: Str,
    bytes: usize,
}

#[derive(PartialEq)]
pub enum Happening {
    Created(Option<Actor>),
    Edited(Vec<Edit>),
    /// The object was deleted, or has only left the list that it was watched through.
    Gone,
}

impl Journal {
    /// Notes a change to an object. Returns whether there was anything to note.
    pub fn note(&mut self, now: Timestamp, old: Option<&Object>, new: Option<&Object>) -> bool {
        let Some((object, happening)) = happening(now, old, new) else {
            return false;
        };
        let mut own = self
            .entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| entry.key == object.key);
        let is_known = |(_, entry): (usize, &Entry)| {
            entry.version == object.resource_version && (entry.happening == Happening::Gone) == new.is_none()
        };
        if own.clone().any(is_known) {
            return false;
        }
        // An object that only one tool has written has no earlier edit to lose.
        let original = old
            .filter(|old| has_several_writers(old) && own.clone().next().is_none())
            .cloned();
        if let Some((oldest, _)) = own.nth_back(MOST_OF_ONE_OBJECT - 1) {
            self.forget(oldest);
        }
        let edits = if let Happening::Edited(edits) = &happening {
            &edits[..]
        } else {
            &[]
        };
        let size = |edit: &Edit| size_of::<Edit>() + edit.before.iter().chain(&edit.after).map(bytes).sum::<usize>();
        let bytes = edits.iter().map(size).chain(original.iter().map(weight)).sum();
        let (key, uid) = (object.key.clone(), object.body.at("metadata.uid").text().into());
        self.entries.push_back(Entry {
            time: now,
            key,
            uid,
            happening,
            original,
            version: object.resource_version.clone(),
            bytes,
        });
        self.bytes += bytes;
        while self.entries.len() > MOST_ENTRIES || self.bytes > MOST_BYTES && self.entries.len() > 1 {
            self.forget(0);
        }
        true
    }

    pub fn note_departure(&mut self, now: Timestamp, source: SourceId) {
        self.departures.push_back((now, source));
        if self.departures.len() > MOST_ENTRIES {
            self.departures.pop_front();
        }
    }

    pub fn departures(&self) -> impl Iterator<Item = &(Timestamp, SourceId)> {
        self.departures.iter()
    }

    /// What the source's Secrets held before each change. Another object may hold the same, or have held it.
    pub fn past_secrets(&self, source: &Source) -> Vec<Object> {
        let own = self
            .entries
            .iter()
            .filter(|entry| entry.key.is_secret() && source.declares(&entry.key));
        let before = |entry: &Entry| {
            let Happening::Edited(changed) = &entry.happening else {
                return None;
            };
            let undone: Vec<_> = changed.iter().cloned().map(Edit::reversed).collect();
            Some(Object::new(
                "v1",
                "Secret",
                edits::applied(&Value::Null, &undone),
                Box::default(),
            ))
        };
        own.flat_map(|entry| before(entry).into_iter().chain(entry.original.clone()))
            .collect()
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter()
    }

    /// Gives each drift the time at which it was seen to happen. The cluster knows only each tool's latest write.
    pub fn date(&self, findings: &mut [Finding]) {
        let mut histories = HashMap::<_, Vec<_>>::default();
        for finding in findings.iter_mut().filter(|finding| finding.rule.is_drift()) {
            let Some((key, _)) = &finding.object else { continue };
            let newest_first = || self.entries.iter().rev().filter(|entry| entry.key == *key).collect();
            let is_cause = |entry: &&&Entry| match (&entry.happening, &finding.path) {
                (Happening::Edited(edits), Some(path)) => edits.iter().any(|edit| edits::are_related(&edit.path, path)),
                (Happening::Gone, None) => finding.rule == Rule::DriftMissing,
                _ => false,
            };
            let Some(entry) = histories
                .entry(key.clone())
                .or_insert_with(newest_first)
                .iter()
                .find(is_cause)
            else {
                continue;
            };
            // A change made during an outage is seen late.
            finding.time = Some(finding.time.map_or(entry.time, |written| written.min(entry.time)));
            finding.actor.iter_mut().for_each(|actor| actor.time = finding.time);
        }
    }

    fn forget(&mut self, position: usize) {
        self.bytes -= self.entries.remove(position).map_or(0, |entry| entry.bytes);
    }
}

fn happening<'a>(now: Timestamp, old: Option<&'a Object>, new: Option<&'a Object>) -> Option<(&'a Object, Happening)> {
    let object = new.or(old)?;
    if object.key.is("", "Event") || object.controller().is_some() {
        return None;
    }
    let happening = match (old, new) {
        (Some(old), Some(new)) if old.body.at("metadata.uid") == new.body.at("metadata.uid") => {
            Happening::Edited(Some(edits(old, new)).filter(|edits| !edits.is_empty())?)
        }
        (_, Some(new))
            if new
                .created()
                .is_some_and(|created| now.duration_since(created) > NEW_FOR) =>
        {
            return None;
        }
        (_, Some(new)) => Happening::Created(new.managers.iter().find(|it| it.subresource.is_empty()).map(actor)),
        (_, None) => Happening::Gone,
    };
    Some((object, happening))
}

fn edits(old: &Object, new: &Object) -> Vec<Edit> {
    let mut edits = edits::between(&old.body, &new.body);
    edits.retain(|edit| {
        !(edit.path.is_under("status")
            || edit.path.is_under("metadata") && BY_PRODUCTS.contains(&edit.path.last_field()))
    });
    // Whoever removes a field owns nothing for it, but their entry's time may have moved.
    let has_written = |manager: &&Manager| {
        manager.subresource != "status"
            && !old
                .managers
                .iter()
                .any(|it| it.name == manager.name && it.time == manager.time)
    };
    let writer = new
        .managers
        .iter()
        .filter(has_written)
        .max_by_key(|manager| manager.time)
        .map(actor);
    let ownership = Ownership::of(new);
    for edit in &mut edits {
        let owner = edit
            .after
            .as_ref()
            .and_then(|_| ownership.owners(&edit.path).actor(|_| true));
        edit.actor = owner.or_else(|| writer.clone());
    }
    edits
}

fn has_several_writers(object: &Object) -> bool {
    object
        .managers
        .iter()
        .filter(|manager| manager.subresource != "status")
        .count()
        > 1
}

fn actor(manager: &Manager) -> Actor {
    Actor {
        manager: manager.name.clone(),
        time: manager.time,
    }
}

fn weight(object: &Object) -> usize {
    bytes(&object.body)
        + object
            .managers
            .iter()
            .filter_map(|it| Some(it.fields.as_ref()?.get().len()))
            .sum::<usize>()
}

fn bytes(value: &Value) -> usize {
    let below = value.items().iter().chain(value.entries().map(|(_, child)| child));
    2 * size_of::<Value>() + value.text().len() + below.map(bytes).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config_map(name: &str, version: usize, text: &str) -> Object {
        let body = serde_json::json!({"metadata": {"name": name, "resourceVersion": version.to_string()}, "data": {"k": text}});
        Object::new("v1", "ConfigMap", serde_json::from_value(body).unwrap(), Box::default())
    }

    fn edit(journal: &mut Journal, name: &str, version: usize, text: &str) -> bool {
        journal.note(
            Timestamp::UNIX_EPOCH,
            Some(&config_map(name, 0, "")),
            Some(&config_map(name, version, text)),
        )
    }

    #[test]
    fn new_version_alone_and_one_seen_twice_are_not_noted() {
        let mut journal = Journal::default();
        let noted = [(1, ""), (2, "x"), (2, "x")].map(|(version, text)| edit(&mut journal, "a", version, text));
        assert_eq!(noted, [false, true, false]);
    }

    #[test]
    fn restless_object_does_not_push_out_a_quiet_one() {
        let mut journal = Journal::default();
        edit(&mut journal, "quiet", 1, "x");
        assert!((1..3000).all(|version| edit(&mut journal, "restless", version, "x")));
        assert_eq!(journal.entries.len(), 1 + MOST_OF_ONE_OBJECT);
        assert_eq!(journal.entries[0].key.name, "quiet");
    }

    #[test]
    fn many_and_large_changes_stay_within_bounds() {
        let mut journal = Journal::default();
        assert!((0..2100).all(|number| edit(&mut journal, &format!("small-{number}"), 1, "x")));
        assert_eq!(journal.entries.len(), MOST_ENTRIES);
        assert!((0..20).all(|number| edit(&mut journal, &format!("large-{number}"), 1, &"x".repeat(1 << 20))));
        assert_eq!(journal.entries.len(), 7);
    }
}
