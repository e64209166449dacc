//! The objects that people made and no source declares.

use std::cmp::Reverse;

use ratatui::text::Span;

use super::page::Prose;
use crate::ui::command::Command;
use crate::ui::data::Data;
use crate::ui::theme;
use crate::ui::widgets::{Detail, text};
use crate::view::{Actor, Answer, Question, format};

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
            let mut objects: Vec<_> = unmanaged.objects.iter().collect();
            objects.sort_by_key(|it| Reverse(it.maker.time));
            // The name comes last, since it is the one part that can be long.
            let makers: Vec<_> = objects.iter().map(|it| age_and_tool(&it.maker, data)).collect();
            detail.set_label_width(makers.iter().map(|maker| text::width(maker) + 2).max().unwrap_or(0));
            for (maker, unmanaged) in makers.iter().zip(objects) {
                let name = format::long_object(&unmanaged.object);
                detail.item(&Span::styled(maker, theme::QUIET), &name, theme::PLAIN);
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

fn age_and_tool(maker: &Actor, data: &Data) -> String {
    let age = maker.time.map_or("?".to_owned(), |time| data.age(time));
    format!("{age:>4}  {}", maker.manager)
}
