//! Line diffs of masked text, with the words that differ picked out.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp};

use crate::mask::{self, Mask, Text};
use crate::model::{ObjectKey, Path, Value};
use crate::view::format::count;
use crate::view::{Line, LineKind};

const CONTEXT: usize = 2;

/// After this long, the diff settles for larger hunks.
const PATIENCE: Duration = Duration::from_millis(500);

/// The lines that differ between two values, where either takes several lines. None for short values.
pub fn of_long_values(
    mask: &Mask,
    object: Option<&ObjectKey>,
    path: &Path,
    from: Option<&Value>,
    to: Option<&Value>,
) -> Vec<Line> {
    let [from, to] = [from, to].map(|value| value.map(|value| mask.shown(object, path, value).text));
    if !from.iter().chain(&to).any(|text| text.contains('\n')) || from == to {
        return Vec::new();
    }
    let [from, to] = [from, to].map(|text| text.iter().flat_map(Text::each_line).collect::<Vec<_>>());
    diff(&from, &to, Some(CONTEXT))
}

/// With `context`, longer runs of equal lines are folded.
pub fn diff(from: &[Text], to: &[Text], context: Option<usize>) -> Vec<Line> {
    let operations =
        similar::capture_diff_slices_deadline(Algorithm::Patience, from, to, Some(Instant::now() + PATIENCE));
    let mut lines = Vec::new();
    for (position, operation) in operations.iter().enumerate() {
        let (old, new) = (&from[operation.old_range()], &to[operation.new_range()]);
        if !matches!(operation, DiffOp::Equal { .. }) {
            lines.extend(replacement(old, new));
            continue;
        }
        let head = context.map_or(old.len(), |context| if position == 0 { 0 } else { context });
        let tail = context.map_or(0, |context| if position + 1 == operations.len() { 0 } else { context });
        let as_context = |text: &Text| line(LineKind::Context, text.clone());
        if old.len() > head + tail + 1 {
            lines.extend(old[..head].iter().map(as_context));
            lines.push(line(LineKind::Fold, mask::text(&count(old.len() - head - tail, "equal line"))));
            lines.extend(old[old.len() - tail..].iter().map(as_context));
        } else {
            lines.extend(old.iter().map(as_context));
        }
    }
    lines
}

/// Removed lines and then added ones. The nth of each are compared word by word.
pub fn replacement(old: &[Text], new: &[Text]) -> Vec<Line> {
    let as_lines = |texts: &[Text], kind| texts.iter().map(|text| line(kind, text.clone())).collect::<Vec<_>>();
    let (mut removed, mut added) = (as_lines(old, LineKind::Removed), as_lines(new, LineKind::Added));
    for (old, new) in removed.iter_mut().zip(&mut added) {
        (old.emphasis, new.emphasis) = differing_words(&old.text, &new.text);
    }
    removed.extend(added);
    removed
}

pub fn line(kind: LineKind, text: Text) -> Line {
    Line { kind, text, emphasis: Vec::new(), manager: None, field: None }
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

    #[test]
    fn one_edited_line_is_shown_with_its_neighbours_and_its_changed_word() {
        let from: Vec<_> = (0..100).map(|n| mask::text(&format!("route {n} to pool-{n};"))).collect();
        let mut to = from.clone();
        to[50] = mask::text("route 50 to spare-50;");
        let lines = diff(&from, &to, Some(1));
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
}
