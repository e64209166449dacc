//! The list of rules, and one rule's page.

use super::{Block, Row, Tone};
use crate::model::Rule;
use crate::rules::manual;

pub fn index() -> Vec<Block<'static>> {
    let row = |&rule: &Rule| {
        let cells = [rule.name(), rule.severity().name(), manual::page(rule).summary()].map(str::to_owned);
        Row {
            tone: Tone::Plain,
            cells: cells.into(),
            facts: Vec::new(),
        }
    };
    vec![
        Block::Table(&["RULE", "SEVERITY", "FINDS"], Rule::ALL.iter().map(row).collect()),
        Block::Prose("`kubedrift explain RULE` says why it hurts, and how to fix it.".to_owned()),
    ]
}

pub fn page(rule: Rule) -> Vec<Block<'static>> {
    let page = manual::page(rule);
    vec![
        Block::Heading(rule.name().to_owned(), rule.severity().name().to_owned()),
        Block::Prose(page.finds),
        Block::Subheading("Why it hurts"),
        Block::Prose(page.why),
        Block::Subheading("Example"),
        Block::Code(page.example),
        Block::Subheading("Fix"),
        Block::Prose(page.fix),
    ]
}
