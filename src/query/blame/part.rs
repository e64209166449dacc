//! What is blamed: a whole value, or one line of a text, which other versions may have at another place.

use similar::DiffOp;

use crate::mask::Text;
use crate::model::Value;
use crate::present::lines;

/// The text and the line that were asked about. It holds `None` if a whole value was asked about.
pub struct Asked<'a>(Option<(Vec<&'a str>, usize)>);

/// What one version has for the value or the line that was asked about.
pub struct Part {
    whole: Value,
    line: Option<usize>,
}

impl<'a> Asked<'a> {
    pub fn new(value: Option<&'a Value>, line: Option<u32>) -> Self {
        let lines = value
            .map(|value| value.text().split('\n').collect::<Vec<_>>())
            .filter(|lines| lines.len() > 1);
        Asked(
            lines
                .zip(line.map(|line| line as usize))
                .filter(|(lines, line)| *line < lines.len()),
        )
    }

    /// Returns the number of the line that was asked about, counted from 1.
    pub fn line_number(&self) -> Option<usize> {
        self.0.as_ref().map(|(_, line)| line + 1)
    }

    pub fn part_of(&self, whole: &Value) -> Option<Part> {
        let line = match &self.0 {
            Some((ours, line)) => Some(counterpart(ours, *line, &whole.text().split('\n').collect::<Vec<_>>())?),
            None => None,
        };
        Some(Part {
            whole: whole.clone(),
            line,
        })
    }
}

impl Part {
    /// A line is masked within its text, as the lines around it may be what tells that it is secret.
    pub fn shown(&self, mask: impl Fn(&Value) -> Text) -> Text {
        let whole = mask(&self.whole);
        let line = self.line.and_then(|line| whole.each_line().nth(line));
        line.unwrap_or(whole)
    }

    fn raw_line(&self) -> Option<&str> {
        self.whole.text().split('\n').nth(self.line?)
    }
}

impl PartialEq for Part {
    fn eq(&self, other: &Part) -> bool {
        if self.line.is_some() {
            self.raw_line() == other.raw_line()
        } else {
            self.whole == other.whole
        }
    }
}

/// Finds the same line in `theirs`, even where it was moved, or else the one that it replaced, by its first word or its
/// place.
fn counterpart(ours: &[&str], line: usize, theirs: &[&str]) -> Option<usize> {
    let operation = lines::operations(ours, theirs)
        .into_iter()
        .find(|it| it.old_range().contains(&line))?;
    let (old, mut new) = (operation.old_range(), operation.new_range());
    let opposite = (old.len() == new.len()).then(|| new.start + line - old.start);
    if matches!(operation, DiffOp::Equal { .. }) {
        return opposite;
    }
    let count = |lines: &[&str]| lines.iter().filter(|other| **other == ours[line]).count();
    let moved = if count(theirs) >= count(ours) {
        theirs.iter().position(|other| *other == ours[line])
    } else {
        None
    };
    let is_alike = |other: &usize| first_word(theirs[*other]) == first_word(ours[line]);
    moved
        .or(opposite.filter(is_alike))
        .or_else(|| new.find(is_alike))
        .or(opposite)
}

fn first_word(line: &str) -> Option<&str> {
    line.trim_start().split([' ', '\t', '=', ':']).next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_is_followed_past_insertions_and_edits() {
        let ours = ["# new", "host = a", "added = 1", "port = 81", "end"];
        let found = [0, 1, 2, 3, 4].map(|line| counterpart(&ours, line, &["host = a", "port = 80", "end"]));
        assert_eq!(found, [None, Some(0), None, Some(1), Some(2)]);
        assert_eq!(
            counterpart(&["a", "b", "host = a"], 2, &["host = a", "a", "b"]),
            Some(0)
        );
        assert_eq!(counterpart(&["threads = 8", "retries = 3"], 0, &["timeout = 5"]), None);
    }
}
