//! Each release's path of chart versions, with the findings about a version that was rewritten or republished.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::chain::Link;
use super::evidence::evidence;
use super::list::{Listing, Words, age, all_clear, cell, modes};
use super::{Focus, Outcome};
use crate::model::SourceId;
use crate::ui::command::{Command, Offer};
use crate::ui::data::{Data, source_name};
use crate::ui::navigation::Tab;
use crate::ui::theme;
use crate::ui::widgets::{Column, Detail};
use crate::view::{Answer, Question, VersionPath, VersionStep, format};

/// A row shows this many of the latest steps, and its detail has them all.
const STEPS_IN_A_ROW: usize = 4;

pub struct Versions(pub Option<SourceId>);

impl Versions {
    /// How many findings are about a version. It needs no question.
    pub fn count(source: Option<&SourceId>, data: &Data) -> usize {
        let sources = &data.overview.sources[data.scope(source)];
        sources.iter().map(|source| source.version_findings().count()).sum()
    }
}

impl Listing for Versions {
    type Row = usize;
    type Key = SourceId;
    const COLUMNS: &[Column] = &[
        Column::new(""),
        Column::new("RELEASE").qualified(),
        Column::new("CHART").optional(2),
        Column::new("AGE").numeric(),
        Column::new("VERSIONS").main(),
        Column::new("NOTE"),
    ];
    const DETAIL_PERCENT: usize = 55;

    fn question(&self) -> Option<Question> {
        Some(Question::Versions(self.0.clone()))
    }

    fn rows(&self, data: &Data) -> Vec<usize> {
        let is_faulty = |path| findings(path, data).any(Link::is_alarming);
        let paths = paths(data).iter().enumerate();
        let shown = paths.filter(|(_, path)| !data.settings.faults_only || is_faulty(path));
        shown.map(|(row, _)| row).collect()
    }

    fn key(&self, row: usize, data: &Data) -> SourceId {
        paths(data)[row].source.clone()
    }

    fn cells(&self, row: usize, data: &Data) -> Vec<Line<'static>> {
        let path = &paths(data)[row];
        let finding = findings(path, data).next().map(Link::finding);
        let note = match (path.irregular_steps().next_back(), finding) {
            (Some(step), _) => Some(format!("rev {}: {}", step.revision, step.description())),
            (None, finding) => finding.map(|finding| finding.summary.to_string()),
        };
        vec![
            finding.map(|it| theme::badge(it.severity)).unwrap_or_default().into(),
            cell(self.0.is_none().then(|| source_name(&path.source)), theme::PLAIN),
            cell(Some(&path.chart), theme::QUIET),
            age(path.last_change(), data),
            latest_steps(path),
            cell(note, theme::DOUBTFUL),
        ]
    }

    fn describe(&self, row: usize, data: &Data, words: &mut Words) {
        let path = &paths(data)[row];
        words.add(&path.source);
        words.add(&path.chart);
        words.extend(path.steps.iter().map(|step| &step.version));
        words.extend(path.irregular_steps().map(VersionStep::description));
        findings(path, data).for_each(|link| link.describe(words));
    }

    fn detail(&self, row: usize, data: &Data, detail: &mut Detail) -> String {
        let path = &paths(data)[row];
        for link in findings(path, data) {
            evidence(link, data, detail);
            detail.blank();
        }
        for step in path.steps.iter().rev() {
            let mut words = vec![step.description()];
            words.extend(step.time.map(|time| data.moment(time)));
            let label = format!("Rev {}", step.revision);
            detail.styled_field(&label, &format!("{}: {}", step.version, words.join(", ")), style(step));
        }
        if path.unread > 0 {
            let unread = format::count(path.unread, "older revision");
            let advice = format!(
                "{unread} not read here. Press {} for the whole history.",
                Command::History
            );
            detail.styled_field("", &advice, theme::QUIET);
        }
        format!("{}  {}", source_name(&path.source), path.chart)
    }

    fn summary(&self, _rows: &[usize], _data: &Data) -> Line<'static> {
        "chart versions, oldest to newest".into()
    }

    fn modes(&self, data: &Data) -> Vec<&'static str> {
        modes([(data.settings.faults_only, "faults only"), (true, "irregular first")])
    }

    fn nothing(&self, data: &Data, detail: &mut Detail) {
        let news = if paths(data).is_empty() {
            "Nothing here comes from a chart, or from Argo CD"
        } else {
            "No chart version does harm"
        };
        all_clear(news, &data.overview.gaps, detail);
    }

    fn focus(&self, row: usize, data: &Data) -> Focus {
        let path = &paths(data)[row];
        findings(path, data).next().map_or(Focus::on(&path.source), Link::focus)
    }

    fn offers(&self, row: Option<usize>, data: &Data) -> Vec<Offer> {
        let finding = row.and_then(|row| findings(&paths(data)[row], data).next());
        let mut offers = finding.map_or(vec![(Command::Enter, "history")], Link::offers);
        offers.extend([(Command::Filter, "filter"), (Command::Faults, "faults")]);
        offers
    }

    fn handle(&mut self, command: Command, row: Option<usize>, data: &Data) -> Outcome {
        let Some(path) = row.map(|row| &paths(data)[row]) else {
            return Outcome::Passed;
        };
        match findings(path, data).next() {
            Some(link) => link.handle(command),
            None if command == Command::Enter => Outcome::Open(path.source.clone(), Tab::History),
            None => Outcome::Passed,
        }
    }
}

fn paths(data: &Data) -> &[VersionPath] {
    if let Some(Answer::Versions(versions)) = data.answer.as_deref() {
        &versions.paths
    } else {
        &[]
    }
}

fn findings<'a>(path: &VersionPath, data: &'a Data) -> impl Iterator<Item = Link<'a>> + use<'a> {
    let links = data.source(&path.source).into_iter().flat_map(Link::all);
    links.filter(|link| link.finding().rule.concerns_chart_version())
}

/// Shows the latest steps, as in `… → 1.4.3 → 1.4.4`.
fn latest_steps(path: &VersionPath) -> Line<'static> {
    let skipped = path.steps.len().saturating_sub(STEPS_IN_A_ROW);
    let mut line = Line::default();
    if skipped > 0 || path.unread > 0 {
        line.push_span(theme::quiet("…"));
    }
    for step in &path.steps[skipped..] {
        if !line.spans.is_empty() {
            line.push_span(theme::quiet(" → "));
        }
        line.push_span(Span::styled(step.version.to_string(), style(step)));
    }
    line
}

fn style(step: &VersionStep) -> Style {
    if step.has_failed() {
        theme::BAD
    } else if step.change.is_irregular() {
        theme::DOUBTFUL
    } else {
        theme::PLAIN
    }
}
