//! What the marks mean, the keys that matter most, and then every key, from the list that the key bar is made of.

use ratatui::text::{Line, Span};

use super::page::Prose;
use crate::ui::command::{Command, Offer};
use crate::ui::data::Data;
use crate::ui::prompt::TYPED_COMMANDS;
use crate::ui::theme;
use crate::ui::widgets::{Detail, columns, text};

const KEYS_WIDTH: usize = 14;
/// The width of one column of the full list, where there is room for two.
const COLUMN_WIDTH: usize = 54;

const MARKS: &[(&str, &str)] = &[
    (
        "ERR WRN inf",
        "an error, a warning, a difference that has a harmless reason",
    ),
    ("ok", "nothing is pending, all matches and runs, and would apply again"),
    ("?", "part of the release could not be checked"),
    ("(+2)", "the release has two more errors or warnings"),
];

/// The essential keys. With the marks, these two columns fill the first page of a terminal of 80x24.
const ESSENTIALS: [&[Offer]; 2] = [
    &[
        (Command::Enter, "open the row"),
        (Command::Escape, "go back"),
        (Command::NextTab, "the next tab"),
        (Command::Filter, "filter the list"),
        (Command::Faults, "show only the faults"),
        (Command::Prompt, "ns NAME, or ctx NAME"),
        (Command::Status, "what was not checked, and why"),
        (Command::Back, "go back, or quit"),
    ],
    &[
        (Command::Copy, "copy the fix"),
        (Command::Save, "save a report"),
        (Command::Diff, "declared against live"),
        (Command::Objects, "objects and their health"),
        (Command::History, "revisions"),
        (Command::Plan, "what a rollback would do"),
        (Command::Timeline, "what happened when"),
        (Command::Explain, "the finding in full"),
    ],
];
const ESSENTIAL_KEYS_WIDTH: usize = 8;
const ESSENTIAL_COLUMN_WIDTH: usize = 39;

/// The help pane. It holds the offers of the pane that it was opened from.
pub struct Help(pub Vec<Offer>);

impl Prose for Help {
    fn title(&self) -> &'static str {
        "help"
    }

    fn closing_command(&self) -> Option<Command> {
        Some(Command::Help)
    }

    fn write(&self, _data: &Data, detail: &mut Detail) -> String {
        detail.set_label_width(KEYS_WIDTH);
        for &(mark, meaning) in MARKS {
            add_key(detail, mark, meaning);
        }
        detail.heading("The keys that matter most");
        essentials(detail);
        if !self.0.is_empty() {
            detail.heading("Where you came from");
            let offers: Vec<_> = self.0.iter().map(|(key, label)| format!("{key} {label}")).collect();
            detail.paragraph(&offers.join("  "), theme::PLAIN);
        }
        detail.blank();
        every_key(detail);
        "Marks and keys. No key changes the cluster".to_owned()
    }

    fn offers(&self, _data: &Data) -> Vec<Offer> {
        Vec::new()
    }
}

fn essentials(detail: &mut Detail) {
    let mut columns = Columns::within(detail, ESSENTIAL_COLUMN_WIDTH);
    for keys in ESSENTIALS {
        let column = columns.shortest();
        column.set_label_width(ESSENTIAL_KEYS_WIDTH);
        for (command, meaning) in keys {
            add_key(column, command.key(), meaning);
        }
    }
    columns.add_to(detail);
}

fn every_key(detail: &mut Detail) {
    let describe = |command: &Command| (command.keys().join(", "), command.help());
    let groups = Command::GROUPS
        .iter()
        .map(|&(name, commands)| (name, commands.iter().map(describe).collect::<Vec<_>>()));
    let typed = TYPED_COMMANDS.iter().map(|&(usage, text)| (usage.to_owned(), text));
    let mut columns = Columns::within(detail, COLUMN_WIDTH);
    for (name, keys) in groups.chain([("Typed", typed.collect())]) {
        let column = columns.shortest();
        column.set_label_width(KEYS_WIDTH);
        column.heading(name);
        for (keys, meaning) in keys {
            add_key(column, &keys, meaning);
        }
    }
    columns.add_to(detail);
}

fn add_key(detail: &mut Detail, key: &str, meaning: &str) {
    detail.item(&Span::styled(key, theme::ACCENT), meaning, theme::PLAIN);
}

/// Two columns side by side, or one where there is no room for two.
struct Columns {
    left: Detail,
    right: Option<Detail>,
}

impl Columns {
    fn within(page: &Detail, width: usize) -> Columns {
        let column = |width| Detail::new(columns(width), usize::MAX);
        if page.width() >= 2 * width {
            Columns {
                left: column(width),
                right: Some(column(width)),
            }
        } else {
            Columns {
                left: column(page.width()),
                right: None,
            }
        }
    }

    fn shortest(&mut self) -> &mut Detail {
        match &mut self.right {
            Some(right) if right.rows.len() < self.left.rows.len() => right,
            _ => &mut self.left,
        }
    }

    fn add_to(self, page: &mut Detail) {
        let (width, mut rows) = (self.left.width(), self.left.rows);
        let beside = self.right.map(|right| right.rows).unwrap_or_default();
        rows.resize(rows.len().max(beside.len()), Line::default());
        for (row, beside) in rows.iter_mut().zip(beside) {
            row.push_span(" ".repeat(width.saturating_sub(text::line_width(row))));
            row.extend(beside.spans);
        }
        page.rows.extend(rows);
    }
}
