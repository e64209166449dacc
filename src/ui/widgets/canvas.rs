//! One frame, as the panes draw it.

use std::ops::Range;

use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;

use super::{Filter, text};
use crate::ui::theme;

pub struct Canvas {
    pub buffer: Buffer,
    /// The rows that move as one when the pane scrolls.
    pub scrolling: Range<u16>,
    /// Where the user is typing.
    pub caret: Option<Position>,
    pub verbatim: Option<Verbatim>,
}

/// Text that the terminal wraps by itself, so that a mouse selection joins its rows up again.
#[derive(Clone, PartialEq, Eq)]
pub struct Verbatim {
    pub top: u16,
    pub text: String,
}

impl Canvas {
    pub fn new(area: Rect) -> Canvas {
        Canvas {
            buffer: Buffer::empty(area),
            scrolling: 0..0,
            caret: None,
            verbatim: None,
        }
    }

    /// Draws a line in the area's first row. One that is too long ends in an ellipsis.
    pub fn line(&mut self, area: Rect, line: &Line) {
        let area = area.intersection(self.buffer.area);
        if area.is_empty() {
            return;
        }
        let (mut x, mut last) = (area.x, area.x);
        for span in &line.spans {
            let style = line.style.patch(span.style);
            for (_, symbol, width) in text::symbols(&span.content) {
                if width > area.right() - x {
                    let at = if x < area.right() { x } else { last };
                    self.buffer[(at, area.y)].set_symbol("…").set_style(style);
                    return;
                }
                self.buffer[(x, area.y)] = Cell::EMPTY;
                self.buffer[(x, area.y)].set_symbol(symbol).set_style(style);
                (last, x) = (x, x + width);
            }
        }
    }

    pub fn lines<'a>(&mut self, area: Rect, lines: impl IntoIterator<Item = &'a Line<'a>>) {
        for (row, line) in area.rows().zip(lines) {
            self.line(row, line);
        }
    }

    /// Draws a line against the right edge, and returns what is left of the area.
    pub fn right(&mut self, area: Rect, line: &Line) -> Rect {
        let width = columns(text::line_width(line)).min(area.width);
        self.line(
            Rect {
                x: area.right() - width,
                width,
                ..area
            },
            line,
        );
        let gap = if width == 0 { 0 } else { 2 };
        Rect {
            width: (area.width - width).saturating_sub(gap),
            ..area
        }
    }

    /// Draws one line at each end of a row. The right one is left out where both do not fit.
    pub fn spread(&mut self, area: Rect, left: &Line, right: &Line) {
        if text::line_width(left) + 2 + text::line_width(right) <= area.width.into() {
            self.right(area, right);
        }
        self.line(area, left);
    }

    /// Marks what the filter matches in the text that is drawn there.
    pub fn mark(&mut self, area: Rect, filter: &Filter) {
        for row in area.intersection(self.buffer.area).rows() {
            let (mut text, mut cells) = (String::new(), Vec::new());
            let mut x = row.x;
            while x < row.right() {
                let symbol = self.buffer[(x, row.y)].symbol();
                cells.push((text.len(), x));
                text.push_str(symbol);
                x += columns(text::width(symbol)).max(1);
            }
            for found in filter.ranges(&text) {
                for &(_, x) in cells.iter().filter(|(at, _)| found.contains(at)) {
                    self.buffer[(x, row.y)].set_style(theme::MATCHED);
                }
            }
        }
    }

    /// Fills the area with a thin line, across or down.
    pub fn rule(&mut self, area: Rect, symbol: &str) {
        for position in area.intersection(self.buffer.area).positions() {
            self.buffer[position].set_symbol(symbol).set_style(theme::QUIET);
        }
    }
}

/// A count as a number of cells on the screen.
pub fn columns(count: usize) -> u16 {
    count.try_into().unwrap_or(u16::MAX)
}

/// The area's first rows, and the rest.
pub fn split_top(area: Rect, rows: u16) -> (Rect, Rect) {
    let rows = rows.min(area.height);
    (
        Rect { height: rows, ..area },
        Rect {
            y: area.y + rows,
            height: area.height - rows,
            ..area
        },
    )
}
