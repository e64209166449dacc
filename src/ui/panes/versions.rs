//! Chart versions that tooling rewrote, harmless ones included, and where the new version landed.

use std::cmp::Reverse;

use ratatui::text::Line;

use super::chain::Place;
use super::evidence::evidence;
use super::findings::severities;
use super::list::{Listing, Words, cell, modes, no_findings};
use super::{Focus, Outcome};
use crate::model::{FindingId, SourceId};
use crate::ui::command::{Command, Offer};
use crate::ui::data::{Data, source_name};
use crate::ui::theme;
use crate::ui::widgets::{Column, Detail};
use crate::view::{Mutation, format};

pub struct Versions(pub Option<SourceId>);

impl Listing for Versions {
    type Row = Place;
    type Key = FindingId;
    const COLUMNS: &[Column] = &[
        Column::new(""),
        Column::new("RELEASE").qualified(),
        Column::new("FROM"),
        Column::new("TO"),
        Column::new("LANDED IN"),
        Column::new("CAUSE").main(),
    ];
    const DETAIL_PERCENT: usize = 60;

    fn rows(&self, data: &Data) -> Vec<Place> {
        let is_shown = |place: &Place| {
            place.finding(data).mutation.is_some() && (!data.settings.faults_only || place.link(data).is_alarming())
        };
        let mut rows: Vec<Place> = Place::all(self.0.as_ref(), data).filter(is_shown).collect();
        rows.sort_by_key(|place| Reverse(place.finding(data).severity));
        rows
    }

    fn key(&self, row: Place, data: &Data) -> FindingId {
        row.finding(data).id
    }

    fn cells(&self, row: Place, data: &Data) -> Vec<Line<'static>> {
        let finding = row.finding(data);
        let mutation = finding.mutation.as_ref();
        vec![
            theme::badge(finding.severity).into(),
            cell(self.0.is_none().then(|| source_name(&row.link(data).source.id)), theme::PLAIN),
            cell(mutation.map(|mutation| &mutation.from), theme::PLAIN),
            cell(mutation.map(|mutation| &mutation.to), theme::STRONG),
            cell(mutation.map(landed), theme::severity(finding.severity)),
            cell(mutation.map(|mutation| &mutation.cause), theme::PLAIN),
        ]
    }

    fn describe(&self, row: Place, data: &Data, words: &mut Words) {
        row.link(data).describe(words);
        words.extend(row.finding(data).mutation.iter().flat_map(|mutation| [&mutation.to, &mutation.cause]));
    }

    fn detail(&self, row: Place, data: &Data, detail: &mut Detail) -> String {
        evidence(row.link(data), data, detail);
        row.link(data).title()
    }

    fn summary(&self, rows: &[Place], data: &Data) -> Line<'static> {
        severities(rows.iter().map(|row| row.link(data)))
    }

    fn modes(&self, data: &Data) -> Vec<&'static str> {
        modes([(data.settings.faults_only, "faults only"), (true, "rewritten chart versions")])
    }

    fn nothing(&self, data: &Data, detail: &mut Detail) {
        let news = if data.settings.faults_only {
            "No rewritten chart version does harm"
        } else {
            "No chart version was rewritten"
        };
        no_findings(news, self.0.as_ref(), data, detail);
    }

    fn focus(&self, row: Place, data: &Data) -> Focus {
        row.link(data).focus()
    }

    fn offers(&self, row: Option<Place>, data: &Data) -> Vec<Offer> {
        let own = row.map(|row| row.link(data).offers()).unwrap_or_default();
        [&own[..], &[(Command::History, "history"), (Command::Filter, "filter")]].concat()
    }

    fn handle(&mut self, command: Command, row: Option<Place>, data: &Data) -> Outcome {
        row.map_or(Outcome::Passed, |row| row.link(data).handle(command))
    }
}

fn landed(mutation: &Mutation) -> String {
    match (mutation.landed.iter().filter(|(_, can_hold)| !can_hold).count(), mutation.landed.len()) {
        (0, 0) => "nothing".to_owned(),
        (0, places) => format::count(places, "safe place"),
        (faults, _) => format::count(faults, "bad place"),
    }
}
