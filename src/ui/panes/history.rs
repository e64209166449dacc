//! A source's revisions, and what each one changed.

use ratatui::text::{Line, Span};

use super::chain::Link;
use super::list::{Listing, Words, age, all_clear, cell, modes};
use super::{DocumentPane, Focus, Outcome, evidence};
use crate::model::{Concern, Rule, SourceId};
use crate::ui::command::{Command, Offer};
use crate::ui::data::{Data, source_name};
use crate::ui::navigation::Tab;
use crate::ui::theme;
use crate::ui::widgets::{Column, Detail};
use crate::view::{Answer, Question, Revision, Side, facts, format};

pub struct History {
    source: Option<SourceId>,
    /// The revision that the next comparison is with.
    marked: Option<u32>,
}

impl History {
    pub fn new(source: Option<SourceId>) -> History {
        History { source, marked: None }
    }

    /// The revision that Enter compares this one with.
    fn other(&self, revision: &Revision) -> Option<u32> {
        self.marked
            .filter(|&marked| marked != revision.number)
            .or(revision.previous)
    }
}

impl Listing for History {
    type Row = usize;
    type Key = (SourceId, u32);
    const COLUMNS: &[Column] = &[
        Column::new("RELEASE").qualified(),
        Column::new("REV").numeric(),
        Column::new("WHEN (UTC)").optional(2),
        Column::new("AGE").numeric(),
        Column::new("STATUS"),
        Column::new("CHART"),
        Column::new("WHAT CHANGED").main(),
    ];
    const DETAIL_PERCENT: usize = 50;

    fn question(&self) -> Option<Question> {
        Some(Question::History(self.source.clone()))
    }

    fn rows(&self, data: &Data) -> Vec<usize> {
        let revisions = revisions(data);
        (0..revisions.len())
            .filter(|&row| !data.settings.faults_only || has_faltered(&revisions[row]))
            .collect()
    }

    fn key(&self, row: usize, data: &Data) -> (SourceId, u32) {
        (revisions(data)[row].source.clone(), revisions(data)[row].number)
    }

