//! What happened, newest first, under a chart of how much happened when.

use jiff::Timestamp;

use super::{Block, Row, Tone, prose, several, source_name, with_context};
use crate::view::format::{age, count, utc_short};
use crate::view::{Overview, Timeline, TimelineEntry, TimelineKind};

const CHART_COLUMNS: usize = 40;

pub fn body<'a>(overview: &Overview, timeline: &'a Timeline) -> Vec<Block<'a>> {
    let now = overview.now();
    let Some(oldest) = timeline.entries.last() else {
        return vec![Block::Prose("Nothing is on record for this time.".to_owned())];
    };
    let rows = timeline.entries.iter().map(|entry| row(entry, now)).collect();
    vec![
        chart(timeline, oldest.time, now),
        Block::Table(&["WHEN (UTC)", "AGE", "KIND", "RELEASE", "WHAT"], rows),
    ]
}

fn chart(timeline: &Timeline, oldest: Timestamp, now: Timestamp) -> Block<'static> {
    let seconds_to = |time: Timestamp| usize::try_from(time.duration_since(oldest).as_secs()).unwrap_or_default();
    let mut counts = vec![0; CHART_COLUMNS];
    for entry in &timeline.entries {
        counts[(seconds_to(entry.time) * CHART_COLUMNS / seconds_to(now).max(1)).min(CHART_COLUMNS - 1)] += 1;
    }
    Block::Chart(
        counts,
        format!(
            "{} in the last {}",
            count(timeline.entries.len(), "event"),
            age(oldest, now)
        ),
    )
}

fn row(entry: &TimelineEntry, now: Timestamp) -> Row<'_> {
    let tone = match entry.kind {
        TimelineKind::Revision | TimelineKind::Sync | TimelineKind::Change => Tone::Plain,
        TimelineKind::Edit | TimelineKind::Warning => Tone::Warning,
        TimelineKind::FailedRevision | TimelineKind::Fight => Tone::Error,
    };
    let (when, source) = (
        utc_short(entry.time),
        with_context(entry.context.as_ref(), &source_name(&entry.source)),
    );
    let cells = vec![
        when,
        age(entry.time, now),
        entry.kind.name().to_owned(),
        source,
        entry.summary.to_string(),
    ];
    let mut facts = Vec::new();
    let managers: Vec<_> = entry.managers.iter().map(|manager| &**manager).collect();
    if managers.iter().any(|manager| !entry.summary.contains(manager)) {
        facts.push(prose("By", managers.join(" and ")));
    }
    let details = entry
        .details
        .iter()
        .filter(|detail| !entry.summary.contains(&***detail));
    facts.extend(several("Details", details.map(|detail| &**detail)));
    Row { tone, cells, facts }
}
