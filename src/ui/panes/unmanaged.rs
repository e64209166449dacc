//! The objects that people made and no source declares.

use ratatui::text::Span;

use super::page::Prose;
use crate::ui::command::Command;
use crate::ui::data::Data;
use crate::ui::theme;
use crate::ui::widgets::{Detail, text};
use crate::view::{Answer, Question, UnmanagedObject, format};

pub struct Unmanaged;

impl Prose for Unmanaged {
    fn title(&self) -> &'static str {
        "unmanaged"
    }

    fn closing_command(&self) -> Option<Command> {
        Some(Command::Unmanaged)
    }

    fn question(&self) -> Option<Question> {
        Some(Question::Unmanaged)
    }

    fn write(&self, data: &Data, detail: &mut Detail) -> String {
        if let Some(Answer::Unmanaged(unmanaged)) = data.answer.as_deref() {
            let names: Vec<_> = unmanaged
                .objects
                .iter()
                .map(|it| format::long_object(&it.object))
                .collect();
            detail.set_label_width(names.iter().map(|name| text::width(name) + 2).max().unwrap_or(0));
            for (name, UnmanagedObject { maker, .. }) in names.iter().zip(&unmanaged.objects) {
                let age = maker
                    .time
                    .map(|time| format!(", {} ago", data.age(time)))
                    .unwrap_or_default();
                detail.item(
                    &Span::styled(name, theme::STRONG),
                    &format!("{}{age}", maker.manager),
                    theme::PLAIN,
                );
            }
            if unmanaged.objects.is_empty() && data.is_settled {
                detail.paragraph("None was found.", theme::PLAIN);
            }
            detail.blank();
            detail.gaps(&unmanaged.gaps);
        }
        if !data.is_settled {
            detail.paragraph("Reading the cluster…", theme::QUIET);
        }
        "Objects that a person's tool made, and that no release declares".to_owned()
    }
}
