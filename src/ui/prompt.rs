//! The line that the user types on, after `/` or `:`.

use crossterm::event::{Event, KeyEvent};
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::navigation::Tab;
use super::theme;
use super::widgets::{Canvas, columns, text};
use crate::model::Str;

pub const TYPED_COMMANDS: &[(&str, &str)] = &[
    (":ns NAME...", "these namespaces, or all of them"),
    (":ctx NAME", "another context of the kubeconfig"),
    (":findings", "a tab, by the start of its name"),
    (":suspend", "back to the shell, until fg"),
    (":q", "quit"),
];

pub struct Prompt {
    pub purpose: Purpose,
    input: Input,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Filter,
    Command,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Typed {
    /// Empty for all of them.
    Namespaces(Vec<Str>),
    Context(String),
    Tab(Tab),
    Help,
    Suspend,
    Quit,
}

impl Prompt {
    pub fn new(purpose: Purpose) -> Prompt {
        Prompt {
            purpose,
            input: Input::default(),
        }
    }

    pub fn text(&self) -> &str {
        self.input.value()
    }

    pub fn edit(&mut self, key: KeyEvent) {
        self.input.handle_event(&Event::Key(key));
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let (sign, hint) = match self.purpose {
            Purpose::Filter => (" /", "text or a pattern; !text excludes "),
            Purpose::Command => (" :", "ns NAME, ns all, ctx NAME, a tab's name, suspend, q "),
        };
        let scrolled = self
            .input
            .visual_scroll(usize::from(area.width).saturating_sub(sign.len() + 1));
        let shown = &self.text()[text::fit(self.text(), scrolled)..];
        let line = Line::from(vec![
            Span::styled(sign, theme::ACCENT.patch(theme::STRONG)),
            Span::raw(shown),
        ]);
        canvas.spread(area, &line, &theme::quiet(hint).into());
        let caret = Position::new(
            columns(sign.len() + self.input.visual_cursor().saturating_sub(scrolled)),
            area.y,
        );
        canvas.caret = area.contains(caret).then_some(caret);
    }
}

impl Typed {
    /// An error says what would be accepted.
    pub fn parse(line: &str) -> Result<Typed, String> {
        let (command, rest) = line
            .trim()
            .split_once(' ')
            .map_or((line.trim(), ""), |(command, rest)| (command, rest.trim()));
        let tab = Tab::ALL
            .into_iter()
            .find(|tab| tab.name(None).to_lowercase().starts_with(command));
        match (command, rest, tab) {
            ("ns" | "namespace", "", _) => Err("Name a namespace, as in :ns shop, or :ns all.".to_owned()),
            ("ns" | "namespace", "all", _) => Ok(Typed::Namespaces(Vec::new())),
            ("ns" | "namespace", names, _) => Ok(Typed::Namespaces(
                names
                    .split([' ', ','])
                    .filter(|name| !name.is_empty())
                    .map(Str::from)
                    .collect(),
            )),
            ("ctx" | "context", "", _) => Err("Name a context, as in :ctx staging.".to_owned()),
            ("ctx" | "context", name, _) => Ok(Typed::Context(name.to_owned())),
            ("q" | "q!" | "qa" | "quit" | "exit", "", _) => Ok(Typed::Quit),
            ("help" | "?", "", _) => Ok(Typed::Help),
            ("suspend", "", _) => Ok(Typed::Suspend),
            (_, "", Some(tab)) => Ok(Typed::Tab(tab)),
            _ => Err(format!(
                "There is no :{}. Try :ns, :ctx, a tab's name or :q.",
                line.trim()
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_read_as_people_type_them() {
        assert_eq!(
            Typed::parse(" ns  shop, pay "),
            Ok(Typed::Namespaces(vec!["shop".into(), "pay".into()]))
        );
        assert_eq!(Typed::parse("ctx my cluster"), Ok(Typed::Context("my cluster".into())));
        assert_eq!(Typed::parse("hist"), Ok(Typed::Tab(Tab::History)));
        assert!(Typed::parse("pods").unwrap_err().starts_with("There is no :pods."));
    }
}
