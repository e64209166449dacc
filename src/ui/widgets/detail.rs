//! Labelled, wrapped text: the evidence beside a list, and every page of prose.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::text;
use crate::ui::theme;
use crate::view::{self, Gap, LineKind};

/// The width of the labels' column. Labels have at most nine characters.
const LABEL_WIDTH: usize = 10;
/// How much further in a wrapped item continues.
const HANG: usize = 2;

/// Wraps what it is given into rows, and stops once it has as many as anybody will see.
pub struct Detail {
    pub rows: Vec<Line<'static>>,
    width: usize,
    limit: usize,
    label_width: usize,
}

impl Detail {
    pub fn new(width: u16, limit: usize) -> Detail {
        Detail {
            rows: Vec::new(),
            width: width.into(),
            limit,
            label_width: LABEL_WIDTH,
        }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn is_full(&self) -> bool {
        self.rows.len() >= self.limit
    }

    pub fn set_label_width(&mut self, width: usize) {
        self.label_width = width;
    }

    /// Adds text across the whole width.
    pub fn paragraph(&mut self, text: &str, style: Style) {
        self.block(&Span::raw(""), (0, 0), text, style, &[]);
    }

    pub fn heading(&mut self, text: &str) {
        self.blank();
        self.paragraph(text, theme::STRONG);
    }

    /// Adds an empty row, unless it would be the first or follow another.
    pub fn blank(&mut self) {
        if self.rows.last().is_some_and(|row| !row.spans.is_empty()) {
            self.rows.push(Line::default());
        }
    }

    pub fn field(&mut self, label: &str, text: &str) {
        self.styled_field(label, text, theme::PLAIN);
    }

    pub fn styled_field(&mut self, label: &str, text: &str, style: Style) {
        self.item(&theme::quiet(label), text, style);
    }

    /// Adds a field whose label has a style of its own.
    pub fn item(&mut self, label: &Span, text: &str, style: Style) {
        self.block(label, (self.label_width, 0), text, style, &[]);
    }

    /// Adds a field with a line for each text, and the label on the first. Where there are several, each one hangs.
    pub fn list(&mut self, mut label: &str, texts: impl IntoIterator<Item: AsRef<str>>) {
        let texts: Vec<_> = texts.into_iter().take(self.limit).collect();
        for text in &texts {
            let hang = if texts.len() > 1 { HANG } else { 0 };
            self.block(
                &theme::quiet(std::mem::take(&mut label)),
                (self.label_width, hang),
                text.as_ref(),
                theme::PLAIN,
                &[],
            );
        }
    }

    /// Adds a command. Each row but the last tells a shell that more is to come, or it would run as another command.
    pub fn command(&mut self, label: &Span, text: &str) {
        let room = self.width - self.label_width.min(self.width / 2);
        if text::width(text) <= room {
            return self.code(label, text);
        }
        let rows = text::wrap(text, room.saturating_sub(2), HANG).map(|row| {
            let ending = match &text[row.end..] {
                "" => "",
                // An open quote goes on by itself, and would take a backslash for text.
                _ if shlex::split(&text[..row.end]).is_none() => "",
                rest if rest.starts_with(' ') => " \\",
                _ => "\\",
            };
            format!(
                "{:1$}{2}{ending}",
                "",
                if row.start == 0 { 0 } else { HANG },
                &text[row]
            )
        });
        self.code(label, &rows.take(self.limit).collect::<Vec<_>>().join("\n"));
    }

    /// Adds text that is never wrapped at its spaces.
    pub fn code(&mut self, label: &Span, text: &str) {
        self.block(label, (self.label_width, HANG), text, theme::STRONG, &[]);
    }

    /// Adds text behind a short word, such as a severity.
    pub fn bullet(&mut self, word: &Span, text: &str, style: Style) {
        self.block(word, (text::width(&word.content) + 1, 0), text, style, &[]);
    }

    /// Adds one line, with carets and a reason under the bytes at fault.
    pub fn marked(&mut self, mut label: &str, line: &str, fault: &Range<usize>, reason: &str) {
        let indent = self.label_width.min(self.width / 2);
        let room = self.width - indent;
        let layers = [(fault.clone(), theme::BAD.patch(theme::STRONG))];
        let mut pieces = text::wrap(line, room, 0).take(self.limit).peekable();
        while let Some(piece) = pieces.next() {
            let lead = theme::quiet(format!("{:indent$}", std::mem::take(&mut label)));
            self.rows.push(
                [lead]
                    .into_iter()
                    .chain(text::spans(line, piece.clone(), theme::PLAIN, &layers))
                    .collect(),
            );
            let next = pieces.peek().map_or(usize::MAX, |next| next.start);
            if fault.start >= next || fault.end.max(fault.start + 1) <= piece.start {
                continue;
            }
            let column = |at: usize| {
                line.get(piece.start..at.clamp(piece.start, piece.end))
                    .map_or(0, text::width)
            };
            let (before, count) = (
                column(fault.start),
                column(fault.end).saturating_sub(column(fault.start)).max(1),
            );
            let reason = if fault.end <= next { reason } else { "" };
            let (carets, needed) = ("^".repeat(count), text::width(reason) + 1);
            let (row, is_told) = if before + count + needed <= room {
                (format!("{:before$}{carets} {reason}", ""), true)
            } else if needed <= before {
                (format!("{}{reason} {carets}", " ".repeat(before - needed)), true)
            } else {
                (format!("{:before$}{carets}", ""), reason.is_empty())
            };
            self.rows
                .push(Line::styled(format!("{:indent$}{}", "", row.trim_end()), theme::BAD));
            if !is_told {
                self.styled_field("", reason, theme::BAD);
            }
        }
    }

    /// Adds lines of a diff, where the first of each side is labelled.
    pub fn diff(&mut self, lines: &[&view::Line], (mut removed, mut added): (&str, &str)) {
        for line in lines {
            let (sign, style) = line_look(line.kind);
            let label = match line.kind {
                LineKind::Removed => std::mem::take(&mut removed),
                LineKind::Added => std::mem::take(&mut added),
                _ => "",
            };
            let layers: Vec<_> = line
                .emphasis
                .iter()
                .map(|range| (range.clone(), theme::MARKED))
                .collect();
            let lead = Span::styled(format!("{label:0$}{sign}", self.label_width), style);
            self.block(&lead, (self.label_width + 2, HANG), &line.text, style, &layers);
        }
    }

    pub fn gaps(&mut self, gaps: &[Gap]) {
        for gap in gaps.iter().take(self.limit) {
            self.blank();
            self.item(
                &Span::styled("Unchecked", theme::DOUBTFUL),
                &format!("{}: {}", gap.what, gap.reason),
                theme::PLAIN,
            );
            self.list("", gap.advice.as_deref());
        }
    }

    /// The rows, without their styles.
    pub fn text(&self) -> String {
        self.rows
            .iter()
            .map(|row| row.to_string().trim_end().to_owned())
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn block(
        &mut self,
        label: &Span,
        (indent, hang): (usize, usize),
        text: &str,
        style: Style,
        layers: &[(Range<usize>, Style)],
    ) {
        let indent = indent.min(self.width / 2);
        let room = self.width - indent;
        let mut lead = Span::styled(format!("{:indent$}", label.content), label.style);
        if !label.content.is_empty() && text::width(&label.content) >= indent {
            self.paragraph(&label.content, label.style);
            lead = Span::raw(" ".repeat(indent));
        }
        for line in text.split('\n') {
            let hang = text::hang(line, room, hang);
            for piece in text::wrap(line, room, hang) {
                if self.is_full() {
                    return;
                }
                let mut spans = vec![std::mem::replace(&mut lead, Span::raw(" ".repeat(indent)))];
                spans.extend((piece.start > 0).then(|| Span::raw(" ".repeat(hang))));
                spans.extend(text::spans(line, piece, style, layers));
                self.rows.push(spans.into());
            }
        }
    }
}

/// The sign and the style of a line of a diff.
pub fn line_look(kind: LineKind) -> (&'static str, Style) {
    match kind {
        LineKind::Heading => (" ", theme::ACCENT),
        LineKind::Context => (" ", theme::PLAIN),
        LineKind::Removed => ("-", theme::BAD),
        LineKind::Added => ("+", theme::GOOD),
        LineKind::Hidden => ("~", theme::DOUBTFUL),
        LineKind::Fold => ("·", theme::QUIET),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(width: u16, line: &str, fault: &str) -> Vec<String> {
        let start = line.find(fault).unwrap();
        let mut detail = Detail::new(width, usize::MAX);
        detail.marked("Label", line, &(start..start + fault.len()), "not allowed");
        detail.rows.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn wrapped_command_is_still_one_command() {
        let mut detail = Detail::new(40, usize::MAX);
        detail.command(&Span::raw("Fix"), "helm -n payments rollback bill 2");
        assert_eq!(
            detail.text(),
            "Fix       helm -n payments rollback \\\n            bill 2"
        );
    }

    #[test]
    fn caret_sits_under_the_fault_after_wide_characters() {
        assert_eq!(
            marked(40, "日本+1", "+"),
            ["Label     日本+1", "              ^ not allowed"]
        );
    }

    #[test]
    fn caret_follows_the_fault_onto_a_wrapped_row() {
        let rows = marked(30, "helm.sh/chart: a-rather-long-1+2", "+");
        assert_eq!(
            rows,
            [
                "Label     helm.sh/chart:",
                "          a-rather-long-1+2",
                "             not allowed ^"
            ]
        );
    }
}
