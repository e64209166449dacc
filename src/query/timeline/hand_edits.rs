//! What was written around the source before kubedrift started, as far as managedFields tell: each tool's latest write.

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::{MOST_DETAILS, Objects, Subject};
use crate::diff::edits::Edit;
use crate::diff::{self, Kind, Ownership};
use crate::mask::{Text, line_of};
use crate::model::{Actor, Declared, Manager, Object, Path, RESTARTED_AT, RevisionStatus};
use crate::present::phrases;
use crate::query::context::Context;
use crate::query::revisions;
use crate::sources::Member;
use crate::state::journal::Happening;
use crate::view::{Timeline, TimelineEntry, TimelineKind};

pub fn add(context: &Context, objects: &Objects, start: Timestamp, timeline: &mut Timeline) {
    let (mut told, mut originals) = (HashSet::default(), HashMap::default());
    for entry in context.journal() {
        let actors = match &entry.happening {
            Happening::Edited(edits) => edits.iter().map(|edit| &edit.actor).collect(),
            Happening::Created(actor) => vec![actor],
            Happening::Gone => Vec::new(),
        };
        originals.extend(entry.original.as_ref().map(|original| (&entry.key, original)));
        // A removal is credited to no write of its own.
        let is_new = |actor: &&Actor| {
            let mut earlier = originals
                .get(&entry.key)
                .into_iter()
                .flat_map(|original| &original.managers);
            !earlier.any(|it| it.name == actor.manager && it.time == actor.time)
        };
        told.extend(
            actors
                .into_iter()
                .flatten()
                .filter(is_new)
                .map(|actor| (&entry.key, &actor.manager, actor.time)),
        );
    }
    let mut undated = Vec::new();
    for (key, (subject, member)) in objects {
        for live in originals.get(key).copied().into_iter().chain(member.live()) {
            let others = live
                .managers
                .iter()
                .filter(|it| it.subresource != "status" && !subject.source.is_applier(it));
            let untold: Vec<_> = others.filter(|it| !told.contains(&(*key, &it.name, it.time))).collect();
            told.extend(untold.iter().map(|it| (*key, &it.name, it.time)));
            for manager in untold
                .into_iter()
                .filter(|manager| manager.time.is_none_or(|time| time >= start))
            {
                let then = member.as_it_was(declared_for(subject, member, live, manager), live);
                let entry = entry(subject, &then, live, manager, manager.time.unwrap_or(start));
                // The server gives no time to a write through the scale subresource.
                match manager.time {
                    Some(_) => timeline.entries.extend(entry),
                    None => undated.extend(entry.map(|entry| entry.summary)),
                }
            }
        }
    }
    undated.sort();
    let note = line_of!(
        "The cluster keeps no time for these hand edits: {}.",
        Text::some_of(undated.clone(), 5)
    );
    timeline.notes.extend((!undated.is_empty()).then_some(note));
}

/// What the manager's write departs from. A version that is no longer live may be from before the latest apply.
fn declared_for<'a>(
    subject: &'a Subject,
    member: &'a Member,
    live: &Object,
    manager: &Manager,
) -> Option<&'a Declared> {
    let is_later = |applied: Option<Timestamp>| {
        applied
            .zip(manager.time)
            .is_some_and(|(it, time)| it.as_second() > time.as_second())
    };
    if member.live().is_some_and(|current| std::ptr::eq(current, live)) || !is_later(subject.source.applied) {
        return member.declared.as_deref();
    }
    let records = subject
        .records
        .iter()
        .filter(|record| !is_later(record.deployed) && record.status != RevisionStatus::Failed);
    revisions::declared_in(records.max_by_key(|record| record.revision)?, &member.key)
}

/// Of a program's writes only those count that are drift, since most are a controller's daily work.
fn entry(
    subject: &Subject,
    member: &Member,
    live: &Object,
    manager: &Manager,
    time: Timestamp,
) -> Option<TimelineEntry> {
    let (key, ownership, is_by_hand) = (&member.key, Ownership::of(live), subject.source.is_hand_edit(manager));
    let is_it = |other: &Manager| std::ptr::eq(other, manager);
    let is_alarm = |path: &Path| {
        let mut alarms = subject
            .findings()
            .iter()
            .filter(|it| it.severity.is_alarm() && it.path.as_ref() == Some(path));
        alarms.any(|alarm| alarm.object.as_ref().is_some_and(|(other, _)| other == key))
    };
    let own = member
        .differences()
        .into_iter()
        .flat_map(|difference| match difference.kind {
            Kind::Added if is_by_hand => diff::credited(key, difference, &ownership, &is_it),
            Kind::Changed
                if ownership.owners(&difference.live_path).any(is_it) && (is_by_hand || is_alarm(&difference.path)) =>
            {
                vec![difference]
            }
            _ => Vec::new(),
        });
    let edits: Vec<_> = own.map(|difference| Edit::from(&difference)).collect();
    if !is_by_hand && edits.is_empty() {
        return None;
    }
    let mask = &subject.mask;
    let restart = Path::of("spec.template.metadata.annotations").field(RESTARTED_AT);
    let what = match &member.declared {
        _ if edits.is_empty() && restart.find(&live.body).is_some() && ownership.owners(&restart).any(is_it) => {
            line_of!("{} {}", key, phrases::RESTARTED)
        }
        _ if edits.is_empty() => line_of!("{} touched", key),
        Some(_) => Text::some_of(edits.iter().map(|edit| phrases::brief(mask, key, edit)), 2),
        None => {
            line_of!(
                "{} set",
                Text::some_of(edits.iter().map(|edit| phrases::field_name(mask, key, edit)), 2)
            )
        }
    };
    let details = edits.iter().map(|edit| phrases::full(mask, Some(key), edit));
    Some(TimelineEntry {
        managers: vec![Text::name(&manager.name)],
        details: phrases::first_lines(details, MOST_DETAILS),
        ..subject.entry(
            time,
            TimelineKind::Edit,
            Some(member),
            line_of!("{} by {}", what, Text::name(&manager.name)),
        )
    })
}
