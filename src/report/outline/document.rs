//! A diff, object by object.

use jiff::Timestamp;

use super::{Block, Row, Tone, Verdict, heading, listed, source_name};
use crate::report::worth_showing;
use crate::view::format::{utc, utc_with_age};
use crate::view::{Change, Comparison, ComparisonRow, Document, Overview, Section};

pub fn diff<'a>(overview: &Overview, document: &'a Document) -> Vec<Block<'a>> {
    let now = overview.now();
    let sections = worth_showing(document).map(|section| block(section, |time| utc_with_age(time, now)));
    overview
        .sources
        .iter()
        .map(|source| heading(source))
        .chain(sides(document))
        .chain(sections)
        .collect()
}

/// Outlines two clusters, release by release. They have no one moment to count ages from.
pub fn comparison(comparison: &Comparison) -> Vec<Block<'_>> {
    let document = &comparison.document;
    let mut blocks = Vec::from_iter(releases(comparison));
    if worth_showing(document).next().is_some() {
        blocks.extend(sides(document));
    }
    let mut current = None;
    for section in worth_showing(document) {
        if current.replace(&section.source) != Some(&section.source) {
            blocks.push(Block::Heading(
                source_name(&section.source),
                section.source.kind.name().to_owned(),
            ));
        }
        blocks.push(block(section, utc));
    }
    blocks
}

fn releases(comparison: &Comparison) -> Option<Block<'_>> {
    let (left, right) = comparison.document.sides.as_ref()?;
    let row = |release: &ComparisonRow| {
        let [left, right] = release.charts.each_ref().map(|chart| chart.as_deref().unwrap_or("-"));
        let name = source_name(&release.source);
        let cells = [&name, release.source.kind.name(), left, right, &release.difference];
        Row {
            tone: if release.differs { Tone::Warning } else { Tone::Plain },
            cells: cells.map(String::from).into(),
            facts: Vec::new(),
        }
    };
    let header = ["RELEASE", "KIND", left, right, "DIFFERENCE"].map(String::from);
    let rows: Vec<_> = comparison.releases.iter().map(row).collect();
    (!rows.is_empty()).then(|| Block::Grid(header.into(), rows))
}

pub fn verdict(document: &Document) -> Verdict {
    let (tone, word) = if document.differs {
        (Tone::Warning, "different")
    } else if document.sections.iter().any(|section| section.change != Change::Same) {
        (Tone::Info, "explained")
    } else if document.sections.iter().any(|section| section.note.is_some()) {
        (Tone::Info, "no difference in what could be read")
    } else {
        (Tone::Good, "same")
    };
    Verdict {
        tone,
        word,
        detail: document.summary.to_string(),
    }
}

fn sides(document: &Document) -> Option<Block<'_>> {
    document.sides.as_ref().map(|(from, to)| Block::Sides(from, to))
}

fn block(section: &Section, write_time: impl Fn(Timestamp) -> String) -> Block<'_> {
    let change = match section.change {
        Change::Added => Some("added".to_owned()),
        Change::Removed => Some("removed".to_owned()),
        Change::Same | Change::Changed => None,
    };
    let actors = section
        .actors
        .iter()
        .map(|actor| listed([Some(format!("by {}", actor.manager)), actor.time.map(&write_time)]));
    let about: Vec<_> = section
        .note
        .as_ref()
        .map(ToString::to_string)
        .or(change)
        .into_iter()
        .chain(actors)
        .collect();
    Block::Section(&section.title, about.join("; "), &section.lines)
}
