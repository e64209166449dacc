//! Reports for a terminal or a pipe.

use std::fmt::{Display, Write};

use annotate_snippets::Renderer;
use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::outline::{Block, Entry, Evidence, Fact, Outline, Row, Tone};
use super::{Report, excerpt};
use crate::model::FixStep;
use crate::view::{Fix, Gap, Line, LineKind};
use crate::wrap::wrap;

/// What the stream can show.
#[derive(Clone, Copy, Debug)]
pub struct Look {
    pub colour: bool,
    pub ascii: bool,
    /// The width to wrap at. It is `None` for a pipe or a file, where whole lines are easier to search.
    pub width: Option<usize>,
}

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// The width of a fact's heading and the space after it.
const HEADING_WIDTH: usize = 10;

/// Prose is never squeezed into fewer columns than this.
const NARROWEST: usize = 24;

pub fn render(report: Report, look: Look) -> String {
    let outline = Outline::of(report);
    let mut page = Page {
        text: String::new(),
        look,
    };
    if let Some(scope) = &outline.scope {
        page.wrapped(0, scope, DIM);
    }
    if let (true, Some(verdict)) = (outline.leads_with_verdict && !outline.body.is_empty(), &outline.verdict) {
        page.labelled(0, verdict.word, verdict.tone, &verdict.detail, BOLD);
    }
    let mut is_under_subheading = false;
    for block in &outline.body {
        if !is_under_subheading {
            page.space();
        }
        page.block(block);
        is_under_subheading = matches!(block, Block::Subheading(_));
    }
    page.space();
    if !outline.digest.is_empty() {
        page.table(&["SEVERITY", "RELEASE", "ROOT CAUSE"], &outline.digest);
        page.space();
    }
    for note in &outline.notes {
        page.labelled(0, "note", Tone::Info, note, PLAIN);
    }
    page.gaps(&outline.gaps);
    if let Some(verdict) = &outline.verdict {
        page.labelled(0, verdict.word, verdict.tone, &verdict.detail, PLAIN);
    }
    page.finish()
}

/// Renders an error. The first line says what failed. Any others say what that costs, and what to do.
pub fn error(message: &str, look: Look) -> String {
    let mut page = Page {
        text: String::new(),
        look,
    };
    let (what, advice) = message.split_once('\n').unwrap_or((message, ""));
    page.error(what, advice);
    page.finish()
}

/// Renders the gaps alone, as errors.
pub fn gaps(gaps: &[&Gap], look: Look) -> String {
    let mut page = Page {
        text: String::new(),
        look,
    };
    page.gaps(gaps);
    page.finish()
}

/// A `margin` indents only a line that has not begun, so evidence can start beside its heading.
struct Page {
    text: String,
    look: Look,
}

impl Page {
    fn block(&mut self, block: &Block) {
        match block {
            Block::Heading(title, about) => {
                self.titled(title, about);
                let width = format!("{title}  {about}").trim_end().width().min(self.room(0));
                self.line(0, if self.look.ascii { "-" } else { "─" }.repeat(width), DIM);
            }
            Block::Entry(entry) => self.entry(entry),
            Block::Facts(facts) => self.facts(0, facts),
            Block::Table(header, rows) => self.table(header, rows),
            Block::Grid(header, rows) => self.table(&header.iter().map(String::as_str).collect::<Vec<_>>(), rows),
            Block::Sides(from, to) => {
                self.put(format_args!("- {from}   "), style(Tone::Removed));
                self.line(0, format_args!("+ {to}"), style(Tone::Added));
            }
            Block::Section(title, about, lines) => {
                self.titled(title, about);
                self.diff(0, lines);
            }
            Block::Subheading(title) => self.line(0, title, BOLD),
            Block::List(title, items) => {
                self.line(0, title, BOLD);
                for item in items {
                    self.wrapped(2, item, PLAIN);
                }
            }
            Block::Prose(prose) => self.wrapped(0, prose, PLAIN),
            Block::Code(code) => code.lines().for_each(|line| self.line(4, line, PLAIN)),
            Block::Chart(counts, caption) => {
                let bars: Vec<_> = if self.look.ascii {
                    "_.:-=+*#"
                } else {
                    "_▂▃▄▅▆▇█"
                }
                .chars()
                .collect();
                let most = counts.iter().copied().max().unwrap_or_default().max(1);
                let chart: String = counts
                    .iter()
                    .map(|count| bars[(count * (bars.len() - 1)).div_ceil(most)])
                    .collect();
                self.put(chart, style(Tone::Info));
                self.line(0, format_args!("  {caption}"), PLAIN);
            }
        }
    }

