//! Diffs and YAML: the Diff tab, comparisons of revisions, manifests, values, live objects and revealed values.

mod anchor;
mod draw;
mod rows;
mod showing;

use std::fmt::Write;

use anchor::Anchor;
use draw::{Pen, after};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use rows::{Content, MARGIN, Row, Shape};
use showing::{Showing, ask_otherwise};

use super::{Focus, Outcome, Pane};

use crate::mask::Text;
use crate::model::{ObjectKey, SourceId};
use crate::ui::command::{Command, Offer};
use crate::ui::data::Data;
use crate::ui::theme;
use crate::ui::widgets::{Canvas, Cursor, Detail, Filter, line_look, split_top, text};
use crate::view::{self, Answer, Change, Document, Field, LineKind, Plan, Question, Section, Side, Subject};

const SIDEWAYS_STEP: usize = 8;
const WIDEST_GUTTER: usize = 26;

pub struct DocumentPane {
    question: Question,
    /// What `rows` were laid out from, and how.
    laid_out: Option<(Data, Shape)>,
    rows: Vec<Row>,
    cursor: Cursor,
    /// Where the cursor is to go once there is a document.
    anchor: Option<Anchor>,
    search: Filter,
    width: u16,
    left: usize,
    /// Whether the sides are shown side by side. `None` leaves that to the width.
    is_split: Option<bool>,
    wraps: bool,
    shows_managers: bool,
}

impl DocumentPane {
    pub fn new(question: Question) -> DocumentPane {
        DocumentPane {
            question,
            laid_out: None,
            rows: Vec::new(),
            cursor: Cursor::default(),
            anchor: None,
            search: Filter::default(),
            width: 0,
            left: 0,
            is_split: None,
            wraps: true,
            shows_managers: true,
        }
    }

    pub fn diff(source: Option<SourceId>, from: Side, to: Side) -> DocumentPane {
        DocumentPane::new(Question::Diff {
            source,
            from,
            to,
            subject: Subject::Objects,
            all_fields: false,
        })
    }

    /// Starts at this object, and at this field of it.
    pub fn at(self, object: Option<ObjectKey>, field: Option<Field>) -> DocumentPane {
        DocumentPane {
            anchor: object.map(|object| Anchor::Object(object, field)),
            ..self
        }
    }

    /// Starts at this line, from 1, of this template.
    pub fn at_line(self, place: Option<(Text, usize)>) -> DocumentPane {
        DocumentPane {
            anchor: place.map(|(template, line)| Anchor::Template(template, line)),
            ..self
        }
    }

    fn shape(&self, document: &Document) -> Shape {
        let lines = document.sections.iter().flat_map(|section| &section.lines);
        let managers = lines
            .filter_map(|line| line.manager.as_deref())
            .map(|name| text::width(name) + 2);
        let has_gutter = self.shows_managers && Showing::of(&self.question) == Showing::LiveObjects;
        Shape {
            width: self.width.into(),
            gutter: if has_gutter {
                managers
                    .max()
                    .unwrap_or(0)
                    .min(WIDEST_GUTTER)
                    .min(usize::from(self.width) / 4)
                    .max(2)
            } else {
                0
            },
            is_split: document.sides.is_some() && self.is_split.unwrap_or(self.width >= theme::WIDE),
            wraps: self.wraps,
            names_sources: matches!(self.question, Question::Diff { source: None, .. }),
        }
    }

    /// Drops the rows, and remembers the cursor's place in them.
    fn invalidate(&mut self) {
        if let Some((old, _)) = self.laid_out.take()
            && self.cursor.row > 0
            && let Some(anchor) = document(&old).and_then(|old| Anchor::at(old, self.rows.get(self.cursor.row)?))
        {
            self.anchor = Some(anchor);
        }
        self.rows.clear();
    }

    fn restore(&mut self, document: &Document, is_settled: bool) {
        let Some(anchor) = self.anchor.take() else { return };
        match (anchor.find(document, &self.rows), &anchor) {
            (Some(row), Anchor::Object(..) | Anchor::Template(..)) => self.cursor.jump(row),
            (Some(row), Anchor::Line { .. }) => self.cursor.follow(row),
            (None, _) if is_settled => {}
            (None, _) => self.anchor = Some(anchor),
        }
    }

