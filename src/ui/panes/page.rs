//! What every page of prose has in common: it wraps, and it scrolls.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Focus, Outcome, Pane};
use crate::ui::command::{Command, Offer};
use crate::ui::data::Data;
use crate::ui::theme;
use crate::ui::widgets::{Canvas, Detail, scroll, split_top};
use crate::view::Question;

/// What sets one page apart from the others.
pub trait Prose {
    fn title(&self) -> &'static str;

    fn closing_command(&self) -> Option<Command> {
        None
    }

    fn question(&self) -> Option<Question> {
        None
    }

    /// Fills the page, and returns its heading.
    fn write(&self, data: &Data, detail: &mut Detail) -> String;

    fn focus(&self, _data: &Data) -> Option<Focus> {
        None
    }

    fn offers(&self, _data: &Data) -> Vec<Offer> {
        vec![(Command::Copy, "copy")]
    }
}

pub struct Page<P> {
    prose: P,
    top: usize,
    height: usize,
    has_more: bool,
}

/// A message too long for the key bar.
pub struct Notice {
    pub heading: String,
    pub text: String,
}

impl<P: Prose> Page<P> {
    pub fn new(prose: P) -> Page<P> {
        Page {
            prose,
            top: 0,
            height: 0,
            has_more: false,
        }
    }
}

impl<P: Prose> Pane for Page<P> {
    fn title(&self) -> &'static str {
        self.prose.title()
    }

    fn closing_command(&self) -> Option<Command> {
        self.prose.closing_command()
    }

    fn question(&self) -> Option<Question> {
        self.prose.question()
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, data: &Data) {
        let (summary, body) = split_top(
            Rect {
                x: area.x + 1,
                width: area.width.saturating_sub(2),
                ..area
            },
            1,
        );
        let (_, body) = split_top(body, u16::from(body.height > 10));
        self.height = body.height.into();
        let mut detail = Detail::new(
            body.width.min(theme::WIDEST_PROSE),
            self.top.saturating_add(self.height + 1),
        );
        let heading = self.prose.write(data, &mut detail);
        self.top = self.top.min(detail.rows.len().saturating_sub(self.height));
        self.has_more = detail.rows.len() > self.top + self.height;
        let rest = canvas.right(
            summary,
            &Line::styled(if self.has_more { "j more" } else { "" }, theme::ACCENT),
        );
        canvas.line(rest, &Line::styled(heading, theme::STRONG));
        canvas.lines(body, &detail.rows[self.top..]);
        canvas.scrolling = body.top()..body.bottom();
    }

    fn handle(&mut self, command: Command, _data: &Data) -> Outcome {
        let command = match command {
            Command::DetailDown => Command::Down,
            Command::DetailUp => Command::Up,
            Command::Mark => Command::PageDown,
            other => other,
        };
        let Some(top) = scroll(self.top, command, self.height) else {
            return Outcome::Passed;
        };
        self.top = top;
        Outcome::Done
    }

    fn offers(&self, data: &Data) -> Vec<Offer> {
        let more = self.has_more.then_some((Command::Down, "more"));
        more.into_iter().chain(self.prose.offers(data)).collect()
    }

    fn focus(&self, data: &Data) -> Option<Focus> {
        self.prose.focus(data)
    }

    fn text(&self, data: &Data) -> Option<String> {
        let mut detail = Detail::new(u16::MAX, usize::MAX);
        let heading = self.prose.write(data, &mut detail);
        Some(format!("{heading}\n{}", detail.text()))
    }
}

impl Prose for Notice {
    fn title(&self) -> &'static str {
        "notice"
    }

    fn write(&self, _data: &Data, detail: &mut Detail) -> String {
        detail.paragraph(&self.text, theme::PLAIN);
        self.heading.clone()
    }
}