    fn titled(&mut self, title: &str, about: &str) {
        let margin = title.width() + 2;
        if about.is_empty() || margin + NARROWEST > self.room(0) {
            self.line(0, title, BOLD);
            self.wrapped(2, about, PLAIN);
        } else {
            self.put(title, BOLD);
            self.text.push_str("  ");
            self.wrapped(margin, about, PLAIN);
        }
    }

    fn entry(&mut self, entry: &Entry) {
        let margin = 2 * entry.depth;
        if entry.depth > 0 {
            self.indent(margin - 2);
            self.put(if self.look.ascii { "> " } else { "└ " }, DIM);
        }
        let label = format!("{}[{}]", entry.severity.name(), entry.rule);
        let emphasis = if entry.depth == 0 { BOLD } else { PLAIN };
        self.labelled(margin, &label, entry.severity.into(), entry.message, emphasis);
        self.facts(margin + 2, &entry.facts);
    }

    fn table(&mut self, header: &[&str], rows: &[Row]) {
        let Some((last, columns)) = header.split_last() else {
            return;
        };
        let widest = |(column, name): (usize, &&str)| {
            2 + rows
                .iter()
                .map(|row| row.cells[column].width())
                .fold(name.width(), usize::max)
        };
        let widths: Vec<_> = columns.iter().enumerate().map(widest).collect();
        let margin: usize = widths.iter().sum();
        let fits = self.look.width.is_none_or(|width| margin + NARROWEST <= width);
        let write = |page: &mut Page, cells: &[&str], prose: &str, style: Style, prose_style: Style| {
            let padded = cells
                .iter()
                .zip(&widths)
                .map(|(cell, width)| (*cell).to_owned() + &" ".repeat(width - cell.width()));
            let padded: String = padded.collect();
            if fits && !prose.is_empty() {
                page.put(padded, style);
                page.wrapped(margin, prose, prose_style);
            } else {
                page.line(0, padded.trim_end(), style);
                page.wrapped(4, prose, prose_style);
            }
        };
        write(self, columns, if fits { last } else { "" }, DIM, DIM);
        for row in rows {
            let cells: Vec<_> = row.cells.iter().map(String::as_str).collect();
            write(
                self,
                &cells[..columns.len()],
                cells[columns.len()],
                style(row.tone),
                PLAIN,
            );
            self.facts(4, &row.facts);
            if !row.facts.is_empty() {
                self.space();
            }
        }
    }

    fn facts(&mut self, margin: usize, facts: &[Fact]) {
        for (heading, evidence) in facts {
            self.indent(margin);
            self.put(format_args!("{heading:0$} ", HEADING_WIDTH - 1), DIM);
            self.evidence(margin + HEADING_WIDTH, evidence);
            if !self.text.ends_with('\n') {
                self.text.push('\n');
            }
        }
    }

    fn evidence(&mut self, margin: usize, evidence: &Evidence) {
        match evidence {
            Evidence::Prose(prose) => self.wrapped(margin, prose, PLAIN),
            Evidence::Literal(text, tone) => text.lines().for_each(|line| self.line(margin, line, style(*tone))),
            Evidence::Diff(diff) => {
                self.wrapped(margin, &diff.legend(), PLAIN);
                self.diff(margin, diff.lines);
                if let Some(rest) = diff.rest() {
                    self.wrapped(margin, &rest, PLAIN);
                }
            }
            Evidence::Mark(mark) => {
                let (text, carets) = excerpt::marked(mark, self.room(margin));
                self.line(margin, text, PLAIN);
                self.indent(margin);
                self.put(&carets, style(Tone::Error));
                let fits = carets.len() + 1 + mark.reason.width() <= self.room(margin);
                self.text.push(if fits { ' ' } else { '\n' });
                self.wrapped(margin, &mark.reason, style(Tone::Error));
            }
            Evidence::Snippet(snippet, mark) => {
                let renderer = if self.look.colour {
                    Renderer::styled()
                } else {
                    Renderer::plain()
                };
                let renderer = renderer.term_width(self.room(margin).min(200));
                excerpt::snippet(snippet, *mark, &renderer)
                    .lines()
                    .for_each(|line| self.line(margin, line, PLAIN));
            }
            Evidence::Fix(fix) => self.fix(margin, fix),
        }
    }

