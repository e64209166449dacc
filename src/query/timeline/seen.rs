//! The changes seen while watching. Those to a field that two managers keep overwriting become one fight.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{MOST_DETAILS, Objects, Subject};
use crate::diff::edits::Edit;
use crate::mask::{Text, line_of};
use crate::model::SourceId;
use crate::present::phrases;
use crate::query::context::Context;
use crate::sources::Member;
use crate::sources::profile;
use crate::state::journal::{Entry, Happening};
use crate::view::{Timeline, TimelineEntry, TimelineKind};

/// A field that has changed hands this often between the same two is fought over. Once is an edit that was undone.
const TURNS_OF_A_FIGHT: usize = 2;

/// Each write to one field, oldest first.
type Writes<'a> = Vec<(Timestamp, &'a Edit)>;

pub fn add(context: &Context, objects: &Objects, timeline: &mut Timeline) {
    let mut by_object = BTreeMap::<_, Vec<_>>::new();
    for entry in context.journal() {
        by_object.entry(&entry.key).or_default().push(entry);
    }
    for (key, entries) in by_object {
        let Some((subject, member)) = objects.get(key) else {
            continue;
        };
        let fights = fights(&entries);
        timeline.entries.extend(
            entries
                .iter()
                .filter_map(|entry| change(subject, member, entry, &fights)),
        );
        timeline
            .entries
            .extend(fights.values().filter_map(|writes| fight(subject, member, writes)));
    }
}

pub fn add_departures(context: &Context, only: Option<&SourceId>, timeline: &mut Timeline) {
    for (time, id) in context
        .journal
        .departures()
        .filter(|(_, id)| only.is_none_or(|only| only == id))
    {
        let summary = if id.kind.profile().history == profile::History::Records {
            "uninstalled, or its records deleted"
        } else {
            "gone"
        };
        timeline
            .entries
            .push(super::entry(id, *time, TimelineKind::Change, summary.into()));
    }
}

/// Returns the writes to each field that two managers fight over, by the field's path.
fn fights<'a>(entries: &[&'a Entry]) -> BTreeMap<String, Writes<'a>> {
    let mut fields = BTreeMap::<_, Writes>::new();
    for entry in entries {
        let Happening::Edited(edits) = &entry.happening else {
            continue;
        };
        for edit in edits {
            fields
                .entry(edit.path.to_string())
                .or_default()
                .push((entry.time, edit));
        }
    }
    fields.retain(|_, writes| rivals(writes).is_some());
    fields
}

/// The two managers between which the field has changed hands most often, if that is often enough.
fn rivals<'a>(writes: &Writes<'a>) -> Option<[&'a str; 2]> {
    let managers: Vec<_> = writes.iter().map(|(_, edit)| writer(edit)).collect();
    let mut turns = BTreeMap::<_, usize>::new();
    for pair in managers.windows(2).filter(|pair| pair[0] != pair[1]) {
        *turns.entry([pair[0].min(pair[1]), pair[0].max(pair[1])]).or_default() += 1;
    }
    turns
        .into_iter()
        .filter(|(pair, turns)| *turns >= TURNS_OF_A_FIGHT && is_put_back(writes, *pair))
        .max_by_key(|(_, turns)| *turns)
        .map(|(pair, _)| pair)
}

/// Whether either gave the field a value that it had before. One person who tries new values with two commands does not.
fn is_put_back(writes: &Writes, rivals: [&str; 2]) -> bool {
    writes.iter().enumerate().any(|(position, (_, edit))| {
        rivals.contains(&writer(edit))
            && writes[..position]
                .iter()
                .any(|(_, earlier)| earlier.before == edit.after)
    })
}

/// Names the manager that made the edit. A removal leaves no trace of who made it.
fn writer(edit: &Edit) -> &str {
    edit.actor.as_ref().map_or("an unknown tool", |actor| &actor.manager)
}

fn fight(subject: &Subject, member: &Member, writes: &Writes) -> Option<TimelineEntry> {
    let (mask, key, [one, other], (time, latest)) = (&subject.mask, &member.key, rivals(writes)?, writes.last()?);
    let [one, other] = [one, other].map(Text::name);
    let summary = line_of!(
        "{} and {} keep overwriting {}",
        one,
        other,
        phrases::field_name(mask, key, latest)
    );
    let lines = writes.iter().rev().map(|(time, edit)| {
        let (manager, time) = (Text::name(writer(edit)), time.to_zoned(TimeZone::UTC).time());
        let time = time.with().subsec_nanosecond(0).build().unwrap_or(time);
        line_of!("{}Z {}: {}", time, manager, phrases::outcome(mask, Some(key), edit))
    });
    let head = line_of!(
        "{}, written {} times:",
        mask.text(&latest.path.to_string()),
        writes.len()
    );
    let details = std::iter::once(head).chain(phrases::first_lines(lines, MOST_DETAILS));
    Some(TimelineEntry {
        managers: vec![one, other],
        details: details.collect(),
        ..subject.entry(*time, TimelineKind::Fight, Some(member), summary)
    })
}

fn change(
    subject: &Subject,
    member: &Member,
    entry: &Entry,
    fights: &BTreeMap<String, Writes>,
) -> Option<TimelineEntry> {
    let (mut edits, mut managers) = (Vec::new(), BTreeSet::new());
    let what = match &entry.happening {
        Happening::Gone
            if member
                .live()
                .is_some_and(|live| live.body.at("metadata.uid").text() == entry.uid) =>
        {
            return None;
        }
        Happening::Gone => line_of!("{} deleted", member.key),
        Happening::Created(actor) => {
            managers.extend(actor.iter().map(|actor| actor.manager.as_str()));
            line_of!("{} created", member.key)
        }
        Happening::Edited(all) => {
            edits.extend(all.iter().filter(|edit| !fights.contains_key(&edit.path.to_string())));
            managers.extend(
                edits
                    .iter()
                    .filter_map(|edit| edit.actor.as_ref())
                    .map(|actor| actor.manager.as_str()),
            );
            match Text::some_of(
                edits
                    .iter()
                    .map(|edit| phrases::brief(&subject.mask, &member.key, edit)),
                2,
            ) {
                nothing if nothing.is_empty() => return None,
                deed if &*deed == phrases::RESTARTED => line_of!("{} {}", member.key, deed),
                deeds => deeds,
            }
        }
    };
    // The revision's own entry tells what Helm did.
    let is_helms = |name: &&str| {
        member.live().is_some_and(|live| {
            live.managers
                .iter()
                .any(|it| it.name == *name && subject.source.is_applier(it))
        })
    };
    if subject.source.release.is_some() && !managers.is_empty() && managers.iter().all(is_helms) {
        return None;
    }
    let by = if managers.is_empty() {
        Text::default()
    } else {
        line_of!(
            " by {}",
            Text::joined(managers.iter().map(|name| Text::name(name)), " and ")
        )
    };
    let details = edits
        .iter()
        .map(|edit| phrases::full(&subject.mask, Some(&member.key), edit));
    Some(TimelineEntry {
        managers: managers.into_iter().map(Text::name).collect(),
        details: phrases::first_lines(details, MOST_DETAILS),
        ..subject.entry(
            entry.time,
            TimelineKind::Change,
            Some(member),
            line_of!("{}{}", what, by),
        )
    })
}
