//! What the lists of one sort of finding have in common.

use std::cmp::Reverse;

use ratatui::text::Line;

use super::chain::{FindingPosition, Link};
use super::evidence::evidence;
use super::findings::severities;
use super::list::{Listing, Words, cell, no_findings};
use super::{Focus, Outcome};
use crate::model::{FindingId, SourceId};
use crate::ui::command::{Command, Offer};
use crate::ui::data::{Data, Settings, source_name};
use crate::ui::theme;
use crate::ui::widgets::{Column, Detail};
use crate::view::Finding;

/// What sets one such list apart from the others.
pub trait Selection {
    /// The first two are for the severity and the source.
    const COLUMNS: &[Column];
    /// They follow those of the finding under the cursor.
    const OFFERS: &[Offer];

    fn admits(&self, link: Link, data: &Data) -> bool;
    /// From the third column on.
    fn cells(&self, finding: &Finding) -> Vec<Line<'static>>;
    fn modes(&self, settings: Settings) -> Vec<&'static str>;
    /// What an empty list means.
    fn good_news(&self, settings: Settings) -> &'static str;
}

/// The findings that a selection admits, of one source or of all, worst first.
pub struct Selected<S>(pub S, pub Option<SourceId>);

impl<S: Selection> Listing for Selected<S> {
    type Row = FindingPosition;
    type Key = FindingId;
    const COLUMNS: &[Column] = S::COLUMNS;
    const DETAIL_PERCENT: usize = 60;

    fn rows(&self, data: &Data) -> Vec<FindingPosition> {
        let admitted =
            FindingPosition::all(self.1.as_ref(), data).filter(|place| self.0.admits(place.link(data), data));
        let mut rows: Vec<FindingPosition> = admitted.collect();
        rows.sort_by_key(|place| Reverse(place.finding(data).severity));
        rows
    }

    fn key(&self, row: FindingPosition, data: &Data) -> FindingId {
        row.finding(data).id
    }

    fn cells(&self, row: FindingPosition, data: &Data) -> Vec<Line<'static>> {
        let link = row.link(data);
        let source = cell(self.1.is_none().then(|| source_name(&link.source.id)), theme::PLAIN);
        [
            vec![theme::badge(link.finding().severity).into(), source],
            self.0.cells(link.finding()),
        ]
        .concat()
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
        self.0.modes(data.settings)
    }

    fn nothing(&self, data: &Data, detail: &mut Detail) {
        no_findings(self.0.good_news(data.settings), self.1.as_ref(), data, detail);
    }

    fn focus(&self, row: FindingPosition, data: &Data) -> Focus {
        row.link(data).focus()
    }

    fn offers(&self, row: Option<FindingPosition>, data: &Data) -> Vec<Offer> {
        [&row.map(|row| row.link(data).offers()).unwrap_or_default(), S::OFFERS].concat()
    }

    fn handle(&mut self, command: Command, row: Option<FindingPosition>, data: &Data) -> Outcome {
        row.map_or(Outcome::Passed, |row| row.link(data).handle(command))
    }
}
