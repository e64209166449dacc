//! The revision that introduced a value, and the values before it.

use ratatui::text::Span;

use super::page::Prose;
use crate::model::SourceId;
use crate::ui::data::{Data, source_name};
use crate::ui::theme;
use crate::ui::widgets::{Detail, text};
use crate::view::{Answer, Field, Question};

pub struct Blame(pub SourceId, pub Field);

impl Prose for Blame {
    fn title(&self) -> &'static str {
        "blame"
    }

    fn question(&self) -> Option<Question> {
        Some(Question::Blame(self.0.clone(), self.1.clone()))
    }

    fn write(&self, data: &Data, detail: &mut Detail) -> String {
        match data.answer.as_deref() {
            Some(Answer::Blame(blame)) => {
                detail.paragraph(&blame.path, theme::ACCENT);
                detail.set_label_width(
                    blame
                        .entries
                        .iter()
                        .map(|entry| text::width(&entry.origin) + 2)
                        .max()
                        .unwrap_or(0),
                );
                for entry in &blame.entries {
                    detail.blank();
                    let origin = Span::styled(&*entry.origin, theme::STRONG);
                    match &entry.value {
                        Some(value) => detail.item(&origin, value, theme::PLAIN),
                        None => detail.item(&origin, "(not set)", theme::QUIET),
                    }
                    if let Some(time) = entry.time {
                        detail.styled_field("", &data.moment(time), theme::QUIET);
                    }
                }
            }
            Some(Answer::Refused(reason)) => detail.paragraph(reason, theme::PLAIN),
            _ => {}
        }
        if !data.is_settled {
            detail.blank();
            detail.paragraph("Reading older revisions…", theme::QUIET);
        }
        format!(
            "{}: each value that this field has had, newest first",
            source_name(&self.0)
        )
    }
}
