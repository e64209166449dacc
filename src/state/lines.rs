//! Line diffs of masked text, with the words that differ picked out.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp};

use crate::mask::{HIDDEN, Mask, Text};
use crate::model::{ObjectKey, Path, Value};
use crate::view::format::count;
use crate::view::{Field, Line, LineKind};

pub const CONTEXT: usize = 2;

/// After this long, the diff settles for larger hunks, and picks out no more words.
const PATIENCE: Duration = Duration::from_millis(300);

/// A line of one side.
#[derive(Clone)]
pub struct Row {
    pub text: Text,
    /// What the mask took out of it, so that a secret that differs can be told from one that does not.
    pub secret: Option<String>,
    pub field: Option<Field>,
}

/// The lines that differ between two values, where either takes several lines. None for short values.
pub fn of_long_values(
    mask: &Mask,
    object: Option<&ObjectKey>,
    path: &Path,
    from: Option<&Value>,
    to: Option<&Value>,
) -> Vec<Line> {
    let [from, to] = [from, to].map(|value| {
        value.map_or_else(Vec::new, |value| rows_of_text(&mask.shown(object, path, value).text, value.text()))
    });
    if from.len().max(to.len()) < 2 || identities(&from) == identities(&to) {
        return Vec::new();
    }
    diff(&from, &to, Some(CONTEXT))
}

/// Masking keeps the number of lines in a text.
pub fn rows_of_text(masked: &Text, raw: &str) -> Vec<Row> {
    let raw = raw.split('\n').chain(std::iter::repeat(""));
    let row = |(text, raw): (Text, &str)| Row { secret: text.contains(HIDDEN).then(|| raw.into()), text, field: None };
    masked.each_line().zip(raw).map(row).collect()
}

/// With `context`, longer runs of equal lines are folded.
pub fn diff(from: &[Row], to: &[Row], context: Option<usize>) -> Vec<Line> {
    let deadline = Instant::now() + PATIENCE;
    let operations =
        similar::capture_diff_slices_deadline(Algorithm::Patience, &identities(from), &identities(to), Some(deadline));
    let mut lines = Vec::new();
    for (position, operation) in operations.iter().enumerate() {
        let (old, new) = (&from[operation.old_range()], &to[operation.new_range()]);
        if !matches!(operation, DiffOp::Equal { .. }) {
            replace(old, new, deadline, &mut lines);
            continue;
        }
        let head = context.map_or(new.len(), |context| if position == 0 { 0 } else { context });
        let tail = context.map_or(0, |context| if position + 1 == operations.len() { 0 } else { context });
        let as_context = |row: &Row| row.with_secret_called("(same, hidden)", LineKind::Context);
        if new.len() > head + tail + 1 {
            lines.extend(new[..head].iter().map(as_context));
            lines.push(line(LineKind::Fold, Text::name(&count(new.len() - head - tail, "equal line"))));
            lines.extend(new[new.len() - tail..].iter().map(as_context));
        } else {
            lines.extend(new.iter().map(as_context));
        }
    }
    lines
}

pub fn line(kind: LineKind, text: Text) -> Line {
    Line { kind, text, emphasis: Vec::new(), manager: None, field: None }
}

impl Row {
    pub fn line(&self, kind: LineKind) -> Line {
        Line { field: self.field.clone(), ..line(kind, self.text.clone()) }
    }

    fn with_secret_called(&self, words: &'static str, kind: LineKind) -> Line {
        match self.secret {
            Some(_) => Line { text: self.text.replaced(HIDDEN, words), ..self.line(kind) },
            None => self.line(kind),
        }
    }
}

fn identities(rows: &[Row]) -> Vec<(&str, Option<&str>)> {
    rows.iter().map(|row| (&*row.text, row.secret.as_deref())).collect()
}

