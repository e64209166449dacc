//! What every part of the mask builds on.

use regex::Regex;

pub const HIDDEN: &str = "(hidden)";

/// Whether the word is in a list that spaces separate.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.as_bytes()
        .split(|byte| *byte == b' ')
        .any(|listed| listed == word.as_bytes())
}

pub(super) fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the masking patterns are valid")
}
