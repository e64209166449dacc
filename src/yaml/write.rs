//! Writes a value as kubectl prints it, except that long lines are not folded.

use std::borrow::Cow;
use std::fmt::Write;

use super::events::is_forbidden;
use super::scalar::{Meaning, resolve};
use crate::model::{Path, Step, Value, is_printable_ascii};

/// The longest key to write in the simple form. A reader looks only 1,024 bytes ahead for a key's colon.
const MAX_SIMPLE_KEY: usize = 1000;

pub fn write(value: &Value) -> String {
    let mut text = String::new();
    each_line(value, Path::default(), |line, _| text.extend([line, "\n"]));
    text
}

/// The lines that belong to one field or item, and to none below it.
#[derive(Clone, Debug, PartialEq)]
pub struct Passage {
    /// The lines' text, without a final line feed.
    pub text: String,
    pub path: Path,
}

/// Returns the text of `write`, for a value that `base` leads to.
pub fn passages(value: &Value, base: &Path) -> Vec<Passage> {
    let mut passages = Vec::<Passage>::new();
    each_line(value, base.clone(), |line, path| {
        match passages.last_mut().filter(|last| last.path == *path) {
            Some(last) => last.text.extend(["\n", line]),
            None => passages.push(Passage {
                text: line.into(),
                path: path.clone(),
            }),
        }
    });
    passages
}

fn each_line(value: &Value, path: Path, emit: impl FnMut(&str, &Path)) {
    Writer {
        line: String::new(),
        path,
        emit,
    }
    .value(value, 0);
}

struct Writer<F> {
    line: String,
    path: Path,
    emit: F,
}

impl<F: FnMut(&str, &Path)> Writer<F> {
    /// Continues the current line. What the value holds is indented by `indent`.
    fn value(&mut self, value: &Value, indent: usize) {
        match value {
            Value::Map(map) if !map.is_empty() => map.iter().for_each(|(key, child)| self.entry(key, child, indent)),
            Value::List(items) if !items.is_empty() => {
                for (index, item) in items.iter().enumerate() {
                    self.path.0.push(Step::item(index, item));
                    self.put(indent, "- ");
                    self.value(item, indent + 2);
                    self.path.0.pop();
                }
            }
            Value::Str(text) if suits_block(text) => self.block(text, indent.max(2)),
            Value::Str(text) => self.end_line(&inline(text)),
            other => self.end_line(&other.to_json()),
        }
    }

    fn entry(&mut self, key: &str, value: &Value, indent: usize) {
        self.path.0.push(Step::Field(key.into()));
        let key = inline(key);
        if key.len() > MAX_SIMPLE_KEY {
            self.put(indent, "? ");
            self.end_line(&key);
        } else {
            self.put(indent, &key);
        }
        self.put(indent, ":");
        if value.is_scalar() || value.is_zero() {
            self.line.push(' ');
        } else {
            self.end_line("");
        }
        self.value(value, if value.items().is_empty() { indent + 2 } else { indent });
        self.path.0.pop();
    }

    fn block(&mut self, text: &str, indent: usize) {
        let indentation = if text.starts_with([' ', '\t', '\n']) { "2" } else { "" };
        let chomping = match text.strip_suffix('\n') {
            None => "-",
            Some(rest) if rest.ends_with('\n') => "+",
            Some(_) => "",
        };
        self.end_line(&format!("|{indentation}{chomping}"));
        for line in text.split_terminator('\n') {
            self.put(if line.is_empty() { 0 } else { indent }, line);
            self.end_line("");
        }
    }

    /// Adds text, at this column if the line has not reached it yet.
    fn put(&mut self, column: usize, text: &str) {
        self.line
            .extend(std::iter::repeat_n(' ', column.saturating_sub(self.line.len())));
        self.line.push_str(text);
    }

    fn end_line(&mut self, text: &str) {
        self.line.push_str(text);
        (self.emit)(&self.line, &self.path);
        self.line.clear();
    }
}

fn suits_block(text: &str) -> bool {
    let is_literal = || is_printable_ascii(text) || !text.contains(|c| needs_escape(c) && !matches!(c, '\n' | '\t'));
    text.contains('\n') && !text.trim().is_empty() && is_literal()
}

fn inline(text: &str) -> Cow<'_, str> {
    if text.contains(needs_escape) || could_be_misread(text) {
        double_quoted(text).into()
    } else if holds_syntax(text) {
        format!("'{}'", text.replace('\'', "''")).into()
    } else {
        text.into()
    }
}

fn needs_escape(c: char) -> bool {
    c.is_control() || is_forbidden(c) || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

/// Whether a YAML reader could take the text for something else. Kubernetes keeps `1:30` and `2024-01-02` as text, but
/// other readers of YAML 1.1 do not.
fn could_be_misread(text: &str) -> bool {
    let is_sexagesimal = text.contains(':')
        && text
            .trim_start_matches(['+', '-'])
            .starts_with(|c: char| c.is_ascii_digit())
        && text
            .bytes()
            .skip(1)
            .all(|byte| matches!(byte, b'0'..=b'9' | b':' | b'_' | b'.'))
        && text
            .split(':')
            .skip(1)
            .all(|part| matches!(part.split('.').next().map(str::parse::<u8>), Some(Ok(0..60))));
    let is_date = text
        .get(..10)
        .is_some_and(|date| date.as_bytes()[4] == b'-' && date.parse::<jiff::civil::Date>().is_ok())
        && matches!(text.as_bytes().get(10), None | Some(b'T' | b't' | b' '));
    resolve(text) != Meaning::Text || text == "<<" || is_sexagesimal || is_date
}

fn holds_syntax(text: &str) -> bool {
    text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["- ", "? ", "---", "..."].iter().any(|start| text.starts_with(start))
        || matches!(text, "-" | "?")
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
}

fn double_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            _ if needs_escape(c) => drop(write!(quoted, "\\u{:04X}", u32::from(c))),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
