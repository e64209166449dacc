//! What every list has in common: a table, a filter, a cursor that stays on its row, and that row's detail.

use std::fmt::{Display, Write};
use std::sync::Arc;

use jiff::Timestamp;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Focus, Outcome, Pane};
use crate::model::SourceId;
use crate::ui::command::{Command, Offer};
use crate::ui::data::Data;
use crate::ui::theme;
use crate::ui::widgets::{Canvas, Column, Cursor, Detail, Filter, Table, columns, split_top};
use crate::view::{Answer, Coverage, Gap, Question, Source};

/// How many rows decide the first widths of the columns.
const MEASURED_ROWS: usize = 100;
/// On a tall screen, a long list leaves this many rows to the detail.
const RESERVED_DETAIL_ROWS: usize = 18;
/// From this many columns, a whole table and its detail fit side by side.
const DETAIL_BESIDE_FROM: u16 = 210;

/// What sets one list apart from the others.
pub trait Listing {
    /// A place in the data, good until the data changes.
    type Row: Copy;
    /// What identifies a row even after the data has changed.
    type Key: PartialEq;
    const COLUMNS: &[Column];
    /// The share of a small screen's rows that is kept for the detail.
    const DETAIL_PERCENT: usize;

    fn question(&self) -> Option<Question> {
        None
    }

    fn rows(&self, data: &Data) -> Vec<Self::Row>;
    fn key(&self, row: Self::Row, data: &Data) -> Self::Key;
    fn cells(&self, row: Self::Row, data: &Data) -> Vec<Line<'static>>;
    /// The words that a filter looks at.
    fn describe(&self, row: Self::Row, data: &Data, words: &mut Words);
    /// Fills the detail, and returns its title.
    fn detail(&self, row: Self::Row, data: &Data, detail: &mut Detail) -> String;
    fn summary(&self, rows: &[Self::Row], data: &Data) -> Line<'static>;
    /// How the rows are ordered and narrowed, as in `worst first`.
    fn modes(&self, data: &Data) -> Vec<&'static str>;
    /// Says why there are no rows, once that is known.
    fn nothing(&self, data: &Data, detail: &mut Detail);
    fn focus(&self, row: Self::Row, data: &Data) -> Focus;
    fn offers(&self, row: Option<Self::Row>, data: &Data) -> Vec<Offer>;
    /// Handles a command. The rows are made again after a command that is `Done`.
    fn handle(&mut self, command: Command, row: Option<Self::Row>, data: &Data) -> Outcome;

    /// Draws above the table, and returns the area that is left.
    fn draw_above(&self, _canvas: &mut Canvas, area: Rect, _rows: &[Self::Row], _at: usize, _data: &Data) -> Rect {
        area
    }
}

#[derive(Default)]
pub struct Words(String);

pub struct List<L: Listing> {
    listing: L,
    /// What `rows` point into.
    data: Option<Data>,
    rows: Vec<L::Row>,
    /// How many rows there are without the filter, so that typing one does not move the detail.
    unfiltered: usize,
    /// The selected row's key. It is `None` until the user moves or loading ends, so that the worst row is selected
    /// however late it arrives.
    selected: Option<L::Key>,
    cursor: Cursor,
    table: Table,
    filter: Filter,
    detail_top: usize,
    detail_height: usize,
}

impl<L: Listing> List<L> {
    pub fn new(listing: L) -> List<L> {
        List {
            listing,
            data: None,
            rows: Vec::new(),
            unfiltered: 0,
            selected: None,
            cursor: Cursor::default(),
            table: Table::new(L::COLUMNS),
            filter: Filter::default(),
            detail_top: 0,
            detail_height: 0,
        }
    }

    fn row(&self) -> Option<L::Row> {
        self.rows.get(self.cursor.row).copied()
    }

    fn rebuild(&mut self, data: &Data) {
        self.rows = self.listing.rows(data);
        self.unfiltered = self.rows.len();
        if !self.filter.is_empty() {
            let mut words = Words::default();
            self.rows.retain(|&row| {
                words.0.clear();
                self.listing.describe(row, data, &mut words);
                self.filter.matches(&words.0)
            });
        }
        if self.selected.is_none() {
            self.table = Table::new(L::COLUMNS);
        }
        for &row in self.rows.iter().take(MEASURED_ROWS) {
            self.table.measure(&self.listing.cells(row, data));
        }
        let find = |key: &L::Key| self.rows.iter().position(|&row| self.listing.key(row, data) == *key);
        if let Some(row) = self.selected.as_ref().and_then(find) {
            self.cursor.follow(row);
        } else if !self.rows.is_empty() {
            self.cursor.row = self.cursor.row.min(self.rows.len() - 1);
            if data.is_settled {
                self.select(data);
            }
        }
        self.data = Some(data.clone());
    }

    fn select(&mut self, data: &Data) {
        self.selected = self.row().map(|row| self.listing.key(row, data));
        self.detail_top = 0;
    }

