//! Rows of cells under headings, fitted to the width that there is.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Canvas, columns, text};
use crate::ui::theme;

const GAP: usize = 2;
/// The cursor's mark takes the first cell.
const MARGIN: usize = 1;
/// How much of the main column is worth more than any optional one.
const MAIN_WIDTH: usize = 40;
/// No column is squeezed below this.
const LEAST_WIDTH: usize = 12;
/// An optional column is left out rather than squeezed below this.
const LEAST_OPTIONAL_WIDTH: usize = 18;

/// A table's columns only ever grow, so that they hold still while the rows scroll.
pub struct Table {
    columns: Vec<Column>,
}

#[derive(Clone, Copy)]
pub struct Column {
    heading: &'static str,
    role: Role,
    fit: Fit,
    /// The widest cell so far.
    widest: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Needed,
    /// The column takes the width that is left.
    Main,
    /// The column is left out if the main one would be cut short. The highest rank goes first.
    Optional(u8),
}

/// How a cell is put in its column.
#[derive(Clone, Copy)]
enum Fit {
    Plain,
    Numeric,
    Qualified,
    Tailed,
}

impl Column {
    pub const fn new(heading: &'static str) -> Column {
        Column {
            heading,
            role: Role::Needed,
            fit: Fit::Plain,
            widest: 0,
        }
    }

    pub const fn main(self) -> Column {
        Column {
            role: Role::Main,
            ..self
        }
    }

    pub const fn optional(self, rank: u8) -> Column {
        Column {
            role: Role::Optional(rank),
            ..self
        }
    }

    /// Sets the column up for cells such as `namespace/name`, of which the part after the slash says more.
    pub const fn qualified(self) -> Column {
        Column {
            fit: Fit::Qualified,
            ..self
        }
    }

    /// Sets the column up for cells whose last span must be seen, however much of the rest is cut.
    pub const fn with_tail(self) -> Column {
        Column {
            fit: Fit::Tailed,
            ..self
        }
    }

    pub const fn numeric(self) -> Column {
        Column {
            fit: Fit::Numeric,
            ..self
        }
    }
}

impl Table {
    pub fn new(columns: &[Column]) -> Table {
        Table {
            columns: columns.to_vec(),
        }
    }

    pub fn measure(&mut self, cells: &[Line]) {
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            column.widest = column.widest.max(text::line_width(cell));
        }
    }

    /// Draws the headings and the rows. A column with nothing in it takes no room.
    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, rows: &[Vec<Line>], selected: usize) {
        for cells in rows {
            self.measure(cells);
        }
        let widths = self.widths(area.width.into());
        let headings = self
            .columns
            .iter()
            .map(|column| Line::styled(column.heading, theme::QUIET))
            .collect();
        for (index, (row, cells)) in area.rows().zip([&headings].into_iter().chain(rows)).enumerate() {
            let mut x = row.x.saturating_add(columns(MARGIN));
            let mut bar = row;
            for ((column, cell), &width) in self
                .columns
                .iter()
                .zip(cells)
                .zip(&widths)
                .filter(|(_, width)| **width > 0)
            {
                let cell_area = Rect {
                    x,
                    width: columns(width),
                    ..row
                }
                .intersection(row);
                column.fit.draw(canvas, cell_area, cell);
                // A leading badge stays outside the cursor's bar, and so keeps its colour.
                if column.heading.is_empty() {
                    bar = Rect {
                        x: cell_area.right().saturating_add(1),
                        ..row
                    }
                    .intersection(row);
                }
                x = x.saturating_add(columns(width + GAP));
            }
            if index == selected + 1 {
                canvas.line(row, &Line::styled("›", theme::ACCENT.patch(theme::STRONG)));
                canvas.buffer.set_style(bar, theme::SELECTED);
            }
        }
    }

    fn widths(&self, room: usize) -> Vec<usize> {
        let natural = |column: &Column| {
            if column.widest == 0 {
                0
            } else {
                column.widest.max(column.heading.len())
            }
        };
        let wanted = |column: &Column| {
            natural(column).min(if column.role == Role::Main {
                MAIN_WIDTH
            } else {
                room / 3
            })
        };
        let mut widths: Vec<usize> = self.columns.iter().map(wanted).collect();
        let total =
            |widths: &[usize]| -> usize { widths.iter().filter(|&&width| width > 0).map(|width| width + GAP).sum() };
        while total(&widths) > room {
            let optional = self
                .columns
                .iter()
                .enumerate()
                .filter_map(|(index, column)| match column.role {
                    Role::Optional(rank) if widths[index] > 0 => Some((rank, index)),
                    _ => None,
                });
            if let Some((_, index)) = optional.max() {
                let narrower = widths[index].saturating_sub(total(&widths) - room);
                widths[index] = if narrower >= LEAST_OPTIONAL_WIDTH { narrower } else { 0 };
                continue;
            }
            // The main column gives way only while it is half as wide again as every other.
            let weight = |index: usize| widths[index] * if self.columns[index].role == Role::Main { 2 } else { 3 };
            let widest = (0..widths.len())
                .filter(|&index| widths[index] > LEAST_WIDTH)
                .max_by_key(|&index| weight(index));
            let Some(widest) = widest else { break };
            widths[widest] -= 1;
        }
        if let Some(main) = self.columns.iter().position(|column| column.role == Role::Main) {
            widths[main] = natural(&self.columns[main]).min(widths[main] + room.saturating_sub(total(&widths)));
        }
        widths
    }
}

impl Fit {
    fn draw(self, canvas: &mut Canvas, area: Rect, cell: &Line) {
        match (self, &cell.spans[..]) {
            (Fit::Numeric, _) => _ = canvas.right(area, cell),
            (Fit::Qualified, _) => canvas.line(area, &qualified(cell, area.width.into())),
            (Fit::Tailed, [head @ .., tail]) if !head.is_empty() && text::line_width(cell) > area.width.into() => {
                canvas.right(area, &tail.clone().into());
                let width = area.width.saturating_sub(columns(text::width(&tail.content)));
                canvas.line(Rect { width, ..area }, &head.to_vec().into());
            }
            _ => canvas.line(area, cell),
        }
    }
}

/// Tones down what comes before the slash, and shortens that first where the cell is too long.
fn qualified(cell: &Line, room: usize) -> Line<'static> {
    let (whole, style) = (
        cell.to_string(),
        cell.spans
            .first()
            .map_or(cell.style, |span| cell.style.patch(span.style)),
    );
    let Some((qualifier, name)) = whole.split_once('/') else {
        return Span::styled(whole, style).into();
    };
    let room = room.saturating_sub(text::width(name) + 1).max(4);
    let qualifier = if text::width(qualifier) <= room {
        format!("{qualifier}/")
    } else {
        format!("{}…/", &qualifier[..text::fit(qualifier, room - 1)])
    };
    vec![theme::quiet(qualifier), Span::styled(name.to_owned(), style)].into()
}