    fn under_cursor<'a>(&self, data: &'a Data) -> Option<(&'a Section, Option<&'a view::Line>)> {
        let row = self.rows.get(self.cursor.row)?;
        let section = &document(data)?.sections[row.section?];
        Some((section, row.piece().map(|piece| &section.lines[piece.line])))
    }

    /// Goes to the next match or, with no search, the next change or object. `skip` is 0 to accept the cursor's row.
    fn seek(&mut self, document: &Document, is_forward: bool, skip: usize) -> Outcome {
        let count = self.rows.len();
        let step = |by| {
            (if is_forward {
                self.cursor.row + by
            } else {
                self.cursor.row + count - by
            }) % count
        };
        let Some(row) = (skip..count + skip).map(step).find(|&row| self.is_stop(document, row)) else {
            return Outcome::say(if self.search.is_empty() {
                "There is no change to go to."
            } else {
                "Nothing matches."
            });
        };
        self.cursor.jump(row);
        Outcome::Done
    }

    fn is_stop(&self, document: &Document, index: usize) -> bool {
        let row = &self.rows[index];
        let Some(section) = row.section.map(|section| &document.sections[section]) else {
            return false;
        };
        let is_title = matches!(row.content, Content::Title { .. });
        if !self.search.is_empty() {
            let mut starts = row.pieces().filter(|piece| piece.bytes.start == 0);
            return is_title && self.search.matches(&section.title)
                || starts.any(|piece| self.search.matches(&section.lines[piece.line].text));
        }
        if is_title {
            return document.sides.is_none() || section.change != Change::Same && section.lines.is_empty();
        }
        row.is_change(document) && !self.rows[index - 1].is_change(document)
    }

    /// Names the sides, each over its own half where there are two.
    fn draw_legend(&self, canvas: &mut Canvas, area: Rect, document: &Document, shape: Shape, is_settled: bool) {
        let mut legend = Line::raw(" ");
        if let Some((from, to)) = &document.sides {
            legend.push_span(Span::styled(format!("- {from}  "), theme::BAD));
            let to = Span::styled(format!("+ {to}  "), theme::GOOD);
            if shape.is_split {
                legend.push_span(" ".repeat(shape.right_half().saturating_sub(text::line_width(&legend))));
            }
            legend.push_span(to);
        }
        if !self.search.is_empty() {
            legend.push_span(Span::styled(
                format!("/{}  ", self.search.typed()),
                theme::ACCENT.patch(theme::STRONG),
            ));
        }
        if !is_settled {
            legend.push_span(theme::quiet("Loading…"));
        } else if shape.fits_summary(document) {
            legend.push_span(theme::quiet(document.summary.to_string()));
            legend.extend((shape.gutter > 0).then(|| theme::quiet(", with the tool that last wrote each field")));
        }
        canvas.line(area, &legend);
    }
}

