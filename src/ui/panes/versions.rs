//! Chart versions that tooling rewrote, harmless ones included, and where the new version landed.

use ratatui::text::Line;

use super::chain::Link;
use super::list::{cell, modes};
use super::selection::Selection;
use crate::ui::command::{Command, Offer};
use crate::ui::data::{Data, Settings};
use crate::ui::theme;
use crate::ui::widgets::Column;
use crate::view::{Finding, Mutation};

pub struct Versions;

impl Selection for Versions {
    const COLUMNS: &[Column] = &[
        Column::new(""),
        Column::new("RELEASE").qualified(),
        Column::new("FROM"),
        Column::new("TO"),
        Column::new("PLACES"),
        Column::new("CAUSE").main(),
    ];
    const OFFERS: &[Offer] = &[(Command::History, "history"), (Command::Filter, "filter")];

    fn admits(&self, link: Link, data: &Data) -> bool {
        link.finding().mutation.is_some() && (!data.settings.faults_only || link.is_alarming())
    }

    fn cells(&self, finding: &Finding) -> Vec<Line<'static>> {
        let mutation = finding.mutation.as_ref();
        vec![
            cell(mutation.map(|mutation| &mutation.from), theme::PLAIN),
            cell(mutation.map(|mutation| &mutation.to), theme::STRONG),
            cell(mutation.map(landed), theme::severity(finding.severity)),
            cell(mutation.map(|mutation| &mutation.cause), theme::PLAIN),
        ]
    }

    fn modes(&self, settings: Settings) -> Vec<&'static str> {
        modes([
            (settings.faults_only, "faults only"),
            (true, "rewritten chart versions"),
        ])
    }

    fn good_news(&self, settings: Settings) -> &'static str {
        if settings.faults_only {
            "No rewritten chart version does harm"
        } else {
            "No chart version was rewritten"
        }
    }
}

fn landed(mutation: &Mutation) -> String {
    match (
        mutation.landed.iter().filter(|(_, can_hold)| !can_hold).count(),
        mutation.landed.len(),
    ) {
        (0, 0) => "none".to_owned(),
        (0, places) => format!("{places} safe"),
        (faults, _) => format!("{faults} illegal"),
    }
}
