//! One list of all that happened to a source, or to all of them. Each file beside this one adds one kind of entry.

mod applies;
mod hand_edits;
mod scalings;
mod seen;
mod undone;
mod warnings;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};
pub use warnings::events;

use super::{Result, arrived};
use crate::mask::{Mask, Text, line_of};
use crate::model::{Finding, ObjectKey, SourceId};
use crate::present;
use crate::query::context::Context;
use crate::sources::helm::record::Record;
use crate::sources::{Member, Source};
use crate::view::{ObjectName, Timeline, TimelineEntry, TimelineKind};

/// The most changes that an entry lists. The diff has the rest.
const MOST_DETAILS: usize = 12;

pub fn answer(context: &Context, only: Option<&SourceId>, since: Option<SignedDuration>) -> Result<Timeline> {
    let ids = only.map_or_else(
        || context.views(None).into_iter().map(|view| &view.id).collect(),
        |id| vec![id],
    );
    let start = since
        .and_then(|since| context.cluster.now().checked_sub(since).ok())
        .unwrap_or(Timestamp::MIN);
    let sources: Vec<_> = ids.into_iter().map(|id| context.source(id)).collect();
    let subject = |source| Subject {
        context,
        source,
        records: Vec::new(),
        mask: context.mask(source, []),
        findings: OnceCell::new(),
    };
    let mut subjects: Vec<_> = sources.iter().map(subject).collect();
    let revisions = applies::read(context, &mut subjects, start, only.is_some());
    let mut objects = Objects::default();
    for subject in &subjects {
        objects.extend(
            subject
                .source
                .all_members()
                .map(|member| (&member.key, (subject, member))),
        );
    }
    let mut timeline = Timeline::default();
    warnings::add(context, &objects, start, &mut timeline)?;
    arrived(context)?;

    applies::add(&subjects, revisions, &mut timeline);
    scalings::add(context, &objects, &mut timeline);
    if let [subject] = &subjects[..] {
        undone::add(context, subject, &mut timeline);
    }
    seen::add(context, &objects, &mut timeline);
    seen::add_departures(context, only, &mut timeline);
    hand_edits::add(context, &objects, start, &mut timeline);
    arrived(context)?;
    timeline.entries.retain(|entry| entry.time >= start);
    // What is known only to the second comes after the revision that it follows from.
    timeline.entries.sort_by(|a, b| order(a).cmp(&order(b)));
    timeline.notes.sort();
    timeline.gaps.extend(
        subjects
            .iter()
            .flat_map(|subject| &subject.source.gaps)
            .map(present::gap),
    );
    timeline.gaps.sort_by(|a, b| a.what.cmp(&b.what).then(b.cmp(a)));
    timeline.gaps.dedup_by(|a, b| a.what == b.what);
    Ok(timeline)
}

/// A source on the timeline.
struct Subject<'c> {
    context: &'c Context<'c>,
    source: &'c Source<'c>,
    /// The older records that entries tell of.
    records: Vec<&'c Record>,
    mask: Mask<'c>,
    findings: OnceCell<Arc<[Finding]>>,
}

/// Each declared object, with its source.
type Objects<'a, 'c> = HashMap<&'a ObjectKey, (&'a Subject<'c>, &'a Member<'c>)>;

impl<'c> Subject<'c> {
    /// Adds older records, whose secrets are then hidden too.
    fn tell_of(&mut self, records: Vec<&'c Record>) {
        self.mask = self.context.mask(self.source, records.clone());
        self.records = records;
    }

    /// Returns the source's findings. They are worked out on first use, since most sources of a large cluster never
    /// need them.
    fn findings(&self) -> &[Finding] {
        self.findings.get_or_init(|| self.context.findings(self.source))
    }

    fn entry(&self, time: Timestamp, kind: TimelineKind, member: Option<&Member>, summary: Text) -> TimelineEntry {
        let object = member.map(|member| ObjectName::new(&member.key, &member.api_version));
        let unnamed = member
            .map(|member| &member.key)
            .filter(|key| !summary.contains(&key.to_string()));
        let summary = match unnamed {
            Some(key) => line_of!("{}: {}", key, summary),
            None => summary,
        };
        TimelineEntry {
            object,
            ..entry(&self.source.id, time, kind, summary)
        }
    }
}

fn namespaces<'a>(objects: &Objects<'a, '_>) -> BTreeSet<&'a str> {
    objects
        .keys()
        .map(|key| &*key.namespace)
        .filter(|namespace| !namespace.is_empty())
        .collect()
}

fn entry(source: &SourceId, time: Timestamp, kind: TimelineKind, summary: Text) -> TimelineEntry {
    TimelineEntry {
        time,
        kind,
        context: None,
        source: source.clone(),
        object: None,
        revision: None,
        previous: None,
        summary,
        managers: Vec::new(),
        details: Vec::new(),
    }
}

fn order(entry: &TimelineEntry) -> impl Ord {
    let when = (
        entry.time.as_second(),
        entry.revision.is_none(),
        entry.time,
        entry.revision,
    );
    (Reverse(when), &entry.source, &entry.summary)
}
