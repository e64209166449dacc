//! What people's tools wrote before kubedrift started, as far as managedFields tell: each tool's latest write.

use foldhash::HashSet;
use jiff::Timestamp;

use super::{MOST_DETAILS, Objects, Subject};
use crate::diff::{self, Kind, Ownership};
use crate::mask::Text;
use crate::model::some_of;
use crate::model::{Manager, Object, Path};
use crate::sources::Member;
use crate::state::context::Context;
use crate::state::edits::Edit;
use crate::state::journal::Happening;
use crate::state::present::phrases;
use crate::view::{Timeline, TimelineEntry, TimelineKind};

pub fn add(context: &Context, objects: &Objects, start: Timestamp, timeline: &mut Timeline) {
    let mut seen = HashSet::default();
    for entry in context.journal() {
        let actors = match &entry.happening {
            Happening::Edited(edits) => edits.iter().map(|edit| &edit.actor).collect(),
            Happening::Created(actor) => vec![actor],
            Happening::Gone => Vec::new(),
        };
        seen.extend(actors.into_iter().flatten().map(|actor| (&entry.key, &actor.manager, actor.time)));
    }
    let mut undated = Vec::new();
    for (subject, member) in objects.values() {
        let Some(live) = member.live() else { continue };
        let by_hand = live.managers.iter().filter(|it| it.subresource != "status" && subject.source.is_hand_edit(it));
        for manager in by_hand.filter(|manager| !seen.contains(&(&member.key, &manager.name, manager.time))) {
            match manager.time {
                Some(time) if time < start => {}
                Some(time) => timeline.entries.push(entry(subject, member, live, manager, time)),
                // The server gives no time to a write through the scale subresource.
                None => {
                    undated.push(format!("{}: {}", member.key, entry(subject, member, live, manager, start).summary));
                }
            }
        }
    }
    undated.sort();
    let note = format!("The cluster keeps no time for these hand edits: {}.", some_of(undated.clone(), 5));
    timeline.notes.extend((!undated.is_empty()).then(|| Text::name(&note)));
}

fn entry(subject: &Subject, member: &Member, live: &Object, manager: &Manager, time: Timestamp) -> TimelineEntry {
    let (mask, key, ownership) = (subject.mask(), &member.key, Ownership::of(live));
    let is_it = |other: &Manager| std::ptr::eq(other, manager);
    let own = member.differences().into_iter().flat_map(|difference| match difference.kind {
        Kind::Added => diff::credited(key, difference, &ownership, &is_it),
        Kind::Changed if ownership.owners(&difference.live_path).any(is_it) => vec![difference],
        _ => Vec::new(),
    });
    let edits: Vec<_> = own.map(|difference| Edit::from(&difference)).collect();
    let restart = Path::of("spec.template.metadata.annotations").field(phrases::RESTARTED_AT);
    let what = match &member.declared {
        _ if edits.is_empty() && restart.find(&live.body).is_some() && ownership.owners(&restart).any(is_it) => {
            format!("{key} restarted")
        }
        _ if edits.is_empty() => format!("{key} touched"),
        Some(_) => some_of(edits.iter().map(|edit| phrases::brief(mask, key, edit)), 2),
        None => {
            format!("{} set", some_of(edits.iter().map(|edit| phrases::field_name(mask, key, edit).to_string()), 2))
        }
    };
    let details = edits.iter().map(|edit| phrases::full(mask, Some(key), edit));
    TimelineEntry {
        managers: vec![Text::name(&manager.name)],
        details: phrases::first_lines(details, MOST_DETAILS).iter().map(|line| Text::name(line)).collect(),
        ..subject.entry(time, TimelineKind::Edit, Some(member), &format!("{what} by {}", manager.name))
    }
}
