//! Splits a text into documents before parsing it, as Helm and kubectl do, so that a broken one hides no other.

use std::ops::Range;

use memchr::memmem;

use super::{Error, MAX_DEPTH, Parsed, Problem, count_lines, tree};
use crate::model::Value;

/// Returns the documents between `---` lines. JSON objects that follow one another are a document each.
pub fn documents(text: &str) -> Documents<'_> {
    Documents {
        text,
        position: 0,
        line: 1,
        section_end: 0,
        in_json: false,
    }
}

/// Cuts the text before each `---` line. Each part reads by itself as it does within the whole.
pub fn sections(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let section;
        (section, text) = text.split_at(section_length(text));
        if section.is_empty() { None } else { Some(section) }
    })
}

fn section_length(text: &str) -> usize {
    memmem::find(text.as_bytes(), b"\n---").map_or(text.len(), |offset| offset + 1)
}

#[derive(Debug)]
pub struct Document {
    /// The document's bytes, without the `---` line.
    pub range: Range<usize>,
    /// The line on which `range` starts, counted from 1. An error's line counts from the start of the whole text too.
    pub line: usize,
    pub parsed: Result<Parsed, Error>,
}

pub struct Documents<'a> {
    text: &'a str,
    position: usize,
    line: usize,
    /// Where the next `---` line starts, once it has been looked for.
    section_end: usize,
    /// Whether a JSON object has started since the last `---` line.
    in_json: bool,
}

impl Iterator for Documents<'_> {
    type Item = Document;

    fn next(&mut self) -> Option<Document> {
        while self.text[self.position..self.section_end].trim_ascii_start().is_empty() {
            self.advance_to(self.section_end);
            if self.position == self.text.len() {
                return None;
            }
            if let Err(error) = self.enter_section() {
                return Some(self.take(self.section_end - self.position, Err(error)));
            }
        }
        let section = &self.text[self.position..self.section_end];
        if starts_like_json(section) {
            self.in_json = true;
            self.advance_to(self.section_end - section.trim_ascii_start().len());
        }
        let (length, parsed) = first_document(&self.text[self.position..self.section_end], self.in_json);
        Some(self.take(length, parsed))
    }
}

impl Documents<'_> {
    /// Leaves out the text before this offset, which starts a line.
    pub fn starting_at(mut self, offset: usize) -> Self {
        self.advance_to(offset);
        self.section_end = offset;
        self
    }

    /// Steps over the `---` line here, if there is one, and finds the next.
    fn enter_section(&mut self) -> Result<(), Error> {
        self.in_json = false;
        let rest = &self.text[self.position..];
        self.section_end = self.position + section_length(rest);
        let first_line = rest.split_inclusive('\n').next().unwrap_or_default();
        let Some(after) = first_line.trim_start_matches('\u{feff}').strip_prefix("---") else {
            return Ok(());
        };
        if !after.trim().is_empty() && !after.trim().starts_with('#') {
            return Err(Error {
                line: 1,
                problem: Problem::TextAfterSeparator,
            });
        }
        self.advance_to(self.position + first_line.len());
        Ok(())
    }

    fn take(&mut self, length: usize, parsed: Result<Parsed, Error>) -> Document {
        let (range, line) = (self.position..self.position + length, self.line);
        self.advance_to(range.end);
        Document {
            range,
            line,
            parsed: parsed.map_err(|error| Error {
                line: line + error.line - 1,
                ..error
            }),
        }
    }

    fn advance_to(&mut self, position: usize) {
        self.line += count_lines(&self.text.as_bytes()[self.position..position]);
        self.position = position;
    }
}

/// Returns the length of the first document in a text without `---` lines, and what it holds.
fn first_document(section: &str, in_json: bool) -> (usize, Result<Parsed, Error>) {
    if let Some((value, length)) = leading_json(section) {
        return (
            length,
            Ok(Parsed {
                value,
                spellings: Vec::new(),
            }),
        );
    }
    // In a run of JSON objects, anything else ends where the next one starts a line.
    let mut length = section.len();
    if in_json
        && let Some(newline) =
            memmem::find_iter(section.as_bytes(), b"\n{").find(|&at| starts_like_json(&section[at..]))
    {
        length = newline + 1;
    }
    (length, tree::read(&section[..length]))
}

/// Returns the JSON object that starts the text, and where it ends. YAML would refuse its surrogate pairs.
pub(super) fn leading_json(text: &str) -> Option<(Value, usize)> {
    if !starts_like_json(text) {
        return None;
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next()?.ok().filter(|value| tree::depth(value) <= MAX_DEPTH)?;
    Some((value, values.byte_offset()))
}

fn starts_like_json(text: &str) -> bool {
    text.trim_ascii_start()
        .strip_prefix('{')
        .is_some_and(|rest| rest.trim_ascii_start().starts_with(['"', '}']))
}
