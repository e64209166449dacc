//! Every source in scope, worst first, each with its worst finding in words.

use std::cmp::Reverse;

use ratatui::text::{Line, Span};

use super::chain::Link;
use super::list::{Listing, Words, age, all_clear, cell, modes, tally};
use super::{Focus, Outcome, evidence};
use crate::model::{Rule, Severity, SourceId, SourceStatus};
use crate::sources::profile;
use crate::ui::command::{Command, Offer};
use crate::ui::data::{Data, source_name};
use crate::ui::navigation::Tab;
use crate::ui::theme;
use crate::ui::widgets::{Column, Detail};
use crate::view::{Coverage, Finding, Freshness, Health, Impact, Source, facts, format};

pub struct Releases;

/// The state of a row. The worst comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RowState {
    Error,
    Warning,
    Partial,
    Loading,
    Ok,
}

impl Listing for Releases {
    type Row = usize;
    type Key = SourceId;
    const COLUMNS: &[Column] = &[
        Column::new(""),
        Column::new("NAMESPACE/NAME").qualified(),
        Column::new("KIND").optional(2),
        Column::new("CHART").optional(3),
        Column::new("REV").numeric().optional(1),
        Column::new("STATUS"),
        Column::new("AGE").numeric(),
        Column::new("WORST FINDING").main().with_tail(),
    ];
    const DETAIL_PERCENT: usize = 50;

    fn rows(&self, data: &Data) -> Vec<usize> {
        let sources = &data.overview.sources;
        let ranked = sources
            .iter()
            .enumerate()
            .map(|(index, source)| (row_state(source), index));
        let is_faulty = |&(row_state, _): &(_, usize)| row_state < RowState::Loading;
        let mut rows: Vec<_> = ranked
            .filter(|row| !data.settings.faults_only || is_faulty(row))
            .collect();
        if data.settings.newest_first {
            rows.sort_by_key(|&(_, index)| Reverse(sources[index].changed));
        } else {
            // The newest alarm is the likeliest culprit, whereas a healthy release is looked up by name.
            rows.sort_by_key(|&(row_state, index)| {
                let source = &sources[index];
                let alarm_time = if row_state < RowState::Partial {
                    source.changed
                } else {
                    None
                };
                (Reverse(source.impact()), row_state, Reverse(alarm_time))
            });
        }
        rows.into_iter().map(|(_, index)| index).collect()
    }

    fn key(&self, row: usize, data: &Data) -> SourceId {
        data.overview.sources[row].id.clone()
    }

