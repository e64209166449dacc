//! A diff, object by object.

use jiff::Timestamp;

use super::{Block, Tone, Verdict, heading, listed, source_name};
use crate::report::worth_showing;
use crate::view::format::{utc, utc_with_age};
use crate::view::{Change, Document, Overview, Section};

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

/// Two clusters, release by release. They have no one moment to count ages from.
pub fn comparison(document: &Document) -> Vec<Block<'_>> {
    let mut blocks = Vec::from_iter(sides(document));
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
