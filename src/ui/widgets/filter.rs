//! What the user typed after `/`.

use std::ops::Range;

use regex::{Regex, RegexBuilder};

/// A filter matches its text as it stands, or as a regular expression, in any case. A leading `!` turns it round.
#[derive(Clone, Default)]
pub struct Filter {
    typed: String,
    pattern: Option<Regex>,
}

impl Filter {
    pub fn new(typed: &str) -> Filter {
        let text = typed.strip_prefix('!').unwrap_or(typed);
        let compile = |pattern: &str| RegexBuilder::new(pattern).case_insensitive(true).build().ok();
        let literal = regex::escape(text);
        let either = || compile(&format!("{literal}|(?:{text})")).filter(|pattern| !pattern.is_match(""));
        let pattern = if text.is_empty() {
            None
        } else {
            either().or_else(|| compile(&literal))
        };
        Filter {
            typed: typed.to_owned(),
            pattern,
        }
    }

    pub fn typed(&self) -> &str {
        &self.typed
    }

    pub fn is_empty(&self) -> bool {
        self.pattern.is_none()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.pattern
            .as_ref()
            .is_none_or(|pattern| pattern.is_match(text) != self.typed.starts_with('!'))
    }

    pub fn ranges(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.pattern
            .iter()
            .flat_map(move |pattern| pattern.find_iter(text))
            .map(|found| found.range())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_matches_as_typed_or_as_a_pattern() {
        let matches = |typed, text| Filter::new(typed).matches(text);
        assert!(matches("1.4.4+1", "mychart-1.4.4+1"));
        assert!(matches("containers[app", "spec.containers[app].image"));
        assert!(matches("CART|ledger", "shop/cart"));
        assert!(matches("!cart", "pay/ledger") && !matches("!cart", "shop/cart"));
        assert!(!matches("cart|", "pay/ledger"));
    }
}
