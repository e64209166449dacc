//! A source's objects, with health beside drift, which shows whether a drift is what hurts.

use std::cmp::Reverse;

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::chain::Link;
use super::evidence;
use super::list::{Listing, Words, cell, modes, no_findings, tally};
use super::{Focus, Outcome};
use crate::model::{ObjectKey, SourceId};
use crate::ui::command::{Command, Offer};
use crate::ui::data::Data;
use crate::ui::theme;
use crate::ui::widgets::{Column, Detail};
use crate::view::{Answer, Health, ObjectRow, Question, format};

pub struct Objects(pub SourceId);

impl Objects {
    fn findings<'a>(&self, key: &'a ObjectKey, data: &'a Data) -> impl Iterator<Item = Link<'a>> {
        let links = data.source(&self.0).into_iter().flat_map(Link::all);
        links.filter(move |link| link.finding().object.as_ref().is_some_and(|object| object.key == *key))
    }
}

impl Listing for Objects {
    type Row = usize;
    type Key = ObjectKey;
    const COLUMNS: &[Column] = &[
        Column::new(""),
        Column::new("OBJECT").qualified(),
        Column::new("NAMESPACE").optional(2),
        Column::new("HEALTH"),
        Column::new("ROLLOUT").optional(1),
        Column::new("DRIFT").main(),
    ];
    const DETAIL_PERCENT: usize = 40;

    fn question(&self) -> Option<Question> {
        Some(Question::Objects(self.0.clone()))
    }

    fn rows(&self, data: &Data) -> Vec<usize> {
        let objects = objects(data);
        let trouble = |row: usize| {
            (
                objects[row].health == Health::Failing,
                objects[row].alarm,
                objects[row].health == Health::Progressing,
            )
        };
        let mut rows: Vec<usize> = (0..objects.len())
            .filter(|&row| !data.settings.faults_only || trouble(row) != (false, None, false))
            .collect();
        rows.sort_by_key(|&row| Reverse(trouble(row)));
        rows
    }

    fn key(&self, row: usize, data: &Data) -> ObjectKey {
        objects(data)[row].object.key.clone()
    }

    fn cells(&self, row: usize, data: &Data) -> Vec<Line<'static>> {
        let row = &objects(data)[row];
        let other_namespace = if row.object.key.namespace == self.0.namespace {
            None
        } else {
            row.object.namespace.as_ref()
        };
        vec![
            row.alarm.map_or(Span::raw("   "), theme::badge).into(),
            format::short_object(&row.object).into(),
            cell(other_namespace, theme::QUIET),
            Span::styled(row.health.name(), style(row.health)).into(),
            cell(Some(&row.rollout), theme::PLAIN),
            cell(
                Some(&row.drift),
                if row.alarm.is_some() {
                    theme::PLAIN
                } else {
                    theme::QUIET
                },
            ),
        ]
    }

    fn describe(&self, row: usize, data: &Data, words: &mut Words) {
        let row = &objects(data)[row];
        words.add(format::short_object(&row.object));
        words.extend([&row.object.kind, row.health.name(), &row.rollout, &row.drift]);
    }

    fn detail(&self, row: usize, data: &Data, detail: &mut Detail) -> String {
        let row = &objects(data)[row];
        let state = row.health.with(&row.rollout);
        if !state.is_empty() {
            detail.styled_field("Health", &state, style(row.health));
        }
        detail.list("Because", row.reasons.iter().map(|reason| &**reason));
        detail.field("Drift", &row.drift);
        for link in self.findings(&row.object.key, data) {
            detail.blank();
            evidence::with_health(link, None, data, detail);
        }
        format::long_object(&row.object)
    }

    fn summary(&self, rows: &[usize], data: &Data) -> Line<'static> {
        let count = |holds: fn(&ObjectRow) -> bool| rows.iter().filter(|&&row| holds(&objects(data)[row])).count();
        tally([
            (
                rows.len(),
                if rows.len() == 1 { "object" } else { "objects" },
                theme::PLAIN,
            ),
            (count(|row| row.alarm.is_some()), "with findings", theme::DOUBTFUL),
            (count(|row| row.health == Health::Failing), "failing", theme::BAD),
            (
                count(|row| row.health == Health::Progressing),
                "rolling out",
                theme::DOUBTFUL,
            ),
        ])
    }

    fn modes(&self, data: &Data) -> Vec<&'static str> {
        modes([(data.settings.faults_only, "faults only"), (true, "worst first")])
    }

    fn nothing(&self, data: &Data, detail: &mut Detail) {
        let news = if objects(data).is_empty() {
            "There are no objects"
        } else {
            "No object has a fault"
        };
        no_findings(news, Some(&self.0), data, detail);
    }

    fn focus(&self, row: usize, data: &Data) -> Focus {
        let key = &objects(data)[row].object.key;
        let alarm = self.findings(key, data).find(|link| link.is_alarming());
        alarm.map_or_else(
            || Focus {
                object: Some(key.clone()),
                ..Focus::on(&self.0)
            },
            Link::focus,
        )
    }

    fn offers(&self, row: Option<usize>, data: &Data) -> Vec<Offer> {
        let opening = match row.map(|row| objects(data)[row].alarm) {
            Some(Some(_)) => &[
                (Command::Enter, "diff"),
                (Command::Yaml, "yaml"),
                (Command::Copy, "copy fix"),
            ][..],
            Some(None) => &[(Command::Enter, "yaml"), (Command::Diff, "diff")],
            None => &[],
        };
        [
            opening,
            &[
                (Command::Filter, "filter"),
                (Command::Faults, "faults"),
                (Command::Values, "values"),
            ],
        ]
        .concat()
    }

    fn handle(&mut self, command: Command, row: Option<usize>, data: &Data) -> Outcome {
        match (command, row.map(|row| objects(data)[row].alarm)) {
            (Command::Enter, Some(Some(_))) => Outcome::Instead(Command::Diff),
            (Command::Enter, Some(None)) => Outcome::Instead(Command::Yaml),
            _ => Outcome::Passed,
        }
    }
}

fn objects(data: &Data) -> &[ObjectRow] {
    if let Some(Answer::Objects(rows)) = data.answer.as_deref() {
        rows
    } else {
        &[]
    }
}

fn style(health: Health) -> Style {
    match health {
        Health::Unknown => theme::PLAIN,
        Health::Ready => theme::GOOD,
        Health::Progressing | Health::Stopped => theme::DOUBTFUL,
        Health::Failing => theme::BAD,
    }
}
