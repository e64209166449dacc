//! A finding in full: what is wrong, the proof, and the fix.

use ratatui::text::Span;

use super::chain::Link;
use crate::model::FixStep;
use crate::ui::data::Data;
use crate::ui::theme;
use crate::ui::widgets::Detail;
use crate::view::{Finding, format};

/// More of a value would push the fix out of reach, and the Diff pane has all of it.
const MOST_LINES: usize = 12;

pub fn evidence(link: Link, data: &Data, detail: &mut Detail) {
    let health = link.source.health_behind(link.finding()).map(|health| format!("{health}; o says why"));
    with_health(link, health, data, detail);
}

pub fn with_health(link: Link, health: Option<String>, data: &Data, detail: &mut Detail) {
    let finding = link.finding();
    detail.bullet(&theme::badge(finding.severity), &finding.message, theme::PLAIN);
    detail.blank();
    let mut causes: Vec<_> = link.causes().map(|cause| &*cause.finding().summary).collect();
    causes.reverse();
    if !causes.is_empty() {
        detail.field("Caused by", &causes.join(" → "));
    }
    if let Some(mutation) = finding.mutation.as_ref().filter(|mutation| !says(&finding.message, &mutation.cause)) {
        detail.field("Cause", &mutation.cause);
    }
    let shown = link.proof();
    detail.list("Object", shown.object.as_ref().map(format::long_object));
    detail.list("Path", shown.path.as_deref());
    values(shown, detail);
    if let Some(actor) = &finding.actor {
        let time = actor.time.map(|time| format!(", {}", data.moment(time))).unwrap_or_default();
        detail.field("By", &format!("{}{time}", actor.manager));
    }
    detail.list("Next", finding.outlook());
    detail.list("Health", health);
    location(if finding.location.is_some() { finding } else { shown }, detail);
    fix(link, detail);
    let consequences: Vec<_> = link.consequences().iter().filter(|next| next.severity.is_alarm()).collect();
    let summaries: Vec<&str> = consequences.iter().map(|consequence| &*consequence.summary).collect();
    if consequences.is_sorted_by(|cause, next| cause.depth < next.depth) {
        detail.list("Leads to", Some(summaries.join(" → ")).filter(|chain| !chain.is_empty()));
    } else {
        detail.list("Leads to", summaries);
    }
    for (index, (place, can_hold)) in finding.mutation.iter().flat_map(|mutation| &mutation.landed).enumerate() {
        let (verdict, style) = if *can_hold { ("", theme::PLAIN) } else { (" (not allowed there)", theme::BAD) };
        detail.styled_field(if index == 0 { "Landed in" } else { "" }, &format!("{place}{verdict}"), style);
    }
    for (label, note) in &finding.notes {
        detail.field(label, note);
    }
}

pub fn fix(link: Link, detail: &mut Detail) {
    let mut label = Span::styled("Fix", theme::GOOD.patch(theme::STRONG));
    for step in link.fix().into_iter().flat_map(|fix| &fix.0) {
        let label = std::mem::take(&mut label);
        match step {
            FixStep::Prose(words) => detail.item(&label, words, theme::PLAIN),
            FixStep::Effect(effect) => detail.item(&label, &format!("# {effect}"), theme::DOUBTFUL),
            FixStep::Command(command) => detail.command(&label, command),
        }
    }
}

/// The text at fault, or else what was declared and what is live.
pub fn values(finding: &Finding, detail: &mut Detail) {
    if let Some(mark) = &finding.mark {
        detail.marked("Found", &mark.text, &mark.range, &mark.reason);
    }
    if let Some(mutation) = &finding.mutation {
        return detail.field("Version", &format!("{} → {}", mutation.from, mutation.to));
    }
    if !finding.lines.is_empty() {
        let lines: Vec<_> = finding.lines.iter().filter(|line| line.is_change()).collect();
        let (shown, rest) = lines.split_at(lines.len().min(MOST_LINES));
        detail.diff(shown, (&finding.declarer(), "Live"));
        return more(rest.len() + finding.more_lines, detail);
    }
    let is_marked = |value: &str| finding.mark.as_ref().is_some_and(|mark| mark.text.contains(value.trim_matches('"')));
    for (label, value) in [(&*finding.declarer(), &finding.desired), ("Live", &finding.live)] {
        let Some(value) = value.as_ref().filter(|value| !is_marked(&value.text)) else { continue };
        let end = value.text.match_indices('\n').nth(MOST_LINES - 1).map_or(value.text.len(), |(at, _)| at);
        detail.field(label, &value.text[..end]);
        more(value.text[end..].matches('\n').count(), detail);
    }
}

fn more(lines: usize, detail: &mut Detail) {
    if lines > 0 {
        detail.styled_field("", &format!("d shows {}", format::count(lines, "more line")), theme::QUIET);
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

fn says(message: &str, words: &str) -> bool {
    message.to_lowercase().contains(&words.to_lowercase())
}
