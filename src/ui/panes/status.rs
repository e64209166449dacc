//! The banner in full: how fresh the view is, what could not be checked, and why.

use std::sync::Arc;

use super::page::Prose;
use crate::ui::command::{Command, Offer};
use crate::ui::data::Data;
use crate::ui::theme;
use crate::ui::widgets::Detail;
use crate::view::{Answer, Freshness, format};

/// The status pane. It holds what the pane beneath was drawn from, for the gaps in its answer.
pub struct Status(pub Data);

impl Prose for Status {
    fn title(&self) -> &'static str {
        "status"
    }

    fn closing_command(&self) -> Option<Command> {
        Some(Command::Status)
    }

    fn write(&self, data: &Data, detail: &mut Detail) -> String {
        let overview = Arc::as_ref(&data.overview);
        let (state, style) = match &overview.freshness {
            Freshness::Connecting => ("Connecting to the API server.".to_owned(), theme::PLAIN),
            Freshness::Live { synced } => (
                format!("Live. The last change came at {}.", data.moment(*synced)),
                theme::PLAIN,
            ),
            Freshness::Behind { since } => (
                format!(
                    "Changes arrive faster than they can be checked. Some since {} are not shown yet.",
                    data.moment(*since)
                ),
                theme::DOUBTFUL,
            ),
            Freshness::Stale { since, reason } => (
                format!(
                    "Stale: {reason}\nThis is the cluster as of {}. kubedrift keeps trying.",
                    data.moment(*since)
                ),
                theme::BAD,
            ),
            Freshness::Unwatched { since, reason } => (
                format!(
                    "Not live: {reason}\nThis is the cluster as of {}. Press {} to read it again.",
                    data.moment(*since),
                    Command::Refresh
                ),
                theme::DOUBTFUL,
            ),
            Freshness::Recorded { at } => (
                format!("Recorded at {}. Ages count from then.", format::utc(*at)),
                theme::PLAIN,
            ),
            Freshness::Offline => (
                "Only files were checked. Nothing was compared with a cluster.".to_owned(),
                theme::PLAIN,
            ),
        };
        detail.styled_field("View", &state, style);
        detail.list("Context", overview.context.as_deref());
        detail.list("User", overview.user.as_deref());
        let namespaces: Vec<&str> = overview.namespaces.iter().map(|name| &**name).collect();
        detail.field(
            "Scope",
            &if namespaces.is_empty() {
                "all namespaces".to_owned()
            } else {
                namespaces.join(", ")
            },
        );
        let own_notes = if let Some(Answer::Timeline(timeline)) = self.0.answer.as_deref() {
            &timeline.notes[..]
        } else {
            &[]
        };
        let own_gaps: Vec<_> = self
            .0
            .answer_gaps()
            .iter()
            .filter(|gap| !overview.gaps.contains(gap))
            .cloned()
            .collect();
        detail.gaps(&own_gaps);
        detail.gaps(&overview.gaps);
        for note in own_notes.iter().chain(&overview.notes) {
            detail.blank();
            detail.field("Note", note);
        }
        match own_gaps.len() + overview.gaps.len() {
            0 if overview.settled => "Everything in scope was checked".to_owned(),
            0 => "Still checking".to_owned(),
            gaps => format!("{} could not be checked", format::count(gaps, "thing")),
        }
    }

    fn offers(&self, _data: &Data) -> Vec<Offer> {
        vec![(Command::Refresh, "refresh"), (Command::Copy, "copy")]
    }
}
