//! Reads and writes YAML as Kubernetes does: YAML 1.1 scalars, merge keys, and the last duplicate key wins.
//!
//! It knows nothing of releases or clusters.

mod blocks;
mod documents;
mod events;
mod locate;
mod scalar;
mod tree;
mod write;

pub use documents::{Document, Documents, documents, sections};
pub use locate::locate;
pub use write::{Passage, passages, write};

use crate::model::{Path, Str, Value};

/// The limit on nesting. The deepest schemas of real custom resources reach about half of this.
const MAX_DEPTH: usize = 100;
/// Aliases may add this many times a document's own size, up to `MAX_EXPANSION_MIB`.
const MAX_EXPANSION_FACTOR: usize = 1000;
const MAX_EXPANSION_MIB: usize = 32;

/// Reads the first document of a YAML or JSON text. An empty one is null.
pub fn parse(text: &str) -> Result<Value, Error> {
    match documents::leading_json(text) {
        Some((value, _)) => Ok(value),
        None => tree::read(text).map(|parsed| parsed.value),
    }
}

#[derive(Clone, Debug, Default)]
pub struct Parsed {
    pub value: Value,
    /// Booleans and numbers as they were written, where that is not how they print: `yes`, `1.10`.
    pub spellings: Vec<(Path, Str)>,
}

/// Why a text cannot be read. An error never quotes the text, which may be secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct Error {
    /// The line of the error, counted from 1.
    pub line: usize,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Syntax(&'static str),
    #[error("nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error(
        "aliases expand past the limit of {MAX_EXPANSION_FACTOR} times the document's size, or {MAX_EXPANSION_MIB} MiB"
    )]
    TooManyAliases,
    #[error("an alias names no anchor that ends before it")]
    UnknownAnchor,
    #[error("a map or a list is used as a key, as happens with an unquoted {{{{ placeholder }}}}")]
    CollectionAsKey,
    #[error("a key is null, or a number too large to be one; quote it")]
    UnusableKey,
    #[error("`<<` takes a map or a list of maps")]
    BadMerge,
    #[error("a value is not of the type that its tag names")]
    WrongTag,
    #[error("Kubernetes takes neither .inf nor .nan for a number; quote it")]
    NotFinite,
    #[error("only a comment may follow `---` on its line")]
    TextAfterSeparator,
}

fn count_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

#[cfg(test)]
mod tests;
