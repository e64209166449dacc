//! Every key. This one list drives the keyboard, the key bar and the help.

use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

macro_rules! commands {
    ($($group:literal { $($command:ident = [$($key:literal),+] $help:literal,)+ })+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Command {
            $($($command,)+)+
        }

        impl Command {
            pub const GROUPS: &[(&str, &[Command])] = &[$(($group, &[$(Command::$command),+])),+];

            pub fn keys(self) -> &'static [&'static str] {
                match self {
                    $($(Command::$command => &[$($key),+],)+)+
                }
            }

            pub fn help(self) -> &'static str {
                match self {
                    $($(Command::$command => $help,)+)+
                }
            }
        }
    };
}

// `ctrl-d`, `ctrl-k` and `e` delete, kill and edit in k9s, so they stay unbound.
commands! {
    "Opening" {
        Findings = ["f"] "the release's findings",
        History = ["H"] "its revisions",
        Diff = ["d"] "its diff against live",
        Plan = ["P"] "the plan of a rollback to here",
        Timeline = ["t"] "its timeline",
        Objects = ["o"] "its objects and their health",
        Yaml = ["y"] "the manifest, or live object",
        Values = ["v"] "the values, or their diff",
        Blame = ["b"] "which revision set this value",
        Explain = ["E"] "the finding and its rule in full",
        Mark = ["space"] "mark a revision; fold a chain",
        Unmanaged = ["U"] "objects that no release declares",
        Status = ["!"] "connection, gaps and notes",
        Help = ["?"] "this help",
    }
    "Taking away" {
        Copy = ["c"] "copy the fix, or the text",
        Save = ["ctrl-s"] "save the report as Markdown",
        Reveal = ["x"] "reveal one value, after asking",
    }
    "Narrowing" {
        Filter = ["/"] "filter a list, or search a text",
        Next = ["n"] "the next match, or change",
        Previous = ["N"] "the match, or change, before",
        Faults = ["ctrl-z"] "faults only",
        Info = ["i"] "show info findings too",
        ByAge = ["A"] "newest first",
        BySeverity = ["S"] "worst first",
        Period = ["p"] "the timeline's period",
        AllNamespaces = ["0"] "all namespaces",
        Prompt = [":"] "type a command",
    }
    "In diffs and YAML" {
        AllFields = ["a"] "all fields, or only the changes",
        SideBySide = ["s"] "side by side, or unified",
        Wrap = ["w"] "wrap long lines, or cut them",
        Templates = ["T"] "the templates, or their diff",
        Live = ["L"] "live, or as declared",
        Managers = ["m"] "each live field's manager",
    }
    "Moving" {
        Down = ["j", "down"] "down a row",
        Up = ["k", "up"] "up a row",
        Top = ["g", "home"] "to the top",
        Bottom = ["G", "end"] "to the end",
        PageDown = ["ctrl-f", "pgdn"] "down a page",
        PageUp = ["ctrl-b", "pgup"] "up a page",
        Left = ["h", "left"] "scroll left, or the tab before",
        Right = ["l", "right"] "scroll right, or the next tab",
        DetailDown = ["J"] "scroll the detail down",
        DetailUp = ["K"] "scroll the detail up",
        NextTab = ["tab"] "the next tab",
        PreviousTab = ["shift-tab"] "the tab before",
        Enter = ["enter"] "open the row",
        Escape = ["esc"] "clear the filter, or go back",
        Back = ["q"] "go back, or quit at the top",
        Quit = ["ctrl-c"] "quit",
    }
    "When in doubt" {
        Refresh = ["r", "ctrl-r"] "refresh what is not watched",
        Repaint = ["ctrl-l"] "draw the screen again",
    }
}

/// A command that a pane puts on the key bar, and what the command does there.
pub type Offer = (Command, &'static str);

impl Command {
    pub fn for_key(key: KeyEvent) -> Option<Command> {
        let name = key_name(key)?;
        let mut all = Command::GROUPS.iter().flat_map(|(_, commands)| *commands);
        all.find(|command| command.keys().contains(&name.as_str())).copied()
    }

    pub fn key(self) -> &'static str {
        self.keys()[0]
    }
}

/// How a sentence names a key, as in `<ctrl-s>`. k9s writes them so too.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}>", self.key())
    }
}

fn key_name(key: KeyEvent) -> Option<String> {
    let name = match key.code {
        KeyCode::Char(letter) if key.modifiers.contains(KeyModifiers::CONTROL) => {
            return Some(format!("ctrl-{letter}"));
        }
        KeyCode::Char(' ') => "space",
        KeyCode::Char(letter) => return Some(letter.into()),
        KeyCode::Down => "down",
        KeyCode::Up => "up",
        KeyCode::Left => "left",
        KeyCode::Right => "right",
        KeyCode::Home => "home",
        KeyCode::End => "end",
        KeyCode::PageDown => "pgdn",
        KeyCode::PageUp => "pgup",
        KeyCode::Tab => "tab",
        KeyCode::BackTab => "shift-tab",
        KeyCode::Enter => "enter",
        KeyCode::Esc => "esc",
        _ => return None,
    };
    Some(name.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys() -> Vec<&'static str> {
        Command::GROUPS
            .iter()
            .flat_map(|(_, commands)| *commands)
            .flat_map(|command| command.keys())
            .copied()
            .collect()
    }

    #[test]
    fn no_key_has_two_meanings_or_destroys_in_k9s() {
        let mut keys = [keys(), vec!["ctrl-d", "ctrl-k", "e"]].concat();
        keys.sort_unstable();
        assert_eq!(keys.windows(2).find(|pair| pair[0] == pair[1]), None);
    }

    #[test]
    fn manual_names_every_key() {
        let manual = include_str!("../../docs/ui.md");
        let missing: Vec<_> = keys()
            .into_iter()
            .filter(|key| !manual.contains(&format!("`{key}`")))
            .collect();
        assert_eq!(missing, [""; 0]);
    }
}
