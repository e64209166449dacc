//! Copied text with nothing around it, for a terminal that ignores OSC 52 and leaves it to the mouse.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Outcome, Pane};
use crate::ui::command::{Command, Offer};
use crate::ui::data::Data;
use crate::ui::theme;
use crate::ui::widgets::{Canvas, Verbatim, scroll, split_top, text};

pub struct Copied {
    text: String,
    top: usize,
    height: usize,
    has_more: bool,
}

impl Copied {
    pub fn new(text: String) -> Copied {
        Copied {
            text,
            top: 0,
            height: 0,
            has_more: false,
        }
    }

    /// The bytes of each row, broken where the terminal will break them.
    fn rows(&self, width: usize) -> impl Iterator<Item = Range<usize>> {
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let (start, rest) = next.map(|start| (start, &self.text[start..]))?;
            let fitting = &rest[..text::fit(rest, width.max(2)).max(rest.ceil_char_boundary(1))];
            let end = start + fitting.find('\n').unwrap_or(fitting.len());
            next = Some(end + usize::from(self.text[end..].starts_with('\n'))).filter(|&next| next < self.text.len());
            Some(start..end)
        })
    }
}

impl Pane for Copied {
    fn title(&self) -> &'static str {
        "copied"
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, _data: &Data) {
        let (summary, body) = split_top(area, 2);
        canvas.line(
            summary,
            &Line::styled(
                " Sent to the clipboard (tmux needs set-clipboard on). Or select it here.",
                theme::QUIET,
            ),
        );
        self.height = body.height.into();
        let rows: Vec<_> = self
            .rows(body.width.into())
            .take(self.top.saturating_add(self.height + 1))
            .collect();
        self.top = self.top.min(rows.len().saturating_sub(self.height));
        self.has_more = rows.len() > self.top + self.height;
        let shown = &rows[self.top..rows.len().min(self.top + self.height)];
        if let (Some(first), Some(last)) = (shown.first(), shown.last()) {
            canvas.verbatim = Some(Verbatim {
                top: body.y,
                text: self.text[first.start..last.end].to_owned(),
            });
        }
    }

    fn handle(&mut self, command: Command, _data: &Data) -> Outcome {
        let Some(top) = scroll(self.top, command, self.height) else {
            return Outcome::Passed;
        };
        self.top = top;
        Outcome::Done
    }

    fn offers(&self, _data: &Data) -> Vec<Offer> {
        self.has_more.then_some((Command::Down, "more")).into_iter().collect()
    }
}
