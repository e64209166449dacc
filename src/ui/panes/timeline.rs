//! Revisions, hand edits and warnings in one list, under a chart of when they happened.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use jiff::{SignedDuration, Timestamp};
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::list::{Listing, Words, all_clear, cell, modes, tally};
use super::{DocumentPane, Focus, Outcome};
use crate::model::SourceId;
use crate::ui::command::{Command, Offer};
use crate::ui::data::{Data, source_name};
use crate::ui::theme;
use crate::ui::widgets::{Canvas, Column, Detail, chart, split_top};
use crate::view::{self, Answer, Question, Side, TimelineEntry, TimelineKind, format};

const PERIODS: &[(Option<SignedDuration>, &str)] = &[
    (None, "all time"),
    (Some(SignedDuration::from_hours(24)), "last 24h"),
    (Some(SignedDuration::from_hours(2)), "last 2h"),
    (Some(SignedDuration::from_mins(15)), "last 15m"),
];

const GRAVITY_STYLES: [Style; 3] = [theme::ACCENT, theme::DOUBTFUL, theme::BAD];

pub struct Timeline {
    source: Option<SourceId>,
    period: usize,
}

impl Timeline {
    pub fn new(source: Option<SourceId>) -> Timeline {
        Timeline { source, period: 0 }
    }
}

impl Listing for Timeline {
    type Row = usize;
    type Key = (Timestamp, u64);
    const COLUMNS: &[Column] = &[
        Column::new("WHEN (UTC)").optional(1),
        Column::new("AGE").numeric(),
        Column::new("KIND"),
        Column::new("RELEASE").qualified(),
        Column::new("WHAT").main(),
    ];
    const DETAIL_PERCENT: usize = 30;

    fn question(&self) -> Option<Question> {
        Some(Question::Timeline {
            source: self.source.clone(),
            since: PERIODS[self.period].0,
        })
    }

    fn rows(&self, data: &Data) -> Vec<usize> {
        let entries = entries(data);
        (0..entries.len())
            .filter(|&row| !data.settings.faults_only || gravity(entries[row].kind) > 0)
            .collect()
    }

    fn key(&self, row: usize, data: &Data) -> (Timestamp, u64) {
        let entry = &entries(data)[row];
        let object = entry.object.as_ref().map(|object| &object.key);
        (
            entry.time,
            FixedState::default().hash_one((&entry.source, object, &entry.summary)),
        )
    }

