//! The only kinds of cluster text that a renderer is given.

use std::fmt;
use std::ops::Deref;

use serde::Serialize;

use super::names::Sense;
use super::{Mask, look};
use crate::model::{ObjectKey, RevisionStatus, SourceId, Str, Value, is_printable_ascii, some_of};

/// Works like `format!` with bare `{}`, for one line. It takes only what is `Safe`, so it cannot carry an unmasked
/// string.
macro_rules! line_of {
    ($template:literal $(, $part:expr)* $(,)?) => {{
        // This is never called. It has the compiler count the parts.
        let _ = || format!(concat!($template) $(, stringify!($part))*);
        $crate::mask::Text::filled($template, &[$(&$part),*])
    }};
}
pub(crate) use line_of;

/// What holds no secret by its type: masked text, the program's own words, numbers, and the identities of things.
pub trait Safe: fmt::Display + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! safe {
    ($($type:ty),*) => { $(impl Safe for $type {} impl sealed::Sealed for $type {})* };
}
safe!(
    Text,
    &'static str,
    char,
    usize,
    u32,
    i64,
    jiff::civil::Time,
    RevisionStatus,
    ObjectKey,
    SourceId
);
impl<T: Safe> Safe for &T {}
impl<T: Safe> sealed::Sealed for &T {}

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
    /// Whether any part of the value was hidden, or is only a snapshot's stand-in.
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
            if must_escape(c) {
                text.extend(c.escape_default());
            } else {
                text.push(c);
            }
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

    /// Makes text of one name, such as an object's, a chart's or a tool's. It needs no source's mask, since a secret
    /// that is part of a name is shown in any case. Anything more than one word is masked as any other text is.
    pub fn name(name: &str) -> Text {
        let is_one_word = !name.contains(|c: char| c.is_whitespace() || "=@$".contains(c));
        if is_one_word && look::find(name, Sense::Identifier).is_empty() {
            return Text::escaped(name);
        }
        Text::escaped(&Mask::of(|_| {}).scrub(name, Sense::Identifier)).on_one_line()
    }

    /// Fills each `{}` of the template with one of the parts. Call it through `line_of!`.
    pub fn filled(template: &'static str, parts: &[&dyn Safe]) -> Text {
        let mut line = String::new();
        for (position, words) in template.split("{}").enumerate() {
            line += words;
            line.extend(parts.get(position).map(ToString::to_string));
        }
        Text::escaped(&line).on_one_line()
    }

    pub fn joined(parts: impl IntoIterator<Item = Text>, separator: &'static str) -> Text {
        Text(
            parts
                .into_iter()
                .map(|part| part.0)
                .collect::<Vec<_>>()
                .join(separator)
                .into(),
        )
    }

    /// Lists the first few parts, as in `a, b and 3 more`.
    pub fn some_of(parts: impl IntoIterator<Item = Text>, limit: usize) -> Text {
        Text(some_of(parts.into_iter().map(|part| part.to_string()), limit).into())
    }

    /// Returns a piece of the text. By its signature, `choose` can return nothing else but the program's own words.
    pub fn part(&self, choose: impl FnOnce(&str) -> &str) -> Text {
        Text(choose(self).into())
    }

    pub fn first_line(&self) -> Text {
        self.part(|text| text.lines().next().unwrap_or_default())
    }

    pub fn on_one_line(self) -> Text {
        if !self.contains(['\n', '\t']) {
            return self;
        }
        Text(self.0.as_str().replace('\n', "\\n").replace('\t', "\\t").into())
    }
}

impl From<&'static str> for Text {
    fn from(own_words: &'static str) -> Text {
        Text(own_words.into())
    }
}

impl Shown {
    pub fn json(&self) -> Text {
        Text(self.value.to_json().into())
    }
}

/// Whether the character is unsafe to print. Control characters drive a terminal, and bidirectional overrides make a
/// command read as another.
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