impl Pane for DocumentPane {
    fn title(&self) -> &'static str {
        Showing::of(&self.question).title()
    }

    fn question(&self) -> Option<Question> {
        Some(self.question.clone())
    }

    fn update(&mut self, data: &Data) {
        if self.laid_out.as_ref().is_some_and(|(old, _)| old.has_same_answer(data)) {
            return;
        }
        self.invalidate();
        let Some(document) = document(data) else { return };
        if self.width == 0 {
            return;
        }
        let shape = self.shape(document);
        self.rows = rows::lay_out(document, shape);
        self.laid_out = Some((data.clone(), shape));
        self.restore(document, data.is_settled);
        self.cursor.row = self.cursor.row.min(self.rows.len().saturating_sub(1));
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, data: &Data) {
        let (summary, body) = split_top(area, 1);
        self.cursor.resize(body.height.into());
        if self.width != area.width {
            self.width = area.width;
            self.invalidate();
            self.update(data);
        }
        let (Some(document), Some((_, shape))) = (document(data), &self.laid_out) else {
            let mut detail = Detail::new(body.width.saturating_sub(2), body.height.into());
            match data.answer.as_deref() {
                Some(Answer::Refused(reason)) => detail.paragraph(reason, theme::PLAIN),
                _ => detail.paragraph("Loading…", theme::QUIET),
            }
            return canvas.lines(after(body, MARGIN), &detail.rows);
        };
        self.draw_legend(canvas, summary, document, *shape, data.is_settled);

        let pen = Pen {
            document,
            shape: *shape,
            left: self.left,
            search: &self.search,
            data,
        };
        let window = self.cursor.window(self.rows.len(), body.height.into());
        for (area, index) in body.rows().zip(window.clone()) {
            let row = &self.rows[index];
            match row.section {
                // The title of a section that began further up stays in sight.
                Some(section) if index == window.start && index != self.cursor.row && row.piece().is_some() => {
                    pen.title(canvas, after(area, MARGIN), &document.sections[section], false);
                }
                _ => pen.row(canvas, area, row),
            }
            if index == self.cursor.row && !document.sections.is_empty() {
                canvas.buffer.set_style(area, theme::STRONG);
                canvas.line(area, &Line::styled("›", theme::SELECTED));
            }
        }
        canvas.scrolling = (body.top() + 1).min(body.bottom())..body.bottom();
    }

    fn handle(&mut self, command: Command, data: &Data) -> Outcome {
        match (command, document(data)) {
            _ if self.cursor.handle(command, self.rows.len()) => self.anchor = None,
            (Command::Next | Command::Previous, Some(document)) => {
                return self.seek(document, command == Command::Next, 1);
            }
            (Command::Right, _) if !self.wraps => self.left += SIDEWAYS_STEP,
            (Command::Left, _) if !self.wraps => self.left = self.left.saturating_sub(SIDEWAYS_STEP),
            _ => {
                let showing = Showing::of(&self.question);
                match command {
                    // Live objects always open with their managers.
                    _ if ask_otherwise(&mut self.question, command) => self.shows_managers = true,
                    Command::Wrap => (self.wraps, self.left) = (!self.wraps, 0),
                    Command::SideBySide => self.is_split = Some(!self.is_split.unwrap_or(self.width >= theme::WIDE)),
                    Command::Managers if matches!(self.question, Question::Show { .. }) => self.shows_managers ^= true,
                    Command::Enter => return Outcome::Instead(Command::Blame),
                    _ if showing.opening_command() == Some(command) => return Outcome::Done,
                    _ => return Outcome::Passed,
                }
                self.invalidate();
            }
        }
        Outcome::Done
    }

    fn offers(&self, data: &Data) -> Vec<Offer> {
        let line = self.under_cursor(data).and_then(|(_, line)| line);
        Showing::of(&self.question).offers(line.is_some_and(|line| line.kind == LineKind::Hidden))
    }

    fn focus(&self, data: &Data) -> Option<Focus> {
        let (section, line) = self.under_cursor(data)?;
        let revision = match self.question {
            Question::Diff {
                to: Side::Revision(number),
                ..
            }
            | Question::Show {
                side: Side::Revision(number),
                ..
            } => Some(number),
            _ => None,
        };
        let object = section.object.as_ref().map(|object| object.key.clone());
        Some(Focus {
            revision,
            object,
            field: line.and_then(|line| line.field.clone()),
            ..Focus::on(&section.source)
        })
    }

    /// A rollback's command, or else the section under the cursor.
    fn text(&self, data: &Data) -> Option<String> {
        if let Some(Answer::Plan(plan)) = data.answer.as_deref()
            && let Some(command) = plan.sources.first().and_then(|source| source.command.as_ref())
        {
            return Some(command.to_string());
        }
        let (section, _) = self.under_cursor(data)?;
        let Some((from, to)) = &document(data)?.sides else {
            return Some(
                section
                    .lines
                    .iter()
                    .map(|line| &*line.text)
                    .collect::<Vec<_>>()
                    .join("\n"),
            );
        };
        let mut text = format!("{} (- {from}, + {to})", section.title);
        for line in &section.lines {
            let sign = if line.kind == LineKind::Fold {
                "#"
            } else {
                line_look(line.kind).0
            };
            write!(text, "\n{sign} {}", line.text).ok()?;
        }
        Some(text)
    }

    fn position(&self) -> Option<(usize, usize)> {
        (!self.cursor.shows_all(self.rows.len())).then_some((self.cursor.row + 1, self.rows.len()))
    }

    fn filter(&self) -> Option<&Filter> {
        Some(&self.search)
    }

    fn set_filter(&mut self, filter: Filter, data: &Data) {
        self.search = filter;
        if !self.search.is_empty()
            && let Some(document) = document(data)
        {
            self.seek(document, true, 0);
        }
    }
}

fn document(data: &Data) -> Option<&Document> {
    match data.answer.as_deref()? {
        Answer::Document(document) | Answer::Plan(Plan { document, .. }) => Some(document),
        _ => None,
    }
}
