//! Hand edits that an upgrade undid. Their managers are gone, but a Deployment keeps each old template in a ReplicaSet.

use jiff::Timestamp;

use super::{MOST_DETAILS, Subject};
use crate::diff::edits::{self, Edit};
use crate::mask::{Text, line_of};
use crate::model::{Object, ObjectKey, Value};
use crate::present::phrases;
use crate::query::context::Context;
use crate::sources::Cluster;
use crate::sources::helm::record::Record;
use crate::view::{Timeline, TimelineEntry, TimelineKind};

pub fn add(context: &Context, subject: &Subject, timeline: &mut Timeline) {
    let mut records = subject.records.clone();
    records.retain(|record| record.manifest.is_some());
    records.sort_by_key(|record| record.revision);
    records.dedup_by_key(|record| record.revision);
    let deployments = subject
        .source
        .members
        .iter()
        .filter(|member| member.key.is("apps", "Deployment"));
    if records.len() < 2 {
        return;
    }
    for member in deployments {
        let (key, Some(live)) = (&member.key, member.live()) else {
            continue;
        };
        let sets = context
            .cluster
            .list("apps", "ReplicaSet", &key.namespace)
            .present()
            .unwrap_or_default();
        let is_own = |set: &&Object| {
            set.controller()
                .is_some_and(|owner| owner.get("name").text() == key.name)
        };
        for set in sets.into_iter().filter(is_own) {
            let Some((made, undoer, mut edits)) = departure(&records, key, set) else {
                continue;
            };
            // What is still live was not undone, and what no revision changes may be a webhook's work.
            edits.retain(|edit| edit.path.find(&live.body) != edit.after.as_ref());
            edits.retain(|edit| edit.path.find(&live.body) == edit.path.find(member.body()));
            if edits.is_empty() {
                continue;
            }
            let what = Text::some_of(edits.iter().map(|edit| phrases::brief(&subject.mask, key, edit)), 2);
            let summary = line_of!("{} by hand, undone by rev {}", what, undoer.revision);
            let details = edits.iter().map(|edit| phrases::full(&subject.mask, Some(key), edit));
            let entry = subject.entry(made, TimelineKind::Edit, Some(member), summary);
            timeline.entries.push(TimelineEntry {
                details: phrases::first_lines(details, MOST_DETAILS),
                ..entry
            });
        }
    }
}

/// Returns when the set was made, the next revision after that, and the images and variables in which it matches
/// neither side.
fn departure<'r>(records: &[&'r Record], key: &ObjectKey, set: &Object) -> Option<(Timestamp, &'r Record, Vec<Edit>)> {
    let made = set.created()?;
    let is_before = |record: &&Record| record.deployed.is_some_and(|time| time.as_second() <= made.as_second());
    let next = records.partition_point(is_before);
    let (then, undoer) = (records.get(next.checked_sub(1)?)?, records.get(next)?);
    let is_declared = |edit: &Edit| {
        let mut manifests = records.iter().filter_map(|record| record.manifest_of(key));
        manifests.any(|manifest| edit.path.find(&manifest.body) == edit.after.as_ref())
    };
    // The server fills in nothing here, so a difference is somebody's doing.
    let is_plain = |edit: &Edit| {
        (phrases::is_image(edit) || edit.path.ends_with("env.value"))
            && [&edit.before, &edit.after]
                .iter()
                .all(|side| matches!(side, Some(Value::Str(_))))
    };
    let mut edits = edits::between(&then.manifest_of(key)?.body, &set.body);
    edits.retain(|edit| is_plain(edit) && !is_declared(edit));
    Some((made, undoer, edits))
}