    fn cells(&self, row: usize, data: &Data) -> Vec<Line<'static>> {
        let source = &data.overview.sources[row];
        let worst = source.headline();
        let summary = worst.map(|finding| Span::raw(finding.summary.to_string()));
        let (badge, words) = match row_state(source) {
            RowState::Error => (theme::badge(Severity::Error), summary),
            RowState::Warning => (theme::badge(Severity::Warning), summary),
            RowState::Partial => (
                Span::styled(" ?", theme::DOUBTFUL),
                Some(Span::styled(unchecked(source), theme::DOUBTFUL)),
            ),
            RowState::Loading => (theme::quiet(" …"), Some(theme::quiet("checking"))),
            RowState::Ok => (
                Span::styled("ok ", theme::GOOD),
                Some(theme::quiet(matching(source, data))),
            ),
        };
        let tail = match (source.alarms().count(), source.health) {
            (0, Health::Progressing | Health::Stopped | Health::Failing) => {
                Span::styled(format!(", {}", source.health.name()), theme::DOUBTFUL)
            }
            (0 | 1, _) => Span::default(),
            (alarms, _) => theme::quiet(format!(" (+{})", alarms - 1)),
        };
        let status = match source.status {
            Some(status) => cell(Some(status.short_name()), theme::status(status.concern())),
            None if source.id.kind.profile().membership == profile::Membership::Namespace => "applied".into(),
            None => "-".into(),
        };
        vec![
            badge.into(),
            source_name(&source.id).into(),
            theme::quiet(source.id.kind.name()).into(),
            cell(source.chart.as_ref(), theme::QUIET),
            cell(source.revision, theme::PLAIN),
            status,
            age(source.changed, data),
            words.into_iter().chain([tail]).collect(),
        ]
    }

    fn describe(&self, row: usize, data: &Data, words: &mut Words) {
        let source = &data.overview.sources[row];
        words.add(&source.id);
        words.add(source.id.kind.name());
        words.extend(source.status.map(SourceStatus::name));
        words.extend(&source.chart);
        words.extend(source.worst().map(Severity::name));
        words.extend(source.alarms().map(|finding| &finding.summary));
    }

    fn detail(&self, row: usize, data: &Data, detail: &mut Detail) -> String {
        let source = &data.overview.sources[row];
        for root in Link::all(source).filter(|link| link.finding().depth == 0 && link.is_alarming()) {
            if detail.is_full() {
                break;
            }
            detail.blank();
            story(root, detail);
        }
        let is_told = |object| {
            source
                .alarms()
                .any(|it| it.impact == Impact::Failing && it.object.as_ref() == Some(object))
        };
        let unready = source.unready.iter().filter(|it| !is_told(&it.object));
        let unready = unready.map(|it| {
            format!(
                "{}: {}",
                format::short_object(&it.object),
                evidence::with_pointer_to_reason(&it.state())
            )
        });
        detail.list("Health", unready);
        detail.gaps(&source.gaps);
        detail.list("Unchecked", source.unchecked.as_deref());
        detail.blank();
        let revision = source
            .revision
            .map(|number| format!(", revision {number}"))
            .unwrap_or_default();
        let status = source
            .status
            .as_ref()
            .map(|status| format!(", {status}"))
            .unwrap_or_default();
        detail.field(
            "Source",
            &format!("{}{revision}{status}", source.id.kind.profile().title),
        );
        detail.list("Run by", source.controller.as_deref());
        detail.field(
            "Objects",
            &if source.coverage == Coverage::Loading {
                "checking".to_owned()
            } else {
                matching(source, data)
            },
        );
        detail.list("Changed", source.changed.map(|time| data.moment(time)));
        let info = source.findings.len() - source.alarms().count();
        detail.list(
            "Info",
            (info > 0).then(|| {
                let (count, keys) = (format::count(info, "finding"), [Command::Findings, Command::Info]);
                format!("{count} with a harmless reason. Press {}, then {}.", keys[0], keys[1])
            }),
        );
        [source_name(&source.id)]
            .into_iter()
            .chain(source.chart.as_ref().map(ToString::to_string))
            .collect::<Vec<_>>()
            .join("  ")
    }

    fn summary(&self, rows: &[usize], data: &Data) -> Line<'static> {
        let mut counts = [0; 5];
        for &row in rows {
            counts[row_state(&data.overview.sources[row]) as usize] += 1;
        }
        let [error, warning, partial, loading, ok] = counts;
        tally([
            (error, "error", theme::BAD),
            (warning, "warning", theme::DOUBTFUL),
            (partial, "unchecked", theme::DOUBTFUL),
            (ok, "ok", theme::GOOD),
            (loading, "to check", theme::QUIET),
        ])
    }

    fn modes(&self, data: &Data) -> Vec<&'static str> {
        let settings = data.settings;
        modes([
            (settings.faults_only, "faults only"),
            (settings.newest_first, "newest first"),
            (!settings.newest_first, "worst first"),
        ])
    }

    fn nothing(&self, data: &Data, detail: &mut Detail) {
        let news = if data.overview.sources.is_empty() {
            "There is no release, application or applied object"
        } else {
            "No release has a fault"
        };
        all_clear(news, &data.overview.gaps, detail);
        for note in &data.overview.notes {
            detail.blank();
            detail.paragraph(note, theme::QUIET);
        }
    }

    fn focus(&self, row: usize, data: &Data) -> Focus {
        let source = &data.overview.sources[row];
        let worst = Link::worst(source).map(Link::finding);
        let revision = worst.and_then(|worst| worst.unfinished_revision);
        Focus {
            revision,
            finding: worst.map(|worst| worst.id),
            ..Focus::on(&source.id)
        }
    }

    fn offers(&self, row: Option<usize>, data: &Data) -> Vec<Offer> {
        let Some(row) = row else {
            return vec![
                (Command::Faults, "faults"),
                (Command::AllNamespaces, "all namespaces"),
                (Command::Refresh, "refresh"),
            ];
        };
        let has_alarms = data.overview.sources[row].worst().is_some();
        let opening: &[Offer] = if has_alarms {
            &[
                (Command::Enter, "findings"),
                (Command::Diff, "diff"),
                (Command::Objects, "objects"),
            ]
        } else {
            &[(Command::Enter, "objects"), (Command::Diff, "diff")]
        };
        let rest = [
            (Command::History, "history"),
            (Command::Filter, "filter"),
            (Command::Faults, "faults"),
            (Command::Timeline, "timeline"),
            (Command::Yaml, "yaml"),
            (Command::Values, "values"),
            (Command::Copy, "copy"),
            (Command::Save, "save report"),
        ];
        [opening, &rest].concat()
    }

    fn handle(&mut self, command: Command, row: Option<usize>, data: &Data) -> Outcome {
        let (Command::Enter, Some(row)) = (command, row) else {
            return Outcome::Passed;
        };
        let source = &data.overview.sources[row];
        Outcome::Open(
            source.id.clone(),
            if source.worst().is_some() {
                Tab::Findings
            } else {
                Tab::Releases
            },
        )
    }
}

/// Writes a chain from its root cause down, then the fix.
fn story(root: Link, detail: &mut Detail) {
    let finding = root.finding();
    detail.bullet(&theme::badge(finding.severity), &finding.message, theme::PLAIN);
    for consequence in root
        .consequences()
        .iter()
        .filter(|consequence| consequence.severity.is_alarm())
    {
        let branch = Span::styled(
            format!("{}└", "  ".repeat(consequence.depth)),
            theme::severity(consequence.severity),
        );
        detail.bullet(&branch, &consequence.summary, theme::PLAIN);
    }
    evidence::draw(&facts::values(root.proof()), detail);
    // The notes of an outage, or of a failure that nothing explains, are the only account of its cause.
    let needs_notes =
        |it: &&Finding| it.impact == Impact::Failing || it.id == finding.id && it.rule == Rule::ReleaseFailed;
    for (heading, note) in root.chain().iter().filter(needs_notes).flat_map(|it| &it.notes) {
        detail.field(heading, note);
    }
    evidence::fix(root, detail);
}

fn row_state(source: &Source) -> RowState {
    match (source.worst(), source.coverage) {
        (Some(Severity::Error), _) => RowState::Error,
        (Some(_), _) => RowState::Warning,
        (None, Coverage::Partial) => RowState::Partial,
        (None, Coverage::Loading) => RowState::Loading,
        (None, Coverage::Whole) => RowState::Ok,
    }
}

fn matching(source: &Source, data: &Data) -> String {
    if source.objects > 0 && data.overview.freshness == Freshness::Offline {
        return format!("{}, not compared", format::count(source.objects, "object"));
    }
    source.evidence()
}

fn unchecked(source: &Source) -> String {
    let what = source.gaps.first().map(|gap| &gap.what).or(source.unchecked.as_ref());
    what.map_or("only partly checked".to_owned(), |what| format!("unchecked: {what}"))
}