    fn draw_summary(&self, canvas: &mut Canvas, area: Rect, data: &Data) {
        let mut left = self.listing.summary(&self.rows, data);
        left.spans.insert(0, Span::raw(" "));
        let mut right = Line::default();
        if !data.is_settled && data.answer.is_some() {
            right.push_span(theme::quiet("Loading…  "));
        }
        if !data.answer_gaps().is_empty() {
            right.push_span(Span::styled(
                format!("PARTIAL ({} says why)  ", Command::Status),
                theme::DOUBTFUL,
            ));
        }
        if !self.filter.is_empty() {
            right.push_span(Span::styled(
                format!("/{}  ", self.filter.typed()),
                theme::ACCENT.patch(theme::STRONG),
            ));
        }
        if !self.cursor.shows_all(self.rows.len()) {
            right.push_span(theme::quiet(format!("{}/{}  ", self.cursor.row + 1, self.rows.len())));
        }
        right.push_span(theme::quiet(self.listing.modes(data).join(", ") + " "));
        let rest = canvas.right(area, &right);
        canvas.line(rest, &left);
    }

    fn draw_nothing(&self, canvas: &mut Canvas, area: Rect, data: &Data) {
        let area = Rect {
            x: area.x + 1,
            y: area.y + 1,
            ..area
        }
        .intersection(area);
        let mut detail = Detail::new(area.width.saturating_sub(1), area.height.into());
        match data.answer.as_deref() {
            Some(Answer::Refused(reason)) => detail.paragraph(reason, theme::PLAIN),
            _ if !data.is_settled => detail.paragraph("Loading…", theme::QUIET),
            _ if !self.filter.is_empty() => detail.paragraph(
                &format!("Nothing matches. Press {} to clear the filter.", Command::Escape),
                theme::PLAIN,
            ),
            _ => self.listing.nothing(data, &mut detail),
        }
        canvas.lines(area, &detail.rows);
    }

    /// Returns the areas of the table and of the detail, and draws any rule between them.
    fn split(&self, canvas: &mut Canvas, area: Rect) -> (Rect, Rect) {
        let height = usize::from(area.height);
        let most_rows = height - (height * L::DETAIL_PERCENT / 100).min(RESERVED_DETAIL_ROWS);
        // The table needs the width more, so the detail goes beside only a list that would otherwise scroll.
        if area.width < DETAIL_BESIDE_FROM || self.unfiltered < most_rows {
            return split_top(area, columns((self.rows.len() + 1).min(most_rows).max(2)));
        }
        let widths = [Constraint::Fill(2), Constraint::Length(1), Constraint::Fill(1)];
        let [table, rule, detail] = Layout::horizontal(widths).areas(area);
        canvas.rule(rule, "│");
        (table, detail)
    }

    fn draw_table(&mut self, canvas: &mut Canvas, area: Rect, data: &Data) {
        let (_, body) = split_top(area, 1);
        let window = self.cursor.window(self.rows.len(), body.height.into());
        let cells: Vec<_> = self.rows[window.clone()]
            .iter()
            .map(|&row| self.listing.cells(row, data))
            .collect();
        self.table
            .draw(canvas, area, &cells, self.cursor.row.saturating_sub(window.start));
        if !self.filter.is_empty() {
            canvas.mark(body, &self.filter);
        }
        canvas.scrolling = body.top()..body.bottom();
    }

    fn draw_detail(&mut self, canvas: &mut Canvas, area: Rect, row: L::Row, data: &Data) {
        let (rule, body) = split_top(area, 1);
        let body = Rect {
            x: body.x + 1,
            width: body.width.saturating_sub(2),
            ..body
        };
        self.detail_height = body.height.into();
        let mut detail = Detail::new(
            body.width.min(theme::WIDEST_PROSE),
            self.detail_top + self.detail_height + 1,
        );
        let title = self.listing.detail(row, data, &mut detail);
        self.detail_top = self
            .detail_top
            .min(detail.rows.len().saturating_sub(self.detail_height));
        let hint = match (
            self.detail_top > 0,
            detail.rows.len() > self.detail_top + self.detail_height,
        ) {
            (false, false) => "",
            (false, true) => " J more ",
            (true, false) => " K back ",
            (true, true) => " K back  J more ",
        };
        canvas.rule(rule, "─");
        let rest = canvas.right(
            Rect {
                width: rule.width.saturating_sub(1),
                ..rule
            },
            &Line::styled(hint, theme::ACCENT),
        );
        canvas.line(
            rest,
            &Line::from(vec![
                theme::quiet("─"),
                Span::styled(format!(" {title} "), theme::STRONG),
            ]),
        );
        canvas.lines(body, &detail.rows[self.detail_top..]);
    }
}

impl<L: Listing> Pane for List<L> {
    fn question(&self) -> Option<Question> {
        self.listing.question()
    }

