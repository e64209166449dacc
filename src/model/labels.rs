//! The syntax of label keys and values.

use std::ops::Range;

const MAX_NAME: usize = 63;
const MAX_PREFIX: usize = 253;

/// The first bytes that break the syntax, and how.
#[derive(Debug, PartialEq, Eq)]
pub struct Violation {
    pub range: Range<usize>,
    pub reason: String,
    /// The character that is not allowed, where that is the fault.
    pub forbidden: Option<char>,
}

pub fn check_value(value: &str) -> Result<(), Violation> {
    if value.is_empty() { Ok(()) } else { check_name(value, 0) }
}

pub fn check_key(key: &str) -> Result<(), Violation> {
    let Some((prefix, name)) = key.split_once('/') else {
        return check_name(key, 0);
    };
    let is_edge = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let mut start = 0;
    for part in prefix.split('.') {
        check(part, start, is_edge, "-", usize::MAX)?;
        start += part.len() + 1;
    }
    check(prefix, 0, is_edge, "-.", MAX_PREFIX)?;
    check_name(name, start)
}

fn check_name(name: &str, offset: usize) -> Result<(), Violation> {
    check(name, offset, |c| c.is_ascii_alphanumeric(), "-_.", MAX_NAME)
}

/// Checks the syntax of `text`, which starts at `offset`. It may hold `inner` characters, but not start or end with
/// one.
fn check(text: &str, offset: usize, is_edge: fn(char) -> bool, inner: &str, max: usize) -> Result<(), Violation> {
    let violation = |range: Range<usize>, reason| {
        Err(Violation {
            range: offset + range.start..offset + range.end,
            reason,
            forbidden: None,
        })
    };
    if let Some((at, c)) = text.char_indices().find(|(_, c)| !is_edge(*c) && !inner.contains(*c)) {
        let what = if c == ' ' { "a space".into() } else { format!("\"{c}\"") };
        let (range, reason) = (
            offset + at..offset + at + c.len_utf8(),
            format!("{what} is not allowed"),
        );
        return Err(Violation {
            range,
            reason,
            forbidden: Some(c),
        });
    }
    match text.len() {
        0 => violation(0..0, "a part is empty".into()),
        length if length > max => violation(
            max..length,
            format!("it has {length} characters, and {max} are allowed"),
        ),
        _ if !text.starts_with(is_edge) => violation(0..1, "it must start with a letter or digit".into()),
        length if !text.ends_with(is_edge) => {
            violation(length - 1..length, "it must end with a letter or digit".into())
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn violation_points_at_the_offending_characters() {
        let at_fault =
            |text: &str, result: Result<(), Violation>| result.err().map(|violation| text[violation.range].to_string());
        let long = "a".repeat(64);
        for (value, expected) in [
            ("", None),
            ("A_b.1", None),
            ("1.4+1", Some("+")),
            ("é", Some("é")),
            ("a-", Some("-")),
            (&long, Some("a")),
        ] {
            assert_eq!(at_fault(value, check_value(value)).as_deref(), expected, "{value}");
        }
        for (key, expected) in [
            ("a.io/B", None),
            ("A.io/b", Some("A")),
            ("a/b/c", Some("/")),
            ("/b", Some("")),
            ("a-.io/b", Some("-")),
            ("", Some("")),
        ] {
            assert_eq!(at_fault(key, check_key(key)).as_deref(), expected, "{key}");
        }
    }
}
