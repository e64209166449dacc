//! Helm's revisions, Argo CD's syncs, and what the other sources keep of their latest apply.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::Subject;
use crate::mask::{Text, line_of};
use crate::model::RevisionStatus;
use crate::query::context::Context;
use crate::query::history::{self, MOST_COMPARED, Reading};
use crate::sources::helm;
use crate::sources::helm::record::Depth;
use crate::sources::profile;
use crate::view::{self, Timeline, TimelineEntry, TimelineKind};

/// One Helm revision, by the position of its source.
pub struct Found<'c> {
    subject: usize,
    revision: helm::Revision<'c>,
    /// What is read of the revision, or `None` if its record is not fetched.
    reading: Option<Reading<'c>>,
}

/// Fetches the records of the revisions since `start`: all of them, or the newest and those that a check has read anyway.
pub fn read<'c>(context: &'c Context, subjects: &mut [Subject<'c>], start: Timestamp, all: bool) -> Vec<Found<'c>> {
    let releases: Vec<_> = subjects
        .iter()
        .map(|it| {
            it.source
                .release
                .as_ref()
                .map(|it| it.revisions.clone())
                .unwrap_or_default()
        })
        .collect();
    let mut recent = Vec::new();
    for (subject, revisions) in releases.iter().enumerate() {
        // Whatever came before a revision that is too old is too old as well.
        let known = subjects[subject].source.release.iter().flat_map(helm::Release::records);
        let too_old = known
            .filter(|record| record.deployed.is_some_and(|it| it < start))
            .map(|it| it.revision)
            .max();
        let later = revisions
            .iter()
            .enumerate()
            .filter(|(_, revision)| Some(revision.number) > too_old);
        let times = later.map(|(position, revision)| (position, revision.made()));
        recent.extend(
            times
                .filter(|(_, made)| made.is_none_or(|it| it >= start))
                .map(|(position, made)| (made, position, subject)),
        );
    }
    recent.sort_by_key(|&(made, position, subject)| (Reverse((made, position)), subject));
    let mut records = vec![Vec::new(); subjects.len()];
    let found = |(rank, (_, position, subject)): (usize, (_, usize, usize))| {
        let revisions = &releases[subject];
        let revision = revisions[position];
        let depth = if all || rank < MOST_COMPARED {
            Some(Depth::Manifest)
        } else {
            (revision.status != RevisionStatus::Superseded).then_some(Depth::Summary)
        };
        let reading = depth.map(|depth| Reading::of(context, revisions, position, depth));
        records[subject].extend(reading.iter().flat_map(Reading::records));
        Found {
            subject,
            revision,
            reading,
        }
    };
    let found = recent.into_iter().enumerate().map(found).collect();
    subjects
        .iter_mut()
        .zip(records)
        .for_each(|(subject, records)| subject.tell_of(records));
    found
}

pub fn add(subjects: &[Subject], found: Vec<Found>, timeline: &mut Timeline) {
    if found.iter().any(|found| found.reading.is_none()) {
        let note = line_of!(
            "Only the {} newest revisions were compared in full. Name a release to see all of its own.",
            MOST_COMPARED
        );
        timeline.notes.push(note);
    }
    for Found {
        subject,
        revision,
        reading,
    } in found
    {
        let subject = &subjects[subject];
        let Some(reading) = reading else {
            let summary = line_of!("rev {}: contents not compared", revision.number);
            let entry = revision
                .made()
                .map(|time| subject.entry(time, TimelineKind::Revision, None, summary));
            let previous = subject
                .source
                .release
                .as_ref()
                .and_then(|it| it.revisions.previous(revision.number));
            let (revision, previous) = (Some(revision.number), previous.map(|previous| previous.number));
            timeline.entries.extend(entry.map(|entry| TimelineEntry {
                revision,
                previous,
                ..entry
            }));
            continue;
        };
        timeline.gaps.extend(reading.gaps(&subject.source.id));
        let row = reading.row(&subject.source.id, &subject.mask);
        let kind = if revision.status == RevisionStatus::Failed {
            TimelineKind::FailedRevision
        } else {
            TimelineKind::Revision
        };
        timeline.entries.extend(entry(subject, kind, row));
    }
    for subject in subjects {
        add_other_tools(subject, timeline);
    }
}

fn add_other_tools(subject: &Subject, timeline: &mut Timeline) {
    let source = &subject.source;
    match (source.profile().history, source.definition(), source.applied) {
        (profile::History::Syncs, Some(application), _) => {
            let syncs = history::syncs(subject.context, &source.id, application).unwrap_or_default();
            timeline.entries.extend(
                syncs
                    .into_iter()
                    .filter_map(|sync| entry(subject, TimelineKind::Sync, sync)),
            );
        }
        (profile::History::LastApply, _, Some(time)) => {
            timeline
                .entries
                .push(subject.entry(time, TimelineKind::Sync, None, "last applied".into()));
        }
        _ => {}
    }
    // An uninstall that keeps the history.
    let newest = source
        .release
        .as_ref()
        .and_then(|release| release.newest_record.clone().present());
    let uninstalled = newest
        .filter(|record| record.status == RevisionStatus::Uninstalled)
        .and_then(|record| record.deleted);
    timeline
        .entries
        .extend(uninstalled.map(|time| subject.entry(time, TimelineKind::Change, None, "uninstalled".into())));
    // A failure that left no revision.
    if let Some((failure, time)) = source
        .failure
        .as_ref()
        .filter(|it| it.revision.is_none())
        .and_then(|it| Some((it, it.time?)))
    {
        let details: Vec<_> = failure.said.iter().map(|(_, said)| subject.mask.text(said)).collect();
        let summary = line_of!(
            "failed: {}",
            details.first().map_or("no reason is given".into(), Text::first_line)
        );
        let entry = subject.entry(time, TimelineKind::FailedRevision, None, summary);
        timeline.entries.push(TimelineEntry { details, ..entry });
    }
}

fn entry(subject: &Subject, kind: TimelineKind, row: view::Revision) -> Option<TimelineEntry> {
    let noun = if kind == TimelineKind::Sync { "sync" } else { "rev" };
    let status = if row.status.has_succeeded() || row.status == RevisionStatus::Uninstalled {
        Text::default()
    } else {
        line_of!(" {}", row.status)
    };
    let entry = subject.entry(
        row.time?,
        kind,
        None,
        line_of!("{} {}{}: {}", noun, row.number, status, row.summary),
    );
    let description = Some(row.description).filter(|said| !view::is_routine(said));
    Some(TimelineEntry {
        revision: Some(row.number),
        previous: row.previous,
        details: description.into_iter().chain(row.changes).collect(),
        ..entry
    })
}