    fn update(&mut self, data: &Data) {
        let is_current = self.data.as_ref().is_some_and(|old| {
            let asks = self.listing.question().is_some();
            let is_same = if asks {
                old.has_same_answer(data)
            } else {
                Arc::ptr_eq(&old.overview, &data.overview)
            };
            is_same && old.settings == data.settings && old.is_settled == data.is_settled
        });
        if !is_current {
            self.rebuild(data);
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, data: &Data) {
        let (summary, area) = split_top(area, 1);
        let Some(row) = self.row() else {
            self.draw_summary(canvas, summary, data);
            return self.draw_nothing(canvas, area, data);
        };
        let area = self.listing.draw_above(canvas, area, &self.rows, self.cursor.row, data);
        let (table, detail) = self.split(canvas, area);
        self.draw_table(canvas, table, data);
        self.draw_summary(canvas, summary, data);
        self.draw_detail(canvas, detail, row, data);
    }

    fn handle(&mut self, command: Command, data: &Data) -> Outcome {
        // Where the whole list is in sight, it is the detail that has pages.
        let page = self.detail_height.saturating_sub(1).max(1);
        let has_one_page = self.cursor.shows_all(self.rows.len());
        match command {
            Command::DetailDown => self.detail_top += page.div_ceil(2),
            Command::DetailUp => self.detail_top = self.detail_top.saturating_sub(page.div_ceil(2)),
            Command::PageDown if has_one_page => self.detail_top += page,
            Command::PageUp if has_one_page => self.detail_top = self.detail_top.saturating_sub(page),
            Command::Next => return Outcome::Instead(Command::Down),
            Command::Previous => return Outcome::Instead(Command::Up),
            _ if self.cursor.handle(command, self.rows.len()) => self.select(data),
            _ => {
                let outcome = self.listing.handle(command, self.row(), data);
                if matches!(outcome, Outcome::Done) {
                    self.data = None;
                }
                return outcome;
            }
        }
        Outcome::Done
    }

    fn offers(&self, data: &Data) -> Vec<Offer> {
        self.listing.offers(self.row(), data)
    }

    fn focus(&self, data: &Data) -> Option<Focus> {
        self.row().map(|row| self.listing.focus(row, data))
    }

    fn text(&self, data: &Data) -> Option<String> {
        let mut detail = Detail::new(u16::MAX, usize::MAX);
        let title = self.listing.detail(self.row()?, data, &mut detail);
        Some(format!("{title}\n{}", detail.text()))
    }

    fn filter(&self) -> Option<&Filter> {
        Some(&self.filter)
    }

    fn set_filter(&mut self, filter: Filter, _data: &Data) {
        if !filter.is_empty() {
            (self.selected, self.cursor.row) = (None, 0);
        }
        (self.filter, self.data) = (filter, None);
    }
}

impl Words {
    pub fn add(&mut self, word: impl Display) {
        let _ = write!(self.0, "{word} ");
    }

    pub fn extend(&mut self, words: impl IntoIterator<Item: Display>) {
        for word in words {
            self.add(word);
        }
    }
}

/// A cell for what may be unknown.
pub fn cell(value: Option<impl ToString>, style: Style) -> Line<'static> {
    Span::styled(value.map(|value| value.to_string()).unwrap_or_default(), style).into()
}

pub fn age(time: Option<Timestamp>, data: &Data) -> Line<'static> {
    theme::quiet(time.map_or("?".to_owned(), |time| data.age(time))).into()
}

/// Lists counts, as in `6 error 5 warning`, without those that are zero.
pub fn tally<'a>(counts: impl IntoIterator<Item = (usize, &'a str, Style)>) -> Line<'static> {
    let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
    counts
        .map(|(count, word, style)| Span::styled(format!("{count} {word}  "), style))
        .collect()
}

/// The names of the modes that are on.
pub fn modes<const N: usize>(modes: [(bool, &'static str); N]) -> Vec<&'static str> {
    modes
        .into_iter()
        .filter_map(|(is_on, name)| is_on.then_some(name))
        .collect()
}

/// Says that a list is empty: as good news only where there is no gap.
pub fn all_clear(news: &str, gaps: &[Gap], detail: &mut Detail) {
    if gaps.is_empty() {
        return detail.paragraph(&format!("{news}."), theme::PLAIN);
    }
    detail.paragraph(&format!("{news} in what could be read."), theme::DOUBTFUL);
    detail.gaps(gaps);
}

/// Does what `all_clear` does, for a list that is made of the findings of one source, or of all.
pub fn no_findings(news: &str, source: Option<&SourceId>, data: &Data, detail: &mut Detail) {
    match source.map(|id| data.source(id)) {
        Some(None) => detail.paragraph("This release is no longer there.", theme::PLAIN),
        Some(Some(Source {
            unchecked: Some(reason),
            ..
        })) => detail.styled_field("Unchecked", reason, theme::DOUBTFUL),
        Some(Some(source)) if source.coverage == Coverage::Whole => all_clear(news, &source.gaps, detail),
        _ => all_clear(news, &data.overview.gaps, detail),
    }
}
