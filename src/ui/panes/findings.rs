//! Findings as chains: each root cause, with its consequences folded under it.

use std::cmp::Reverse;
use std::collections::HashSet;

use ratatui::text::{Line, Span};

use super::chain::{FindingPosition, Link};
use super::evidence::evidence;
use super::list::{Listing, Words, age, cell, modes, no_findings, tally};
use super::{Focus, Outcome};
use crate::model::{FindingId, Severity, SourceId};
use crate::ui::command::{Command, Offer};
use crate::ui::data::{Data, source_name};
use crate::ui::theme;
use crate::ui::widgets::{Column, Detail};
use crate::view::Impact;
use crate::view::format;

pub struct Findings {
    source: Option<SourceId>,
    /// The chains that the user has folded or unfolded. Chains start unfolded for one source, and folded for the whole
    /// scope.
    turned: HashSet<FindingId>,
}

impl Findings {
    pub fn new(source: Option<SourceId>) -> Findings {
        Findings {
            source,
            turned: HashSet::new(),
        }
    }

    pub fn count(source: Option<&SourceId>, data: &Data) -> usize {
        FindingPosition::all(source, data)
            .filter(|place| is_shown(place.link(data), data))
            .count()
    }

    fn is_folded(&self, link: Link) -> bool {
        link.finding().depth == 0 && self.source.is_none() != self.turned.contains(&link.finding().id)
    }

    /// The findings that a row stands for.
    fn covered<'a>(&self, row: FindingPosition, data: &'a Data) -> impl Iterator<Item = Link<'a>> {
        let count = if self.is_folded(row.link(data)) { usize::MAX } else { 1 };
        row.with_consequences(data)
            .take(count)
            .map(|place| place.link(data))
            .filter(|link| is_shown(*link, data))
    }
}

impl Listing for Findings {
    type Row = FindingPosition;
    type Key = FindingId;
    const COLUMNS: &[Column] = &[
        Column::new(""),
        Column::new("AGE").numeric(),
        Column::new("RELEASE").qualified(),
        Column::new("WHAT").main().with_tail(),
        Column::new("OBJECT").qualified().optional(1),
        Column::new("BY").optional(2),
    ];
    const DETAIL_PERCENT: usize = 55;

    fn rows(&self, data: &Data) -> Vec<FindingPosition> {
        let is_root = |place: &FindingPosition| place.finding(data).depth == 0 && is_shown(place.link(data), data);
        let mut roots: Vec<FindingPosition> = FindingPosition::all(self.source.as_ref(), data)
            .filter(is_root)
            .collect();
        let newest = |root: &FindingPosition| root.link(data).chain().iter().filter_map(|finding| finding.time).max();
        let worst = |root: &FindingPosition| root.link(data).chain().iter().map(|finding| finding.severity).max();
        if data.settings.newest_first {
            roots.sort_by_cached_key(|root| Reverse(newest(root)));
        } else if self.source.is_none() {
            roots.sort_by_cached_key(|root| Reverse((Impact::of(root.link(data).chain()), worst(root), newest(root))));
        }
        let chain = |root: FindingPosition| {
            root.with_consequences(data)
                .take(if self.is_folded(root.link(data)) { 1 } else { usize::MAX })
        };
        roots
            .into_iter()
            .flat_map(chain)
            .filter(|place| is_shown(place.link(data), data))
            .collect()
    }

    fn key(&self, row: FindingPosition, data: &Data) -> FindingId {
        row.finding(data).id
    }

    fn cells(&self, row: FindingPosition, data: &Data) -> Vec<Line<'static>> {
        let (link, finding) = (row.link(data), row.finding(data));
        let branch = finding
            .depth
            .checked_sub(1)
            .map(|depth| format!("{}└ ", "  ".repeat(depth)))
            .unwrap_or_default();
        let folded = self.covered(row, data).count().saturating_sub(1);
        let folded = if folded > 0 {
            format!(" (+{folded})")
        } else {
            String::new()
        };
        let worst = self.covered(row, data).map(|link| link.finding().severity).max();
        vec![
            theme::badge(worst.unwrap_or(finding.severity)).into(),
            age(finding.time, data),
            cell(
                (self.source.is_none() && finding.depth == 0).then(|| source_name(&link.source.id)),
                theme::PLAIN,
            ),
            vec![
                theme::quiet(branch),
                Span::raw(finding.summary.to_string()),
                theme::quiet(folded),
            ]
            .into(),
            cell(finding.object.as_ref().map(format::short_object), theme::QUIET),
            cell(finding.actor.as_ref().map(|actor| &actor.manager), theme::QUIET),
        ]
    }

    fn describe(&self, row: FindingPosition, data: &Data, words: &mut Words) {
        self.covered(row, data).for_each(|link| link.describe(words));
    }

    fn detail(&self, row: FindingPosition, data: &Data, detail: &mut Detail) -> String {
        evidence(row.link(data), data, detail);
        row.link(data).title()
    }

    fn summary(&self, rows: &[FindingPosition], data: &Data) -> Line<'static> {
        severities(rows.iter().flat_map(|&row| self.covered(row, data)))
    }

    fn modes(&self, data: &Data) -> Vec<&'static str> {
        let settings = data.settings;
        modes([
            (settings.shows_info, "with info"),
            (settings.newest_first, "newest first"),
            (!settings.newest_first, "worst first"),
        ])
    }

    fn nothing(&self, data: &Data, detail: &mut Detail) {
        no_findings("There is no alarm", self.source.as_ref(), data, detail);
        let hidden = FindingPosition::all(self.source.as_ref(), data).count();
        if hidden > 0 {
            detail.blank();
            detail.paragraph(
                &format!(
                    "Press {} to show {} with a harmless reason.",
                    Command::Info,
                    format::count(hidden, "finding")
                ),
                theme::QUIET,
            );
        }
    }

    fn focus(&self, row: FindingPosition, data: &Data) -> Focus {
        row.link(data).focus()
    }

    fn offers(&self, row: Option<FindingPosition>, data: &Data) -> Vec<Offer> {
        let mut offers = Vec::new();
        if let Some(link) = row.map(|row| row.link(data)) {
            offers = link.offers();
            if !link.root().consequences().is_empty() {
                offers.insert(3, (Command::Mark, if self.is_folded(link) { "unfold" } else { "fold" }));
            }
        }
        offers.extend([
            (Command::Filter, "filter"),
            (Command::Info, "info"),
            (Command::Save, "save report"),
        ]);
        offers
    }

    fn handle(&mut self, command: Command, row: Option<FindingPosition>, data: &Data) -> Outcome {
        let Some(link) = row.map(|row| row.link(data)) else {
            return Outcome::Passed;
        };
        if command != Command::Mark {
            return link.handle(command);
        }
        let root = link.root().finding().id;
        if !self.turned.remove(&root) {
            self.turned.insert(root);
        }
        Outcome::Done
    }
}

pub fn is_shown(link: Link, data: &Data) -> bool {
    data.settings.shows_info || link.is_alarming()
}

/// Counts the findings by severity, as in `3 error 1 warning`.
pub fn severities<'a>(links: impl Iterator<Item = Link<'a>>) -> Line<'static> {
    let mut counts = [0; 3];
    links.for_each(|link| counts[link.finding().severity as usize] += 1);
    let levels = [Severity::Error, Severity::Warning, Severity::Info];
    tally(levels.map(|level| (counts[level as usize], level.name(), theme::severity(level))))
}
