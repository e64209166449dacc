//! Draws the facts of a finding: what is wrong, the proof, and the fix.

use ratatui::text::Span;

use super::chain::Link;
use crate::model::FixStep;
use crate::ui::command::Command;
use crate::ui::data::Data;
use crate::ui::theme;
use crate::ui::widgets::Detail;
use crate::view::facts::{self, Evidence, Fact, Facts, ValueDiff};
use crate::view::{Finding, Fix, Snippet, format};

/// The most lines of a value to show. More would push the fix out of reach, and the Diff pane has all of it.
const MOST_LINES: usize = 12;

pub fn evidence(link: Link, data: &Data, detail: &mut Detail) {
    let health = link
        .source
        .health_behind(link.finding())
        .map(|health| with_pointer_to_reason(&health));
    with_health(link, health, data, detail);
}

pub fn with_pointer_to_reason(health: &str) -> String {
    format!("{health}. Press {} for the reason.", Command::Objects)
}

pub fn with_health(link: Link, health: Option<String>, data: &Data, detail: &mut Detail) {
    let finding = link.finding();
    detail.bullet(&theme::badge(finding.severity), &finding.message, theme::PLAIN);
    detail.blank();
    let mut causes: Vec<_> = link.causes().map(Link::finding).collect();
    causes.reverse();
    if !causes.is_empty() {
        detail.field("Caused by", &summaries(&causes).join(" → "));
    }
    let facts = Facts::of(finding, &causes, health, data.overview.now());
    if link.proof().id != finding.id {
        draw(&facts::subject(link.proof()), detail);
    }
    draw(&facts.proof, detail);
    draw(&facts.outlook, detail);
    fix(link, detail);
    consequences(link, detail);
    draw(&facts.details, detail);
}

fn consequences(link: Link, detail: &mut Detail) {
    let consequences: Vec<_> = link
        .consequences()
        .iter()
        .filter(|next| next.severity.is_alarm())
        .collect();
    let is_one_chain = consequences.is_sorted_by(|cause, next| cause.depth < next.depth);
    if is_one_chain && !consequences.is_empty() {
        detail.field("Leads to", &summaries(&consequences).join(" → "));
    } else {
        detail.list("Leads to", summaries(&consequences));
    }
}

fn summaries<'a>(findings: &[&'a Finding]) -> Vec<&'a str> {
    findings.iter().map(|finding| &*finding.summary).collect()
}

pub fn fix(link: Link, detail: &mut Detail) {
    if let Some(first_aid) = link.first_aid() {
        steps("Fix now", first_aid, detail);
    }
    draw(link.fix().map(facts::fix).as_slice(), detail);
    draw(&facts::keep(link.finding()), detail);
}

pub fn draw(facts: &[Fact], detail: &mut Detail) {
    for (heading, evidence) in facts {
        match evidence {
            Evidence::Prose(text) => detail.field(heading, text),
            Evidence::Literal(text, _) => literal(heading, text, detail),
            Evidence::Diff(diff) => value_diff(diff, detail),
            Evidence::Mark(mark) => detail.marked(heading, &mark.text, &mark.range, &mark.reason),
            Evidence::Snippet(lines, mark) => snippet(lines, mark.map_or("", |mark| &mark.reason), detail),
            Evidence::Fix(fix) => steps(heading, fix, detail),
        }
    }
}

fn literal(heading: &str, text: &str, detail: &mut Detail) {
    let end = text
        .match_indices('\n')
        .nth(MOST_LINES - 1)
        .map_or(text.len(), |(at, _)| at);
    detail.field(heading, &text[..end]);
    more(text[end..].matches('\n').count(), detail);
}

fn value_diff(diff: &ValueDiff, detail: &mut Detail) {
    let lines: Vec<_> = diff.lines.iter().filter(|line| line.is_change()).collect();
    let (shown, rest) = lines.split_at(lines.len().min(MOST_LINES));
    detail.diff(shown, (&diff.from, "Live"));
    more(rest.len() + diff.more, detail);
}

fn more(lines: usize, detail: &mut Detail) {
    if lines > 0 {
        detail.styled_field(
            "",
            &format!("Press {} for {}.", Command::Diff, format::count(lines, "more line")),
            theme::QUIET,
        );
    }
}

fn snippet(snippet: &Snippet, reason: &str, detail: &mut Detail) {
    let mut start = 0;
    for (number, line) in (snippet.first_line..).zip(snippet.text.lines()) {
        let label = format!("{number:>7} │");
        match snippet.range.start.checked_sub(start) {
            Some(at) if at <= line.len() => {
                detail.marked(&label, line, &(at..line.len().min(at + snippet.range.len())), reason);
            }
            _ => detail.styled_field(&label, line, theme::QUIET),
        }
        start += line.len() + 1;
    }
}

fn steps(heading: &str, fix: &Fix, detail: &mut Detail) {
    let mut label = Span::styled(heading, theme::GOOD.patch(theme::STRONG));
    for step in &fix.0 {
        let label = std::mem::take(&mut label);
        match step {
            FixStep::Prose(words) => detail.item(&label, words, theme::PLAIN),
            FixStep::Effect(effect) => detail.item(&label, &format!("# {effect}"), theme::DOUBTFUL),
            FixStep::Code(line) => detail.code(&label, &format!("  {line}")),
            FixStep::Command(command) => detail.command(&label, command),
        }
    }
}
