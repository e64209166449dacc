//! Hides secrets.

mod text;

pub use text::{Shown, Text};

/// Hides what looks like a secret in any text: passwords in URLs, private keys, credential-like assignments.
pub fn text(raw: &str) -> Text {
    Text::escaped(raw)
}
