//! The contexts or namespaces that a typed command can take, listed above the prompt and completed by Tab.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::theme;
use super::widgets::{Canvas, columns, text};
use crate::mask::Text;

/// The list covers at most this many rows of the pane.
const MOST_ROWS: usize = 5;

/// What the word under the caret has to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Context,
    Namespace,
}

/// Returns the choices that match. Those that start with what was typed come first. The others hold it somewhere, as a
/// cloud's long names do.
pub fn matching<'a>(all: &'a [String], typed: &str) -> Vec<&'a str> {
    let mut matching: Vec<_> = all.iter().map(String::as_str).filter(|it| it.contains(typed)).collect();
    matching.sort_by_key(|choice| !choice.starts_with(typed));
    matching
}

/// Draws the choices over the last rows of the area. Where they do not all fit, it draws the page with the chosen one.
pub fn draw(canvas: &mut Canvas, area: Rect, choices: &[&str], chosen: Option<usize>) {
    let (mut rows, mut chosen_row) = (Vec::<Line>::new(), 0);
    for (index, choice) in choices.iter().enumerate() {
        let style = if chosen == Some(index) {
            theme::SELECTED
        } else {
            theme::PLAIN
        };
        let span = Span::styled(format!(" {} ", Text::name(choice)), style);
        match rows.last_mut() {
            Some(row) if text::line_width(row) + text::width(&span.content) <= area.width.into() => row.push_span(span),
            _ => rows.push(span.into()),
        }
        if chosen == Some(index) {
            chosen_row = rows.len() - 1;
        }
    }
    let Some(page) = rows.chunks(MOST_ROWS).nth(chosen_row / MOST_ROWS) else {
        return;
    };
    let height = columns(page.len() + 1).min(area.height);
    let area = Rect {
        y: area.bottom() - height,
        height,
        ..area
    };
    canvas.rule(area, " ");
    canvas.rule(
        Rect {
            height: height.min(1),
            ..area
        },
        "─",
    );
    let title = theme::quiet(format!("─ {} to choose from ", choices.len()));
    canvas.lines(area, [&title.into()].into_iter().chain(page));
}