    /// Writes a fix. A command stays on one line however long it is: the terminal folds it, and it is copied whole.
    fn fix(&mut self, margin: usize, fix: &Fix) {
        for step in &fix.0 {
            match step {
                FixStep::Prose(words) => self.wrapped(margin, words, PLAIN),
                FixStep::Effect(effect) => {
                    for part in effect
                        .lines()
                        .flat_map(|line| wrap(line, self.room(margin + 2)))
                        .collect::<Vec<_>>()
                    {
                        self.line(margin, format_args!("# {part}"), PLAIN);
                    }
                }
                FixStep::Code(line) => self.line(margin + 2, line, style(Tone::Info)),
                // Indenting would change a quoted word that runs over a line's end.
                FixStep::Command(command) if command.contains('\n') => {
                    self.text.push('\n');
                    self.line(0, command, PLAIN);
                }
                FixStep::Command(command) => self.line(margin, command, style(Tone::Info)),
            }
        }
    }

    fn diff(&mut self, margin: usize, lines: &[Line]) {
        let has_colour = self.look.colour;
        for line in lines {
            let style = match line.kind {
                LineKind::Heading => style(Tone::Info),
                LineKind::Context => PLAIN,
                LineKind::Removed => style(Tone::Removed),
                LineKind::Added => style(Tone::Added),
                LineKind::Hidden => style(Tone::Warning),
                LineKind::Fold => DIM,
            };
            self.indent(margin);
            self.put(excerpt::sign(line), style);
            let mut written = 0;
            let emphasis = if has_colour { &line.emphasis[..] } else { &[] };
            for range in emphasis {
                if let (Some(before), Some(word)) = (line.text.get(written..range.start), line.text.get(range.clone()))
                {
                    self.put(before, style);
                    self.put(word, style.invert());
                    written = range.end;
                }
            }
            self.line(0, &line.text[written..], style);
        }
    }

    /// Advice that goes for a run of gaps is given once, after the last of them.
    fn gaps(&mut self, gaps: &[&Gap]) {
        for run in gaps.chunk_by(|one, next| one.advice == next.advice) {
            self.space();
            for (position, gap) in run.iter().enumerate() {
                let advice = if position + 1 == run.len() {
                    gap.advice.as_deref()
                } else {
                    None
                };
                self.error(
                    &format!("cannot read {}: {}", gap.what, gap.reason),
                    advice.unwrap_or_default(),
                );
            }
        }
        self.space();
    }

    fn error(&mut self, what: &str, advice: &str) {
        self.labelled(0, "error", Tone::Error, what, BOLD);
        advice
            .lines()
            .for_each(|line| self.wrapped(2, line.strip_prefix("  ").unwrap_or(line), PLAIN));
    }

    /// Writes the text after a label, as in `note: text`, with later lines indented.
    fn labelled(&mut self, margin: usize, label: &str, tone: Tone, text: &str, text_style: Style) {
        let whole = format!("{label}: {text}");
        for (position, line) in wrap(&whole, self.room(margin + 2)).into_iter().enumerate() {
            if position == 0 {
                let rest = line.strip_prefix(label).unwrap_or_default();
                self.put(&line[..line.len() - rest.len()], style(tone).bold());
                self.line(0, rest, text_style);
            } else {
                self.line(margin + 2, line, text_style);
            }
        }
    }

    fn wrapped(&mut self, margin: usize, prose: &str, style: Style) {
        for line in wrap(prose, self.room(margin)) {
            self.line(if line.is_empty() { 0 } else { margin }, line, style);
        }
    }

    fn line(&mut self, margin: usize, text: impl Display, style: Style) {
        self.indent(margin);
        self.put(text, style);
        self.text.push('\n');
    }

    fn indent(&mut self, margin: usize) {
        if self.text.is_empty() || self.text.ends_with('\n') {
            self.text.extend(std::iter::repeat_n(' ', margin));
        }
    }

    fn put(&mut self, text: impl Display, style: Style) {
        let _ = if self.look.colour {
            write!(self.text, "{style}{text}{style:#}")
        } else {
            write!(self.text, "{text}")
        };
    }

    /// Leaves one empty line between two things.
    fn space(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    fn room(&self, margin: usize) -> usize {
        self.look
            .width
            .map_or(usize::MAX, |width| width.saturating_sub(margin).max(NARROWEST))
    }

    fn finish(mut self) -> String {
        if self.text.ends_with("\n\n") {
            self.text.pop();
        }
        self.text
    }
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => PLAIN,
        Tone::Good | Tone::Added => AnsiColor::Green.on_default(),
        Tone::Info => AnsiColor::Cyan.on_default(),
        Tone::Warning => AnsiColor::Yellow.on_default(),
        Tone::Error | Tone::Removed => AnsiColor::Red.on_default(),
    }
}