    fn cells(&self, row: usize, data: &Data) -> Vec<Line<'static>> {
        let entry = &entries(data)[row];
        vec![
            theme::quiet(format::utc_short(entry.time)).into(),
            theme::quiet(data.age(entry.time)).into(),
            Span::styled(entry.kind.name(), GRAVITY_STYLES[gravity(entry.kind)]).into(),
            cell(self.source.is_none().then(|| source_name(&entry.source)), theme::PLAIN),
            entry.summary.to_string().into(),
        ]
    }

    fn describe(&self, row: usize, data: &Data, words: &mut Words) {
        let entry = &entries(data)[row];
        words.add(&entry.source);
        words.extend([entry.kind.name(), &entry.summary]);
        words.extend(entry.object.as_ref().map(format::short_object));
        words.extend(&entry.managers);
    }

    fn detail(&self, row: usize, data: &Data, detail: &mut Detail) -> String {
        let entry = &entries(data)[row];
        detail.paragraph(&entry.summary, theme::PLAIN);
        detail.list("Details", entry.details.iter().map(|line| &**line));
        detail.list("Object", entry.object.as_ref().map(format::long_object));
        detail.list("By", Some(managers(entry)).filter(|names| !names.is_empty()));
        detail.field("When", &data.moment(entry.time));
        format!("{}  {}", source_name(&entry.source), entry.kind.name())
    }

    fn summary(&self, rows: &[usize], data: &Data) -> Line<'static> {
        let count = |kinds: &[TimelineKind]| {
            rows.iter()
                .filter(|&&row| kinds.contains(&entries(data)[row].kind))
                .count()
        };
        let notes = timeline(data).map_or(0, |timeline| timeline.notes.len());
        tally([
            (
                count(&[TimelineKind::Revision, TimelineKind::Sync]),
                "applied",
                theme::ACCENT,
            ),
            (count(&[TimelineKind::FailedRevision]), "failed", theme::BAD),
            (
                count(&[TimelineKind::Edit, TimelineKind::Change, TimelineKind::Fight]),
                "changed",
                theme::DOUBTFUL,
            ),
            (count(&[TimelineKind::Warning]), "warning", theme::BAD),
            (notes, if notes == 1 { "note (!)" } else { "notes (!)" }, theme::QUIET),
        ])
    }

    fn modes(&self, data: &Data) -> Vec<&'static str> {
        modes([
            (data.settings.faults_only, "faults only"),
            (true, PERIODS[self.period].1),
        ])
    }

    fn nothing(&self, data: &Data, detail: &mut Detail) {
        all_clear("Nothing is on record for this period", data.answer_gaps(), detail);
        detail.list(
            "Note",
            timeline(data)
                .into_iter()
                .flat_map(|timeline| &timeline.notes)
                .map(|note| &**note),
        );
    }

    fn focus(&self, row: usize, data: &Data) -> Focus {
        let entry = &entries(data)[row];
        Focus {
            revision: entry.revision,
            object: entry.object.as_ref().map(|object| object.key.clone()),
            ..Focus::on(&entry.source)
        }
    }

    fn offers(&self, row: Option<usize>, _data: &Data) -> Vec<Offer> {
        let opening = row.map(|_| (Command::Enter, "open"));
        let rest = [
            (Command::Period, "period"),
            (Command::Filter, "filter"),
            (Command::Faults, "faults"),
            (Command::Findings, "findings"),
            (Command::History, "history"),
        ];
        opening.into_iter().chain(rest).collect()
    }

    fn handle(&mut self, command: Command, row: Option<usize>, data: &Data) -> Outcome {
        if command == Command::Period {
            self.period = (self.period + 1) % PERIODS.len();
            return Outcome::Done;
        }
        let (Command::Enter, Some(entry)) = (command, row.map(|row| &entries(data)[row])) else {
            return Outcome::Passed;
        };
        match (entry.kind, entry.previous.zip(entry.revision)) {
            _ if data.source(&entry.source).is_none() => Outcome::Done,
            (TimelineKind::Revision | TimelineKind::FailedRevision, Some((previous, number))) => {
                Outcome::push(DocumentPane::diff(
                    Some(entry.source.clone()),
                    Side::Revision(previous),
                    Side::Revision(number),
                ))
            }
            (TimelineKind::Revision | TimelineKind::FailedRevision | TimelineKind::Sync, _) => {
                Outcome::Instead(Command::History)
            }
            (TimelineKind::Warning, _) => Outcome::Instead(Command::Objects),
            (TimelineKind::Edit | TimelineKind::Change | TimelineKind::Fight, _) => Outcome::Instead(Command::Diff),
        }
    }

    fn draw_above(&self, canvas: &mut Canvas, area: Rect, rows: &[usize], at: usize, data: &Data) -> Rect {
        let Some(&oldest) = rows.last() else { return area };
        if area.height < 12 || area.width < 40 {
            return area;
        }
        let entries = entries(data);
        let age = |row: usize| data.now.duration_since(entries[row].time);
        let (chart, rest) = split_top(area, if area.height >= 30 { 4 } else { 3 });
        let events = rows.iter().map(|&row| (age(row), gravity(entries[row].kind)));
        let span = PERIODS[self.period].0.unwrap_or(age(oldest));
        chart::draw(canvas, chart, span, events, &GRAVITY_STYLES, age(rows[at]));
        rest
    }
}

fn timeline(data: &Data) -> Option<&view::Timeline> {
    if let Some(Answer::Timeline(timeline)) = data.answer.as_deref() {
        Some(timeline)
    } else {
        None
    }
}

fn entries(data: &Data) -> &[TimelineEntry] {
    timeline(data).map_or(&[], |timeline| &timeline.entries)
}

fn managers(entry: &TimelineEntry) -> String {
    entry
        .managers
        .iter()
        .map(|name| &**name)
        .collect::<Vec<_>>()
        .join(" and ")
}

/// Returns 0 for routine, 1 for a change outside a release, 2 for a failure.
fn gravity(kind: TimelineKind) -> usize {
    match kind {
        TimelineKind::Revision | TimelineKind::Sync => 0,
        TimelineKind::Edit | TimelineKind::Change => 1,
        TimelineKind::FailedRevision | TimelineKind::Warning | TimelineKind::Fight => 2,
    }
}
