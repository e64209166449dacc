//! Decides which bytes of a document go on which row. It makes no text, so it is quick on the longest diff.

use std::ops::Range;

use ratatui::text::Line;

use crate::ui::data::source_name;
use crate::ui::theme;
use crate::ui::widgets::{Detail, columns, text};
use crate::view::{Document, LineKind, Section};

/// The width of the cursor's mark.
pub const MARGIN: usize = 1;
/// The width of the `-` or `+`, and a space.
pub const SIGN: usize = 2;
/// How much further in a wrapped line continues.
pub const HANG: usize = 2;
/// The room that a title leaves for a tool's name and its time.
const ACTOR_WIDTH: usize = 32;

/// All that the rows depend on, besides the document.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Shape {
    pub width: usize,
    /// The width of the managers' column, if there is one.
    pub gutter: usize,
    pub is_split: bool,
    pub wraps: bool,
    /// Whether titles name their source.
    pub names_sources: bool,
}

pub struct Row {
    /// The section that the row is in, or `None` above the first section.
    pub section: Option<usize>,
    pub content: Content,
}

pub enum Content {
    Blank,
    /// A gap, a note or a summary.
    Remark(Box<Line<'static>>),
    Title {
        has_note: bool,
    },
    Whole(Piece),
    Pair(Option<Piece>, Option<Piece>),
}

/// As much of a section's line as one row holds.
#[derive(Clone)]
pub struct Piece {
    pub line: usize,
    pub bytes: Range<usize>,
}

pub fn lay_out(document: &Document, shape: Shape) -> Vec<Row> {
    let mut rows = Vec::with_capacity(document.sections.iter().map(|section| section.lines.len() + 2).sum());
    let mut remarks = shape.remarks();
    if !shape.fits_summary(document) {
        remarks.paragraph(&document.summary, theme::PLAIN);
    }
    remarks.gaps(&document.gaps);
    rows.extend(remarks.rows.into_iter().map(|line| Row {
        section: None,
        content: Content::Remark(line.into()),
    }));
    let mut follows_lines = !rows.is_empty();
    for (index, section) in document.sections.iter().enumerate() {
        let needs_gap = follows_lines || index > 0 && !section.lines.is_empty();
        let mut push = |content| {
            rows.push(Row {
                section: Some(index),
                content,
            });
        };
        if needs_gap {
            push(Content::Blank);
        }
        shape.head(section, &mut push);
        shape.body(section, &mut push);
        follows_lines = !section.lines.is_empty();
    }
    rows
}

impl Row {
    /// The line that the row stands for: the newer one of a pair.
    pub fn piece(&self) -> Option<&Piece> {
        self.pieces().last()
    }

    pub fn is_change(&self, document: &Document) -> bool {
        self.section
            .zip(self.piece())
            .is_some_and(|(section, piece)| document.sections[section].lines[piece.line].is_change())
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        let (first, second) = match &self.content {
            Content::Whole(piece) => (Some(piece), None),
            Content::Pair(left, right) => (left.as_ref(), right.as_ref()),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }
}

impl Shape {
    /// The cells for a line's text, across the row or in one half of it.
    pub fn room(self, is_half: bool) -> usize {
        let whole = self.width.saturating_sub(MARGIN + self.gutter + 1);
        if is_half { whole.saturating_sub(2) / 2 } else { whole }.saturating_sub(SIGN)
    }

    /// Where the second half of a split row starts.
    pub fn right_half(self) -> usize {
        MARGIN + SIGN + self.room(true) + 2
    }

    /// Whether the summary has room after the names of the sides. If not, it heads the rows.
    pub fn fits_summary(self, document: &Document) -> bool {
        let sides = document.sides.as_ref().map_or(0, |(from, to)| {
            let least = if self.is_split { self.right_half() } else { 0 };
            (text::width(from) + 5).max(least) + text::width(to) + 4
        });
        !document.sections.is_empty() && sides + text::width(&document.summary) < self.width
    }

    pub fn title(self, section: &Section) -> String {
        if self.names_sources {
            format!("{} › {}", source_name(&section.source), section.title)
        } else {
            section.title.to_string()
        }
    }

    fn remarks(self) -> Detail {
        Detail::new(columns(self.room(false)), usize::MAX)
    }

    fn head(self, section: &Section, push: &mut impl FnMut(Content)) {
        let Some(note) = &section.note else {
            return push(Content::Title { has_note: false });
        };
        let reserved = if section.actors.is_empty() { 0 } else { ACTOR_WIDTH };
        let has_note = text::width(&self.title(section)) + 2 + text::width(note) + reserved <= self.room(false);
        push(Content::Title { has_note });
        if !has_note {
            let mut remarks = self.remarks();
            remarks.paragraph(&format!("  {note}"), theme::QUIET);
            remarks
                .rows
                .into_iter()
                .for_each(|line| push(Content::Remark(line.into())));
        }
    }

    fn body(self, section: &Section, push: &mut impl FnMut(Content)) {
        let lines = &section.lines;
        let run = |start: usize, kind| start + lines[start..].iter().take_while(|line| line.kind == kind).count();
        let mut next = 0;
        while next < lines.len() {
            let start = next;
            next += 1;
            match lines[start].kind {
                LineKind::Context | LineKind::Hidden if self.is_split => {
                    self.pieces(section, start, true)
                        .for_each(|piece| push(Content::Pair(Some(piece.clone()), Some(piece))));
                }
                LineKind::Removed | LineKind::Added if self.is_split => {
                    let middle = run(start, LineKind::Removed);
                    next = run(middle, LineKind::Added);
                    for (old, new) in zip_all(start..middle, middle..next) {
                        let side =
                            |line: Option<usize>| line.into_iter().flat_map(|line| self.pieces(section, line, true));
                        zip_all(side(old), side(new)).for_each(|(left, right)| push(Content::Pair(left, right)));
                    }
                }
                _ => self
                    .pieces(section, start, false)
                    .for_each(|piece| push(Content::Whole(piece))),
            }
        }
    }

    fn pieces(self, section: &Section, line: usize, is_half: bool) -> impl Iterator<Item = Piece> {
        let text = &section.lines[line].text;
        let room = if self.wraps { self.room(is_half) } else { usize::MAX };
        text::wrap(text, room, text::hang(text, room, HANG)).map(move |bytes| Piece { line, bytes })
    }
}

/// Pairs items up until both sides have run out.
fn zip_all<T>(
    mut left: impl Iterator<Item = T>,
    mut right: impl Iterator<Item = T>,
) -> impl Iterator<Item = (Option<T>, Option<T>)> {
    std::iter::from_fn(move || Some((left.next(), right.next())).filter(|pair| pair.0.is_some() || pair.1.is_some()))
}
