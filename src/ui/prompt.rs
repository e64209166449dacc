//! The line that the user types on, after `/` or `:`.

use crossterm::event::{Event, KeyEvent};
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::choices::{self, Wanted};
use super::navigation::Tab;
use super::theme;
use super::widgets::{Canvas, columns, text};
use crate::model::Str;

pub const TYPED_COMMANDS: &[(&str, &str)] = &[
    (":ns NAME...", "these namespaces, or all; tab completes"),
    (":ctx NAME", "another context; tab completes"),
    (":findings", "a tab, by the start of its name"),
    (":suspend", "back to the shell, until fg"),
    (":q", "quit"),
];

pub struct Prompt {
    pub purpose: Purpose,
    input: Input,
    /// The kubeconfig's contexts, as they were when the prompt opened.
    contexts: Vec<String>,
    /// The word as it was typed, and the choice that has replaced it, while Tab goes through the choices.
    completion: Option<(String, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Filter,
    Command,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Typed {
    /// The namespaces to switch to. An empty list means all of them.
    Namespaces(Vec<Str>),
    Context(String),
    Tab(Tab),
    Help,
    Suspend,
    Quit,
}

impl Prompt {
    pub fn for_filter() -> Prompt {
        Prompt {
            purpose: Purpose::Filter,
            ..Prompt::for_command(Vec::new())
        }
    }

    pub fn for_command(contexts: Vec<String>) -> Prompt {
        Prompt {
            purpose: Purpose::Command,
            input: Input::default(),
            contexts,
            completion: None,
        }
    }

    pub fn text(&self) -> &str {
        self.input.value()
    }

    pub fn edit(&mut self, key: KeyEvent) {
        self.completion = None;
        self.input.handle_event(&Event::Key(key));
    }

    /// What the command that has been typed takes, if it takes a name.
    pub fn wanted(&self) -> Option<Wanted> {
        if self.purpose != Purpose::Command {
            return None;
        }
        match self.text().split_whitespace().next()? {
            "ns" | "namespace" => Some(Wanted::Namespace),
            "ctx" | "context" => Some(Wanted::Context),
            _ => None,
        }
    }

    /// Whether a command that takes a name has been given no name yet.
    pub fn lacks_name(&self) -> bool {
        self.wanted().is_some() && self.text().split_whitespace().count() == 1
    }

    /// Puts the next choice in place of the name that is being typed, or the one before if `is_backwards`.
    pub fn complete(&mut self, namespaces: &[String], is_backwards: bool) {
        let choices = self.choices(namespaces);
        let Some(last) = choices.len().checked_sub(1) else {
            return;
        };
        let position = match (self.completion.as_ref().map(|(_, position)| *position), is_backwards) {
            (None | Some(0), true) => last,
            (Some(position), true) => last.min(position - 1),
            (None, false) => 0,
            (Some(position), false) => (position + 1) % choices.len(),
        };
        let completed = format!("{} {}", self.split().0, choices[position]);
        self.completion = Some((self.typed_name().to_owned(), position));
        self.input = Input::new(completed);
    }

    pub fn draw_choices(&self, canvas: &mut Canvas, area: Rect, namespaces: &[String]) {
        let chosen = self.completion.as_ref().map(|(_, position)| *position);
        choices::draw(canvas, area, &self.choices(namespaces), chosen);
    }

    fn choices<'a>(&'a self, namespaces: &'a [String]) -> Vec<&'a str> {
        match self.wanted() {
            Some(Wanted::Context) => choices::matching(&self.contexts, self.typed_name()),
            Some(Wanted::Namespace) => choices::matching(namespaces, self.typed_name()),
            None => Vec::new(),
        }
    }

    fn typed_name(&self) -> &str {
        self.completion.as_ref().map_or(self.split().1, |(typed, _)| typed)
    }

    /// What comes before the name that is being typed, and that name. A context's can hold spaces.
    fn split(&self) -> (&str, &str) {
        let text = self.text().trim_start();
        let parts = match self.wanted() {
            Some(Wanted::Namespace) => text.rsplit_once([' ', ',']),
            _ => text.split_once(' '),
        };
        parts.unwrap_or((text, ""))
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let (sign, hint) = match self.purpose {
            Purpose::Filter => (" /", "text or a pattern; !text excludes "),
            Purpose::Command if self.wanted().is_some() => (" :", "<tab> completes, <enter> switches "),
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
    /// Parses a typed command. An error says what would be accepted.
    pub fn parse(line: &str) -> Result<Typed, String> {
        let (command, rest) = line
            .trim()
            .split_once(' ')
            .map_or((line.trim(), ""), |(command, rest)| (command, rest.trim()));
        let tab = Tab::ALL
            .into_iter()
            .find(|tab| tab.name(None).to_lowercase().starts_with(command));
        match (command, rest, tab) {
            ("ns" | "namespace", "all", _) => Ok(Typed::Namespaces(Vec::new())),
            ("ns" | "namespace", names, _) => Ok(Typed::Namespaces(
                names
                    .split([' ', ','])
                    .filter(|name| !name.is_empty())
                    .map(Str::from)
                    .collect(),
            )),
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
    fn tab_goes_through_the_names_that_hold_what_was_typed() {
        let namespaces = ["all", "pay", "shop", "workshop"].map(String::from);
        let after = |typed: &str, tabs| {
            let mut prompt = Prompt::for_command(vec!["arn:aws:eks/prod".into(), "my prod".into(), "prod".into()]);
            prompt.input = Input::new(typed.into());
            for _ in 0..tabs {
                prompt.complete(&namespaces, false);
            }
            prompt.text().to_owned()
        };
        assert_eq!(
            [1, 2, 3].map(|tabs| after("ns pay,sh", tabs)),
            ["ns pay shop", "ns pay workshop", "ns pay shop"]
        );
        assert_eq!([1, 3].map(|tabs| after("ctx prod", tabs)), ["ctx prod", "ctx my prod"]);
        assert_eq!(
            [after("ns", 1), after("ns x", 1), after("hist", 1)],
            ["ns all", "ns x", "hist"]
        );
    }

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
