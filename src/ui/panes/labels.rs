//! Label and selector violations, with the offending characters marked.

use std::cmp::Reverse;

use ratatui::text::Line;

use super::chain::{FindingPosition, Link};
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
    type Row = FindingPosition;
    type Key = FindingId;
    const COLUMNS: &[Column] = &[
        Column::new(""),
        Column::new("RELEASE").qualified(),
        Column::new("OBJECT").qualified(),
        Column::new("RULE").optional(1),
        Column::new("VIOLATION").main(),
    ];
    const DETAIL_PERCENT: usize = 60;

    fn rows(&self, data: &Data) -> Vec<FindingPosition> {
        let is_listed = |link: Link| concerns_labels(link.finding()) && is_shown(link, data);
        let mut rows: Vec<_> = FindingPosition::all(self.0.as_ref(), data)
            .filter(|row| is_listed(row.link(data)))
            .collect();
        rows.sort_by_key(|row| Reverse(row.finding(data).severity));
        rows
    }

    fn key(&self, row: FindingPosition, data: &Data) -> FindingId {
        row.finding(data).id
    }

    fn cells(&self, row: FindingPosition, data: &Data) -> Vec<Line<'static>> {
        let (source, finding) = (row.link(data).source, row.finding(data));
        vec![
            theme::badge(finding.severity).into(),
            cell(self.0.is_none().then(|| source_name(&source.id)), theme::PLAIN),
            cell(finding.object.as_ref().map(format::short_object), theme::QUIET),
            theme::quiet(finding.rule.name()).into(),
            violation(finding),
        ]
    }

    fn describe(&self, row: FindingPosition, data: &Data, words: &mut Words) {
        row.link(data).describe(words);
    }

    fn detail(&self, row: FindingPosition, data: &Data, detail: &mut Detail) -> String {
        evidence(row.link(data), data, detail);
        row.link(data).title()
    }

    fn summary(&self, rows: &[FindingPosition], data: &Data) -> Line<'static> {
        severities(rows.iter().map(|row| row.link(data)))
    }

    fn modes(&self, data: &Data) -> Vec<&'static str> {
        modes([(data.settings.shows_info, "with info"), (true, "labels and selectors")])
    }

    fn nothing(&self, data: &Data, detail: &mut Detail) {
        no_findings("No label or selector is at fault", self.0.as_ref(), data, detail);
    }

    fn focus(&self, row: FindingPosition, data: &Data) -> Focus {
        row.link(data).focus()
    }

    fn offers(&self, row: Option<FindingPosition>, data: &Data) -> Vec<Offer> {
        let mut offers = row.map(|row| row.link(data).offers()).unwrap_or_default();
        offers.extend([(Command::Filter, "filter"), (Command::Info, "info")]);
        offers
    }

    fn handle(&mut self, command: Command, row: Option<FindingPosition>, data: &Data) -> Outcome {
        row.map_or(Outcome::Passed, |row| row.link(data).handle(command))
    }
}

/// Whether the finding is about labels. One about a selector that cannot change counts too.
fn concerns_labels(Finding { rule, field, .. }: &Finding) -> bool {
    let is_stuck_selector = matches!(rule, Rule::ImmutableChange | Rule::LastAppliedStale)
        && field
            .as_ref()
            .is_some_and(|field| field.path().is_under("spec.selector"));
    rule.concerns_labels() || is_stuck_selector
}

fn violation(finding: &Finding) -> Line<'static> {
    let Some(mark) = &finding.mark else {
        return finding.summary.to_string().into();
    };
    let fault = [(mark.range.clone(), theme::BAD.patch(theme::STRONG).underlined())];
    let mut spans = text::spans(&mark.text, 0..mark.text.len(), theme::PLAIN, &fault);
    spans.push(theme::quiet(format!("  {}", mark.reason)));
    spans.into()
}
