//! Every key, from the list that the key bar is made of.

use ratatui::text::{Line, Span};

use super::page::Prose;
use crate::ui::command::{Command, Offer};
use crate::ui::data::Data;
use crate::ui::prompt::TYPED_COMMANDS;
use crate::ui::theme;
use crate::ui::widgets::{Detail, columns, text};

const KEYS_WIDTH: usize = 14;
/// The width of one column of the help, where there is room for two.
const COLUMN_WIDTH: usize = 54;

const MARKS: &[(&str, &str)] = &[
    ("ERR WRN inf", "an error, a warning, harmless"),
    ("?", "not all of it could be checked"),
    ("(+2)", "two more findings"),
];

/// Holds the offers of the pane that it was opened from.
pub struct Help(pub Vec<Offer>);

impl Prose for Help {
    fn title(&self) -> &'static str {
        "help"
    }

    fn closing_command(&self) -> Option<Command> {
        Some(Command::Help)
    }

    fn write(&self, _data: &Data, detail: &mut Detail) -> String {
        let here: Vec<_> = self
            .0
            .iter()
            .map(|(command, label)| format!("{} {label}", command.key()))
            .collect();
        detail.set_label_width(KEYS_WIDTH);
        detail.list("In that pane", Some(here.join(", ")).filter(|here| !here.is_empty()));
        detail.blank();

        let describe = |command: &Command| (command.keys().join(", "), command.help());
        let mut groups: Vec<(&str, Vec<_>)> = Command::GROUPS
            .iter()
            .map(|&(name, commands)| (name, commands.iter().map(describe).collect()))
            .collect();
        groups.push((
            "Typed",
            TYPED_COMMANDS
                .iter()
                .map(|&(usage, text)| (usage.to_owned(), text))
                .collect(),
        ));
        groups.insert(
            0,
            (
                "Marks",
                MARKS.iter().map(|&(mark, text)| (mark.to_owned(), text)).collect(),
            ),
        );

        let has_two_columns = detail.width() >= 2 * COLUMN_WIDTH;
        let width = columns(if has_two_columns { COLUMN_WIDTH } else { detail.width() });
        let [mut left, mut right] = [(); 2].map(|()| Detail::new(width, usize::MAX));
        for (name, keys) in groups {
            let column = if has_two_columns && right.rows.len() < left.rows.len() {
                &mut right
            } else {
                &mut left
            };
            column.set_label_width(KEYS_WIDTH);
            column.heading(name);
            for (keys, text) in keys {
                column.item(&Span::styled(keys, theme::ACCENT), text, theme::PLAIN);
            }
        }
        left.rows.resize(left.rows.len().max(right.rows.len()), Line::default());
        for (row, beside) in left.rows.iter_mut().zip(right.rows) {
            row.push_span(" ".repeat(COLUMN_WIDTH.saturating_sub(text::line_width(row))));
            row.extend(beside.spans);
        }
        detail.rows.extend(left.rows);
        "Keys. None of them changes the cluster".to_owned()
    }

    fn offers(&self, _data: &Data) -> Vec<Offer> {
        Vec::new()
    }
}
