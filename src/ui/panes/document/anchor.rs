//! A place that can be found again in a document that has changed, or is laid out anew.

use super::rows::{Content, Row};
use crate::mask::Text;
use crate::model::{ObjectKey, SourceId};
use crate::view::{Document, Field, Section};

pub enum Anchor {
    /// An object's field, or else its first change, where blame and reveal can act at once.
    Object(ObjectKey, Option<Field>),
    /// A template, and its line from 1.
    Template(Text, usize),
    /// A line of a section or, if `line` is `None`, the section's title.
    Line {
        source: SourceId,
        title: Text,
        line: Option<(usize, Text)>,
    },
}

impl Anchor {
    pub fn at(document: &Document, row: &Row) -> Option<Anchor> {
        let section = &document.sections[row.section?];
        let line = row
            .piece()
            .map(|piece| (piece.line, section.lines[piece.line].text.clone()));
        Some(Anchor::Line {
            source: section.source.clone(),
            title: section.title.clone(),
            line,
        })
    }

    pub fn find(&self, document: &Document, rows: &[Row]) -> Option<usize> {
        let index = document.sections.iter().position(|section| self.is_in(section))?;
        let title = rows
            .iter()
            .position(|row| row.section == Some(index) && matches!(row.content, Content::Title { .. }))?;
        let mut own = rows[title..].iter().take_while(|row| row.section == Some(index));
        let offset = match self {
            Anchor::Object(_, field) => {
                let lines = &document.sections[index].lines;
                let is_field = |row: &Row| {
                    let own = row.piece().and_then(|piece| lines[piece.line].field.as_ref());
                    let is_telling = document.sides.is_none() || row.is_change(document);
                    is_telling && field.as_ref().zip(own).is_some_and(|(field, own)| field.holds(own))
                };
                own.clone()
                    .position(is_field)
                    .or_else(|| own.position(|row| row.is_change(document)))
            }
            Anchor::Line {
                line: Some((old, text)),
                ..
            } => {
                let lines = &document.sections[index].lines;
                let nearest = (0..lines.len())
                    .filter(|&line| lines[line].text == *text)
                    .min_by_key(|line| line.abs_diff(*old));
                let line = nearest.unwrap_or((*old).min(lines.len().saturating_sub(1)));
                own.position(|row| row.pieces().any(|piece| piece.line == line))
            }
            Anchor::Template(_, line) => own.position(|row| row.pieces().any(|piece| piece.line + 1 == *line)),
            Anchor::Line { line: None, .. } => None,
        };
        Some(title + offset.unwrap_or(0))
    }

    fn is_in(&self, section: &Section) -> bool {
        match self {
            Anchor::Object(key, _) => section.object.as_ref().is_some_and(|object| object.key == *key),
            Anchor::Template(template, _) => section.title == *template,
            Anchor::Line { source, title, .. } => section.source == *source && section.title == *title,
        }
    }
}
