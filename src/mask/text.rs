//! The only kinds of cluster text that a renderer is given.

use std::fmt;
use std::ops::Deref;

use serde::Serialize;

use crate::model::{Str, Value, is_printable_ascii};

/// Text that has been masked, and holds no control character but line feeds and tabs.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct Text(pub(super) Str);

/// A value that has been masked. It serialises as the JSON that it is.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Shown {
    pub(super) value: Value,
    /// The value as YAML, without a final line feed.
    #[serde(skip)]
    pub text: Text,
    /// Whether any part of it was hidden, or is only a snapshot's stand-in.
    #[serde(skip)]
    pub hides_something: bool,
}

impl Text {
    pub(super) fn escaped(masked: &str) -> Text {
        if is_printable_ascii(masked) || !masked.contains(must_escape) {
            return Text(masked.into());
        }
        let mut text = String::with_capacity(masked.len());
        for c in masked.chars() {
            if must_escape(c) { text.extend(c.escape_default()) } else { text.push(c) }
        }
        Text(text.into())
    }

    pub fn each_line(&self) -> impl Iterator<Item = Text> {
        self.each_line_indented(0)
    }

    pub fn each_line_indented(&self, columns: usize) -> impl Iterator<Item = Text> {
        let mut indented = " ".repeat(columns);
        self.0.split('\n').map(move |line| {
            indented.truncate(columns);
            indented.push_str(line);
            Text(indented.as_str().into())
        })
    }

    /// Puts the program's own words in place of others.
    pub fn replaced(&self, from: &str, to: &'static str) -> Text {
        Text(self.0.as_str().replace(from, to).into())
    }

    /// For the name of an object, a source or a tool, which is never masked.
    pub fn name(name: &str) -> Text {
        let text = Text::escaped(name);
        if text.contains(['\n', '\t']) {
            Text(text.0.as_str().replace('\n', "\\n").replace('\t', "\\t").into())
        } else {
            text
        }
    }
}

/// Control characters drive a terminal, and bidirectional overrides make a command read as another.
fn must_escape(c: char) -> bool {
    c.is_control() && c != '\n' && c != '\t' || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
