//! A finding in full: what is wrong, the proof, and the fix.

use ratatui::text::Span;

use super::chain::Link;
use crate::model::NextApply;
use crate::ui::data::Data;
use crate::ui::theme;
use crate::ui::widgets::Detail;
use crate::view::{Finding, format};

/// A longer diff would push the fix out of reach, and the Diff pane has all of it.
const MOST_DIFF_LINES: usize = 12;

pub fn evidence(link: Link, data: &Data, detail: &mut Detail) {
    let finding = link.finding();
    detail.bullet(&theme::badge(finding.severity), &finding.message, theme::PLAIN);
    detail.blank();
    let mut causes: Vec<_> = link.causes().map(|cause| &*cause.finding().summary).collect();
    causes.reverse();
    if !causes.is_empty() {
        detail.field("Caused by", &causes.join(" → "));
    }
    detail.list("Leads to", link.consequences().iter().map(|consequence| &*consequence.summary));
    if let Some(mutation) = &finding.mutation {
        detail.field("Version", &format!("{} → {}", mutation.from, mutation.to));
        detail.field("Cause", &mutation.cause);
    }
    detail.list("Object", finding.object.as_ref().map(format::long_object));
    detail.list("Path", finding.path.as_deref());
    values(finding, detail);
    if let Some(actor) = &finding.actor {
        let time = actor.time.map(|time| format!(", {}", data.moment(time))).unwrap_or_default();
        detail.field("By", &format!("{}{time}", actor.manager));
    }
    detail.list("Next", finding.next_apply.map(next_apply));
    location(finding, detail);
    fix(link, detail);
    for (index, (place, can_hold)) in finding.mutation.iter().flat_map(|mutation| &mutation.landed).enumerate() {
        let (verdict, style) = if *can_hold { ("", theme::PLAIN) } else { (" (not allowed there)", theme::BAD) };
        detail.styled_field(if index == 0 { "Landed in" } else { "" }, &format!("{place}{verdict}"), style);
    }
    for (label, note) in &finding.notes {
        detail.field(label, note);
    }
}

pub fn fix(link: Link, detail: &mut Detail) {
    if let Some(fix) = link.fix() {
        detail.item(&Span::styled("Fix", theme::GOOD.patch(theme::STRONG)), fix, theme::PLAIN);
    }
}

/// The text at fault, or else what was declared and what is live.
pub fn values(finding: &Finding, detail: &mut Detail) {
    if let Some(mark) = &finding.mark {
        detail.marked("Found", &mark.text, &mark.range, &mark.reason);
    }
    if !finding.lines.is_empty() {
        let (shown, rest) = finding.lines.split_at(finding.lines.len().min(MOST_DIFF_LINES));
        detail.diff(shown);
        if !rest.is_empty() {
            detail.paragraph(&format!("  d shows {}", format::count(rest.len(), "more line")), theme::QUIET);
        }
        return;
    }
    let is_marked = |value: &str| finding.mark.as_ref().is_some_and(|mark| mark.text.contains(value.trim_matches('"')));
    for (label, value) in [("Declared", &finding.desired), ("Live", &finding.live)] {
        detail.list(label, value.as_ref().map(|value| &*value.text).filter(|value| !is_marked(value)));
    }
}

pub fn location(finding: &Finding, detail: &mut Detail) {
    let Some(location) = &finding.location else { return };
    match location.position {
        Some((line, column)) => detail.field("File", &format!("{}:{line}:{column}", location.file)),
        None => detail.field("Template", &location.file),
    }
    detail.list("Template", location.template.as_deref());
    let Some(snippet) = &location.snippet else { return };
    let mut start = 0;
    for (number, line) in (snippet.first_line..).zip(snippet.text.lines()) {
        let label = format!("{number:>7} │");
        match snippet.range.start.checked_sub(start).filter(|&at| at <= line.len()) {
            Some(at) => detail.marked(&label, line, &(at..line.len().min(at + snippet.range.len())), ""),
            None => detail.styled_field(&label, line, theme::QUIET),
        }
        start += line.len() + 1;
    }
}

fn next_apply(next: NextApply) -> &'static str {
    match next {
        NextApply::Reverts => "the next upgrade or apply reverts this",
        NextApply::Keeps => "the next upgrade or apply does NOT undo this",
        NextApply::Fails => "the next upgrade or apply fails",
    }
}
