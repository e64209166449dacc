//! Finds the secrets that a text shows by itself.

use std::ops::Range;

use super::names::Sense;
use super::{forms, named};

/// Finds what the text itself shows to be secret, by a name or a form. The same words are secret anywhere else.
pub(super) fn secrets_in_text(text: &str, sense: Sense) -> Vec<Range<usize>> {
    // The shortest is `pw=x`.
    if text.len() < 4 {
        return Vec::new();
    }
    // An identifier such as `db-secret:/Secret:shop/db` assigns nothing.
    let is_one_name = sense <= Sense::Identifier && !text.contains([' ', '\n', '=']);
    if is_one_name {
        forms::find(text)
    } else {
        [forms::find(text), named::find(text)].concat()
    }
}