/// Removed lines and then added ones, the nth of each compared word by word. Two that look alike differ in a secret.
fn replace(old: &[Row], new: &[Row], deadline: Instant, lines: &mut Vec<Line>) {
    let alike =
        old.iter().zip(new).enumerate().filter(|(_, (old, new))| old.text == new.text && old.secret != new.secret);
    let mut start = 0;
    for end in alike.map(|(position, _)| Some(position)).chain([None]) {
        let as_lines = |rows: &[Row], kind| -> Vec<_> {
            rows[start..end.unwrap_or(rows.len())].iter().map(|row| row.line(kind)).collect()
        };
        let (mut removed, mut added) = (as_lines(old, LineKind::Removed), as_lines(new, LineKind::Added));
        for (old, new) in removed.iter_mut().zip(&mut added).take_while(|_| Instant::now() < deadline) {
            (old.emphasis, new.emphasis) = differing_words(&old.text, &new.text);
        }
        lines.extend(removed.into_iter().chain(added));
        lines.extend(end.map(|end| new[end].with_secret_called("(differs, hidden)", LineKind::Hidden)));
        start = end.unwrap_or_default() + 1;
    }
}

/// Nothing is picked out of lines that have no word in common.
fn differing_words(old: &str, new: &str) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
    let [old_words, new_words] = [old, new].map(words);
    let deadline = Some(Instant::now() + PATIENCE / 50);
    let operations = similar::capture_diff_slices_deadline(Algorithm::Myers, &old_words, &new_words, deadline);
    let (equal, different): (Vec<_>, Vec<_>) =
        operations.into_iter().partition(|it| matches!(it, DiffOp::Equal { .. }));
    if !equal.iter().flat_map(|it| &old_words[it.old_range()]).any(|word| word.contains(char::is_alphanumeric)) {
        return Default::default();
    }
    let bytes = |words: &[&str], side: fn(&DiffOp) -> Range<usize>| {
        let starts: Vec<_> = [0]
            .into_iter()
            .chain(words.iter().scan(0, |end, word| {
                *end += word.len();
                Some(*end)
            }))
            .collect();
        different
            .iter()
            .map(side)
            .filter(|range| !range.is_empty())
            .map(|range| starts[range.start]..starts[range.end])
            .collect()
    };
    (bytes(&old_words, DiffOp::old_range), bytes(&new_words, DiffOp::new_range))
}

/// Runs of letters, digits and dots, and each other character by itself.
fn words(text: &str) -> Vec<&str> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '.';
    let mut rest = text;
    let next = || {
        let first = rest.chars().next()?;
        let end =
            if is_in_word(first) { rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()) } else { first.len_utf8() };
        let word;
        (word, rest) = rest.split_at(end);
        Some(word)
    };
    std::iter::from_fn(next).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(raw: &str) -> Vec<Row> {
        rows_of_text(&crate::mask::text(raw), raw)
    }

    #[test]
    fn one_edited_line_is_shown_with_its_neighbours_and_its_changed_word() {
        let from = (0..100).map(|n| format!("route {n} to pool-{n};")).collect::<Vec<_>>().join("\n");
        let lines = diff(&rows(&from), &rows(&from.replace("pool-50", "spare-50")), Some(1));
        let texts: Vec<_> = lines.iter().map(|line| &*line.text).collect();
        let expected = [
            "49 equal lines",
            "route 49 to pool-49;",
            "route 50 to pool-50;",
            "route 50 to spare-50;",
            "route 51 to pool-51;",
            "48 equal lines",
        ];
        assert_eq!(texts, expected);
        assert_eq!(&lines[3].text[lines[3].emphasis[0].clone()], "spare");
    }

    #[test]
    fn secret_that_differs_inside_a_text_is_named_and_not_shown() {
        let lines = diff(&rows("token=abc\npassword=old\nport=1"), &rows("token=abc\npassword=new\nport=2"), None);
        let lines: Vec<_> = lines.iter().map(|line| (line.kind, &*line.text)).collect();
        let expected = [
            (LineKind::Context, "token=(same, hidden)"),
            (LineKind::Hidden, "password=(differs, hidden)"),
            (LineKind::Removed, "port=1"),
            (LineKind::Added, "port=2"),
        ];
        assert_eq!(lines, expected);
    }
}
