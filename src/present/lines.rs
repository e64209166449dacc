//! Line diffs of masked text.

use std::hash::{BuildHasher, Hash};
use std::time::{Duration, Instant};

use foldhash::quality::RandomState;
use similar::{Algorithm, DiffOp};

use super::words;
use crate::mask::{HIDDEN, Shown, Text};
use crate::model::Value;
use crate::present::phrases::count;
use crate::view::{Field, Line, LineKind};

pub const CONTEXT: usize = 2;

/// After this long, the diff settles for larger hunks, and for larger runs of words.
const PATIENCE: Duration = Duration::from_millis(300);

/// A line of one side.
#[derive(Clone)]
pub struct Row {
    pub text: Text,
    /// What the mask took out of it, so that a secret that differs can be told from one that does not.
    pub secret: Option<Box<str>>,
    pub field: Option<Field>,
}

/// Returns the lines that differ between two values, each given with its masked text. The result is empty if neither
/// value takes several lines.
pub fn of_long_values(sides: [Option<(&Value, &Shown)>; 2]) -> Vec<Line> {
    if !sides.iter().flatten().any(|(_, shown)| shown.text.contains('\n')) {
        return Vec::new();
    }
    let [from, to] = sides.map(|side| side.map_or_else(Vec::new, |(raw, shown)| rows_of_text(&shown.text, raw.text())));
    if from.iter().map(Row::identity).eq(to.iter().map(Row::identity)) {
        return Vec::new();
    }
    diff(&from, &to, Some(CONTEXT))
}

/// Pairs each masked line with its raw line. This works because masking keeps the number of lines in a text.
pub fn rows_of_text(masked: &Text, raw: &str) -> Vec<Row> {
    let raw = raw.split('\n').chain(std::iter::repeat(""));
    let row = |(text, raw): (Text, &str)| Row {
        secret: text.contains(HIDDEN).then(|| raw.into()),
        text,
        field: None,
    };
    masked.each_line().zip(raw).map(row).collect()
}

/// Compares two texts line by line. With `context`, longer runs of equal lines are folded.
pub fn diff(from: &[Row], to: &[Row], context: Option<usize>) -> Vec<Line> {
    let deadline = Instant::now() + PATIENCE;
    // The algorithm hashes and compares each line several times, which is quicker with a number. The key is random.
    let hasher = RandomState::default();
    let [old, new] = [from, to].map(|rows| {
        rows.iter()
            .map(|row| hasher.hash_one(row.identity()))
            .collect::<Vec<_>>()
    });
    let operations = operations(&old, &new);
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
            lines.push(line(LineKind::Fold, count(new.len() - head - tail, "equal line")));
            lines.extend(new[new.len() - tail..].iter().map(as_context));
        } else {
            lines.extend(new.iter().map(as_context));
        }
    }
    lines
}

pub fn operations<T: Hash + Ord>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, Some(Instant::now() + PATIENCE))
}

pub fn line(kind: LineKind, text: Text) -> Line {
    Line {
        kind,
        text,
        emphasis: Vec::new(),
        manager: None,
        field: None,
    }
}

impl Row {
    pub fn line(&self, kind: LineKind) -> Line {
        Line {
            field: self.field.clone(),
            ..line(kind, self.text.clone())
        }
    }

    fn identity(&self) -> (&str, Option<&str>) {
        (&self.text, self.secret.as_deref())
    }

    fn with_secret_called(&self, words: &'static str, kind: LineKind) -> Line {
        match self.secret {
            Some(_) => Line {
                text: self.text.replaced(HIDDEN, words),
                ..self.line(kind)
            },
            None => self.line(kind),
        }
    }
}

/// Writes the removed lines and then the added ones, and compares the nth of each word by word. Two that look alike
/// differ in a secret.
fn replace(old: &[Row], new: &[Row], deadline: Instant, lines: &mut Vec<Line>) {
    let alike = old
        .iter()
        .zip(new)
        .enumerate()
        .filter(|(_, (old, new))| old.text == new.text && old.secret != new.secret);
    let mut start = 0;
    for end in alike.map(|(position, _)| Some(position)).chain([None]) {
        let [old_part, new_part] = [old, new].map(|rows| &rows[start..end.unwrap_or(rows.len())]);
        let first = lines.len();
        lines.reserve(old_part.len() + new_part.len());
        lines.extend(old_part.iter().map(|row| row.line(LineKind::Removed)));
        lines.extend(new_part.iter().map(|row| row.line(LineKind::Added)));
        let (removed, added) = lines[first..].split_at_mut(old_part.len());
        for (old, new) in removed.iter_mut().zip(added) {
            [old.emphasis, new.emphasis] = words::differing([&old.text, &new.text], deadline);
        }
        lines.extend(end.map(|end| new[end].with_secret_called("(differs, hidden)", LineKind::Hidden)));
        start = end.unwrap_or_default() + 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(raw: &str) -> Vec<Row> {
        rows_of_text(&crate::mask::text(raw), raw)
    }

    #[test]
    fn one_edited_line_is_shown_with_its_neighbours_and_its_changed_word() {
        let from = (0..100)
            .map(|n| format!("route {n} to pool-{n};"))
            .collect::<Vec<_>>()
            .join("\n");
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
        let lines = diff(
            &rows("token=abc\npassword=old\nport=1"),
            &rows("token=abc\npassword=new\nport=2"),
            None,
        );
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
