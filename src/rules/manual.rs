//! Each rule's page of the manual, read from `docs/rules.md`, so that the docs, `explain` and the UI cannot disagree.

use crate::model::Rule;

const MANUAL: &str = include_str!("../../docs/rules.md");

/// A rule's page in the manual. Prose has one line for each paragraph, with an empty line between them, and code in
/// backticks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page {
    pub finds: String,
    pub why: String,
    /// Lines to show as they are, each at most 74 columns wide.
    pub example: String,
    pub fix: String,
}

pub fn page(rule: Rule) -> Page {
    let text = section(MANUAL, "##", rule.name());
    let prose = |text: &str| {
        let paragraphs = text.trim().split("\n\n").map(|paragraph| paragraph.replace('\n', " "));
        paragraphs.collect::<Vec<_>>().join("\n\n")
    };
    let example = section(text, "###", "Example")
        .trim()
        .lines()
        .filter(|line| !line.starts_with("```"));
    Page {
        finds: prose(text.split("\n### ").next().unwrap_or_default()),
        why: prose(section(text, "###", "Why it hurts")),
        example: example.collect::<Vec<_>>().join("\n"),
        fix: prose(section(text, "###", "Fix")),
    }
}

impl Page {
    /// What the rule finds, in one sentence.
    pub fn summary(&self) -> &str {
        self.finds.lines().next().unwrap_or_default()
    }
}

/// The text under a heading, up to the next heading of its level.
fn section<'a>(markdown: &'a str, level: &str, title: &str) -> &'a str {
    let heading = format!("\n{level} ");
    markdown
        .split(&heading)
        .find_map(|section| section.strip_prefix(title)?.strip_prefix('\n'))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_has_a_whole_page() {
        for &rule in Rule::ALL {
            let page = page(rule);
            for prose in [page.summary(), &page.finds, &page.why, &page.fix] {
                assert!(
                    prose.ends_with('.') && !prose.contains("```"),
                    "{}: {prose:?}",
                    rule.name()
                );
            }
            assert!(!page.example.is_empty(), "{} has no example", rule.name());
            assert!(
                page.example.lines().all(|line| line.len() <= 74),
                "{}'s example is too wide",
                rule.name()
            );
        }
    }

    #[test]
    fn every_page_is_a_rule() {
        let titles: Vec<_> = MANUAL
            .lines()
            .filter_map(|line| line.strip_prefix("## "))
            .map(Rule::from_name)
            .collect();
        assert_eq!(titles, Rule::ALL.iter().copied().map(Some).collect::<Vec<_>>());
    }
}
