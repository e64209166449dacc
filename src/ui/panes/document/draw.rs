//! Draws one row of a document.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::rows::{Content, HANG, MARGIN, Piece, Row, SIGN, Shape};
use crate::ui::data::Data;
use crate::ui::theme;
use crate::ui::widgets::{Canvas, Filter, columns, line_look, text};
use crate::view::{Change, Document, LineKind, Section, format};

pub struct Pen<'a> {
    pub document: &'a Document,
    pub shape: Shape,
    /// How many cells are scrolled out to the left.
    pub left: usize,
    pub search: &'a Filter,
    pub data: &'a Data,
}

impl Pen<'_> {
    pub fn row(&self, canvas: &mut Canvas, area: Rect, row: &Row) {
        let area = after(area, MARGIN);
        match (&row.content, row.section.map(|index| &self.document.sections[index])) {
            (Content::Remark(line), _) => canvas.line(area, line),
            (Content::Title { has_note }, Some(section)) => self.title(canvas, area, section, *has_note),
            (Content::Whole(piece), Some(section)) => {
                if self.shape.gutter > 0
                    && piece.bytes.start == 0
                    && let Some(manager) = section.lines[piece.line].manager.as_deref()
                {
                    canvas.line(
                        Rect {
                            width: columns(self.shape.gutter - 2),
                            ..area
                        },
                        &theme::quiet(manager).into(),
                    );
                }
                if self.shape.gutter > 0 {
                    canvas.rule(
                        Rect {
                            width: 1,
                            ..after(area, self.shape.gutter - 1)
                        },
                        "│",
                    );
                }
                let (line, half) = (self.piece(section, piece, false), self.shape.room(true) + SIGN);
                if self.shape.is_split && text::line_width(&line) < half {
                    canvas.rule(
                        Rect {
                            width: 1,
                            ..after(area, half)
                        },
                        "│",
                    );
                }
                canvas.spread(after(area, self.shape.gutter), &line, &self.author(section, piece));
            }
            (Content::Pair(old, new), Some(section)) => {
                let half = self.shape.room(true) + SIGN;
                canvas.rule(
                    Rect {
                        width: 1,
                        ..after(area, half)
                    },
                    "│",
                );
                for (piece, area) in [
                    (
                        old,
                        Rect {
                            width: columns(half),
                            ..area
                        },
                    ),
                    (new, after(area, half + 2)),
                ] {
                    if let Some(piece) = piece {
                        canvas.spread(area, &self.piece(section, piece, true), &self.author(section, piece));
                    }
                }
            }
            _ => {}
        }
    }

    pub fn title(&self, canvas: &mut Canvas, area: Rect, section: &Section, has_note: bool) {
        let style = match section.change {
            Change::Added => theme::GOOD.patch(theme::STRONG),
            Change::Removed => theme::BAD.patch(theme::STRONG),
            Change::Same if self.document.sides.is_some() => theme::QUIET,
            Change::Same | Change::Changed => theme::STRONG,
        };
        let title = self.shape.title(section);
        let matches: Vec<_> = self
            .search
            .ranges(&title)
            .map(|range| (range, theme::MATCHED))
            .collect();
        let mut left = text::spans(&title, 0..title.len(), style, &matches);
        if has_note && let Some(note) = &section.note {
            left.push(theme::quiet(format!("  {note}")));
        }
        let left = Line::from(left);
        let area = Rect {
            width: area.width.saturating_sub(1),
            ..area
        };
        let room = usize::from(area.width).saturating_sub(text::line_width(&left) + 2);
        // The fullest account of who changed it that fits.
        let shown = [(usize::MAX, true), (usize::MAX, false), (1, false)]
            .map(|(count, with_time)| self.actors(section, count, with_time));
        let right = shown
            .into_iter()
            .find(|line| text::line_width(line) <= room)
            .unwrap_or_default();
        canvas.spread(area, &left, &right);
    }

    fn actors(&self, section: &Section, count: usize, with_time: bool) -> Line<'static> {
        let mut line = Line::default();
        for (index, actor) in section.actors.iter().take(count).enumerate() {
            line.push_span(theme::quiet(if index > 0 { "; " } else { "" }));
            line.push_span(Span::styled(actor.manager.to_string(), theme::DOUBTFUL));
            if let Some(time) = actor.time {
                let clock = if with_time {
                    format!(" {}Z,", format::utc_short(time))
                } else {
                    String::new()
                };
                line.push_span(theme::quiet(format!("{clock} {} ago", self.data.age(time))));
            }
        }
        if section.actors.len() > count {
            line.push_span(theme::quiet(format!(" +{}", section.actors.len() - count)));
        }
        line
    }

    /// The tool that made the change which ends with this piece of a diff.
    fn author(&self, section: &Section, piece: &Piece) -> Line<'static> {
        let line = &section.lines[piece.line];
        if self.document.sides.is_none() || piece.bytes.end < line.text.len() {
            return Line::default();
        }
        line.manager
            .iter()
            .map(|name| theme::quiet(format!("{name} ")))
            .collect()
    }

    fn piece(&self, section: &Section, piece: &Piece, is_half: bool) -> Line<'static> {
        let line = &section.lines[piece.line];
        let (sign, style) = line_look(line.kind);
        let room = self.shape.room(is_half);
        let hang = if piece.bytes.start > 0 {
            text::hang(&line.text, room, HANG)
        } else {
            0
        };
        // A little more than fits, so that the canvas marks the cut.
        let start = piece.bytes.start + text::fit(&line.text[piece.bytes.clone()], self.left);
        let shown = start..start + text::fit(&line.text[start..piece.bytes.end], room + 3);

        let mut layers = Vec::new();
        if self.document.sides.is_none() && line.kind == LineKind::Context {
            layers.extend(key_end(&line.text).map(|end| (0..end, theme::ACCENT)));
        }
        layers.extend(line.emphasis.iter().map(|range| (range.clone(), theme::MARKED)));
        layers.extend(
            self.search
                .ranges(&line.text)
                .take_while(|range| range.start < shown.end)
                .map(|range| (range, theme::MATCHED)),
        );
        layers.retain(|(range, _)| range.end > shown.start && range.start < shown.end);
        let lead = Span::styled(format!("{sign} {:hang$}", ""), style);
        [lead]
            .into_iter()
            .chain(text::spans(&line.text, shown, style, &layers))
            .collect()
    }
}

/// Where the key of a line of YAML ends, if it seems to have one.
fn key_end(line: &str) -> Option<usize> {
    let key = line.trim_start_matches([' ', '-']);
    let word = key.split(' ').next()?;
    word.ends_with(':').then(|| line.len() - key.len() + word.len())
}

/// The area without its first cells.
pub fn after(area: Rect, cells: usize) -> Rect {
    let cells = columns(cells).min(area.width);
    Rect {
        x: area.x + cells,
        width: area.width - cells,
        ..area
    }
}