    fn cells(&self, row: usize, data: &Data) -> Vec<Line<'static>> {
        let revision = &revisions(data)[row];
        let mark = if self.marked == Some(revision.number) { "* " } else { "" };
        let last_good = if revision.last_good { "last good: " } else { "" };
        vec![
            cell(
                self.source.is_none().then(|| source_name(&revision.source)),
                theme::PLAIN,
            ),
            vec![
                Span::styled(mark, theme::ACCENT.patch(theme::STRONG)),
                Span::raw(revision.number.to_string()),
            ]
            .into(),
            cell(revision.time.map(format::utc_short), theme::QUIET),
            age(revision.time, data),
            cell(Some(&revision.status), theme::status(revision.status.concern())),
            if self.source.is_some() {
                cell(revision.chart.as_ref(), theme::PLAIN)
            } else {
                Line::default()
            },
            vec![
                Span::styled(last_good, theme::GOOD),
                Span::raw(revision.summary.to_string()),
            ]
            .into(),
        ]
    }

    fn describe(&self, row: usize, data: &Data, words: &mut Words) {
        let revision = &revisions(data)[row];
        words.add(&revision.source);
        words.add(revision.number);
        words.add(revision.status.name());
        words.extend(
            [&revision.summary]
                .into_iter()
                .chain(&revision.chart)
                .chain(&revision.changes),
        );
    }

    fn detail(&self, row: usize, data: &Data, detail: &mut Detail) -> String {
        let revision = &revisions(data)[row];
        if let Some(root) = cause(revision, data) {
            detail.item(
                &Span::styled("Cause", theme::BAD.patch(theme::STRONG)),
                &root.finding().message,
                theme::PLAIN,
            );
            let proof = root.proof();
            evidence::draw(&facts::values(proof), detail);
            evidence::draw(&facts::location(proof), detail);
            evidence::fix(root, detail);
        }
        let speaker = revision.description_heading();
        detail.list(speaker, Some(&*revision.description).filter(|said| !said.is_empty()));
        let changes = if revision.changes.is_empty() {
            std::slice::from_ref(&revision.summary)
        } else {
            &revision.changes
        };
        detail.list("Changed", changes.iter().map(|change| &**change));
        detail.list("Reach", revision.reach.as_deref());
        detail.list(
            "",
            revision
                .objects
                .iter()
                .map(|(object, place)| format!("{}: {place}", format::short_object(object))),
        );
        let app = revision
            .app_version
            .as_ref()
            .map(|version| format!(", app version {version}"))
            .unwrap_or_default();
        detail.list("Chart", revision.chart.as_ref().map(|chart| format!("{chart}{app}")));
        detail.list("When", revision.time.map(|time| data.moment(time)));
        let outcome = revision.reach.as_deref().unwrap_or(revision.status.name());
        match self.source {
            Some(_) => format!("rev {}: {outcome}", revision.number),
            None => format!("{} rev {}: {outcome}", source_name(&revision.source), revision.number),
        }
    }

    fn summary(&self, rows: &[usize], _data: &Data) -> Line<'static> {
        match (&self.source, self.marked) {
            (None, _) => "each release's newest revision".into(),
            (Some(_), None) => format::count(rows.len(), "revision").into(),
            (Some(_), Some(marked)) => Line::styled(
                format!("rev {marked} is marked: {} on another compares them", Command::Enter),
                theme::ACCENT,
            ),
        }
    }

    fn modes(&self, data: &Data) -> Vec<&'static str> {
        modes([(data.settings.faults_only, "faults only"), (true, "newest first")])
    }

    fn nothing(&self, data: &Data, detail: &mut Detail) {
        let news = if revisions(data).is_empty() {
            "There are no revisions"
        } else {
            "No revision failed"
        };
        all_clear(news, data.answer_gaps(), detail);
    }

    fn focus(&self, row: usize, data: &Data) -> Focus {
        let revision = &revisions(data)[row];
        let finding = cause(revision, data).map(|root| root.finding().id);
        Focus {
            revision: Some(revision.number),
            finding,
            ..Focus::on(&revision.source)
        }
    }

    fn offers(&self, row: Option<usize>, data: &Data) -> Vec<Offer> {
        let Some(revision) = row.map(|row| &revisions(data)[row]) else {
            return vec![(Command::Faults, "faults")];
        };
        let mut offers = match self.other(revision) {
            _ if self.source.is_none() => vec![(Command::Enter, "all revisions")],
            None => vec![(Command::Enter, "manifest"), (Command::Mark, "mark")],
            other if other == self.marked => vec![(Command::Enter, "diff to marked"), (Command::Mark, "mark")],
            Some(_) => vec![(Command::Enter, "diff to previous"), (Command::Mark, "mark")],
        };
        offers.extend([
            (Command::Diff, "diff to live"),
            (Command::Plan, "plan rollback"),
            (Command::Values, "values"),
            (Command::Yaml, "manifest"),
            (Command::Filter, "filter"),
        ]);
        offers
    }

    fn handle(&mut self, command: Command, row: Option<usize>, data: &Data) -> Outcome {
        let Some(revision) = row.map(|row| &revisions(data)[row]) else {
            return Outcome::Passed;
        };
        match (command, self.other(revision)) {
            (Command::Enter | Command::Mark, _) if self.source.is_none() => {
                Outcome::Open(revision.source.clone(), Tab::History)
            }
            (Command::Enter, None) => Outcome::Instead(Command::Yaml),
            (Command::Enter, Some(other)) => {
                let (from, to) = (other.min(revision.number), other.max(revision.number));
                Outcome::push(DocumentPane::diff(
                    Some(revision.source.clone()),
                    Side::Revision(from),
                    Side::Revision(to),
                ))
            }
            (Command::Mark, _) => {
                self.marked = Some(revision.number).filter(|&number| self.marked != Some(number));
                Outcome::Done
            }
            _ => Outcome::Passed,
        }
    }
}

fn revisions(data: &Data) -> &[Revision] {
    if let Some(Answer::History(history)) = data.answer.as_deref() {
        &history.revisions
    } else {
        &[]
    }
}

fn has_faltered(revision: &Revision) -> bool {
    matches!(revision.status.concern(), Concern::Failed | Concern::Unfinished)
}

/// The root cause of the newest revision's failure.
fn cause<'a>(revision: &Revision, data: &'a Data) -> Option<Link<'a>> {
    let source = data
        .source(&revision.source)
        .filter(|source| source.revision == Some(revision.number))?;
    let failure =
        Link::all(source).find(|link| matches!(link.finding().rule, Rule::ReleaseFailed | Rule::ReleaseStuck))?;
    has_faltered(revision).then(|| failure.root())
}
