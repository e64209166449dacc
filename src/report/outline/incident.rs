//! The note for a release that is down: what is down and since when, what happened lately, then the cause and the fix.

use super::{Block, check, heading};
use crate::view::format::{utc_short, utc_with_age};
use crate::view::{Finding, Impact, Overview, Source, Timeline};

/// The most timeline entries that an incident shows. `kubedrift timeline` has the rest.
const MOST_ENTRIES: usize = 10;

pub fn body<'a>(overview: &'a Overview, timeline: &Timeline) -> Vec<Block<'a>> {
    let now = overview.now();
    let mut blocks = Vec::new();
    for source in overview.sources.iter().map(AsRef::<Source>::as_ref) {
        let down = source
            .alarms()
            .filter(|finding| finding.impact != Impact::None)
            .map(|finding| {
                let since = finding
                    .time
                    .map(|time| format!(" Since {}.", utc_with_age(time, now)))
                    .unwrap_or_default();
                format!("{}{since}", finding.message)
            });
        blocks.extend([heading(source), Block::List("What is down", down.collect())]);

        let recent = timeline.entries.iter().take(MOST_ENTRIES);
        let recent = recent.map(|entry| format!("{} UTC: {}", utc_short(entry.time), entry.summary));
        let unread = timeline.notes.iter().map(ToString::to_string);
        blocks.push(Block::List("Timeline, newest first", recent.chain(unread).collect()));

        let chains = source.findings.chunk_by(|_, next| next.depth > 0);
        let (own, others): (Vec<_>, Vec<_>) = chains.partition(|chain| Impact::of(chain) != Impact::None);
        blocks.push(Block::Subheading("Cause and fix"));
        blocks.extend(check::entries(source, alarms(own), now));
        let others = alarms(others).map(|finding| format!("{} ({})", finding.message, finding.rule.name()));
        blocks.push(Block::List(
            "Other findings, which `kubedrift check` has in full",
            others.collect(),
        ));
    }
    blocks.retain(|block| !matches!(block, Block::List(_, items) if items.is_empty()));
    blocks
}

fn alarms(chains: Vec<&[Finding]>) -> impl Iterator<Item = &Finding> {
    chains
        .into_iter()
        .flatten()
        .filter(|finding| finding.severity.is_alarm())
}
