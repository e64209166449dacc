//! A release's revisions, newest first.

use jiff::Timestamp;

use super::{Block, Row, Tone, heading, prose, several};
use crate::model::Concern;
use crate::view::format::{age, long_object, utc_short};
use crate::view::{History, Overview, Revision, is_routine};

pub fn body<'a>(overview: &Overview, history: &'a History) -> Vec<Block<'a>> {
    let now = overview.now();
    let rows: Vec<_> = history.revisions.iter().map(|revision| row(revision, now)).collect();
    let table = if rows.is_empty() {
        let news = if history.gaps.is_empty() {
            "The cluster holds no revision of it."
        } else {
            "No revision of it could be read."
        };
        Block::Prose(news.to_owned())
    } else {
        Block::Table(&["REV", "STATUS", "WHEN (UTC)", "AGE", "CHART", "WHAT CHANGED"], rows)
    };
    overview
        .sources
        .iter()
        .map(|source| heading(source))
        .chain([table])
        .collect()
}

fn row(revision: &Revision, now: Timestamp) -> Row<'_> {
    let tone = match revision.status.concern() {
        Concern::Failed => Tone::Error,
        Concern::Unfinished => Tone::Warning,
        _ => Tone::Plain,
    };
    let unknown = || "?".to_owned();
    let cells = vec![
        revision.number.to_string(),
        revision.status.to_string(),
        revision.time.map_or_else(unknown, utc_short),
        revision.time.map_or_else(unknown, |time| age(time, now)),
        revision.chart.as_ref().map_or_else(unknown, ToString::to_string),
        format!(
            "{}{}",
            revision.summary,
            if revision.last_good { " (last good)" } else { "" }
        ),
    ];

    let changes = revision.changes.iter().filter(|change| **change != revision.summary);
    let mut facts: Vec<_> = several("Changed", changes.map(|change| &**change)).collect();
    if !is_routine(&revision.description) {
        let speaker = revision.description_heading();
        facts.push(prose(speaker, &*revision.description));
    }
    facts.extend(revision.reach.as_deref().map(|reach| prose("Reach", reach)));
    facts.extend(
        revision
            .objects
            .iter()
            .map(|(object, at)| prose("", format!("{}: {at}", long_object(object)))),
    );
    Row { tone, cells, facts }
}
