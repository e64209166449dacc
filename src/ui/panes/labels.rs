//! Label and selector violations, with the offending characters marked.

use std::cmp::Reverse;

use ratatui::text::Line;

use super::chain::Place;
use super::evidence::evidence;
use super::findings::{is_shown, severities};
use super::list::{Listing, Words, cell, modes, no_findings};
use super::{Focus, Outcome};
use crate::model::{FindingId, Rule, SourceId};
use crate::ui::command::{Command, Offer};
use crate::ui::data::{Data, source_name};
use crate::ui::theme;
use crate::ui::widgets::{Column, Detail, text};
use crate::view::{Finding, format};

pub struct Labels(pub Option<SourceId>);

impl Listing for Labels {
    type Row = Place;
    type Key = FindingId;
    const COLUMNS: &[Column] = &[
        Column::new(""),
        Column::new("RELEASE").qualified(),
        Column::new("OBJECT").qualified(),
        Column::new("RULE").optional(1),
        Column::new("VIOLATION").main(),
    ];
    const DETAIL_PERCENT: usize = 55;

    fn rows(&self, data: &Data) -> Vec<Place> {
        let is_listed = |place: &Place| concerns_labels(place.finding(data)) && is_shown(place.link(data), data);
        let mut rows: Vec<Place> = Place::all(self.0.as_ref(), data).filter(is_listed).collect();
        rows.sort_by_key(|place| Reverse(place.finding(data).severity));
        rows
    }

    fn key(&self, row: Place, data: &Data) -> FindingId {
        row.finding(data).id
    }

    fn cells(&self, row: Place, data: &Data) -> Vec<Line<'static>> {
        let finding = row.finding(data);
        let violation = match &finding.mark {
            Some(mark) => {
                let fault = [(mark.range.clone(), theme::BAD.patch(theme::STRONG).underlined())];
                let mut spans = text::spans(&mark.text, 0..mark.text.len(), theme::PLAIN, &fault);
                spans.push(theme::quiet(format!("  {}", mark.reason)));
                spans.into()
            }
            None => finding.summary.to_string().into(),
        };
        vec![
            theme::badge(finding.severity).into(),
            cell(self.0.is_none().then(|| source_name(&row.link(data).source.id)), theme::PLAIN),
            cell(finding.object.as_ref().map(format::short_object), theme::QUIET),
            theme::quiet(finding.rule.name()).into(),
            violation,
        ]
    }

    fn describe(&self, row: Place, data: &Data, words: &mut Words) {
        row.link(data).describe(words);
    }

    fn detail(&self, row: Place, data: &Data, detail: &mut Detail) -> String {
        evidence(row.link(data), data, detail);
        row.link(data).title()
    }

    fn summary(&self, rows: &[Place], data: &Data) -> Line<'static> {
        severities(rows.iter().map(|row| row.link(data)))
    }

    fn modes(&self, data: &Data) -> Vec<&'static str> {
        modes([(data.settings.shows_info, "with info"), (true, "labels and selectors")])
    }

    fn nothing(&self, data: &Data, detail: &mut Detail) {
        no_findings("No label or selector is at fault", self.0.as_ref(), data, detail);
    }

    fn focus(&self, row: Place, data: &Data) -> Focus {
        row.link(data).focus()
    }

    fn offers(&self, row: Option<Place>, data: &Data) -> Vec<Offer> {
        let own = row.map(|row| row.link(data).offers()).unwrap_or_default();
        [&own[..], &[(Command::Filter, "filter"), (Command::Info, "info")]].concat()
    }

    fn handle(&mut self, command: Command, row: Option<Place>, data: &Data) -> Outcome {
        row.map_or(Outcome::Passed, |row| row.link(data).handle(command))
    }
}

/// A selector that cannot change is looked for here too.
fn concerns_labels(finding: &Finding) -> bool {
    let is_selector = || finding.path.as_ref().is_some_and(|path| path.starts_with("spec.selector"));
    finding.rule.concerns_labels()
        || matches!(finding.rule, Rule::ImmutableChange | Rule::LastAppliedStale) && is_selector()
}
