//! Quotes words for a shell.

use std::borrow::Cow;

/// Quotes a word only where a shell would need it, so that ordinary commands, such as `app=web:1.0`, stay easy to read.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:@,+=".contains(c);
    // zsh expands a word that begins with `=`.
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(is_plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''")).into()
}
