//! One finding on the whole screen, followed by its rule's page of the manual.

use super::Focus;
use super::chain::Link;
use super::evidence::evidence;
use super::page::Prose;
use crate::model::{FindingId, SourceId};
use crate::rules::manual;
use crate::ui::command::{Command, Offer};
use crate::ui::data::{Data, source_name};
use crate::ui::theme;
use crate::ui::widgets::Detail;

pub struct Explanation(pub SourceId, pub FindingId);

impl Explanation {
    /// What `c` copies. Words among commands become comments, so that a shell does not run them.
    pub fn fix(&self, data: &Data) -> Option<String> {
        let link = self.link(data)?;
        Some(link.first_aid().or(link.fix())?.for_clipboard())
    }

    fn link<'a>(&self, data: &'a Data) -> Option<Link<'a>> {
        Link::find(data.source(&self.0)?, self.1)
    }
}

impl Prose for Explanation {
    fn title(&self) -> &'static str {
        "explanation"
    }

    fn write(&self, data: &Data, detail: &mut Detail) -> String {
        let Some(link) = self.link(data) else {
            detail.paragraph("This finding is no longer there.", theme::PLAIN);
            return source_name(&self.0);
        };
        evidence(link, data, detail);
        let rule = link.finding().rule;
        let page = manual::page(rule);
        let about = format!("What {} finds", rule.name());
        for (heading, text) in [
            (&*about, page.finds),
            ("Why it hurts", page.why),
            ("Example", page.example),
            ("The usual fix", page.fix),
        ] {
            detail.heading(heading);
            detail.paragraph(&text, theme::PLAIN);
        }
        link.title()
    }

    fn focus(&self, data: &Data) -> Option<Focus> {
        self.link(data).map(Link::focus)
    }

    fn offers(&self, _data: &Data) -> Vec<Offer> {
        vec![
            (Command::Copy, "copy fix"),
            (Command::Diff, "diff"),
            (Command::Yaml, "yaml"),
            (Command::History, "history"),
        ]
    }
}
