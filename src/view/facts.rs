//! Lays a finding out as headed facts, once for the UI, for text and for Markdown.

use std::borrow::Cow;

use jiff::Timestamp;

use super::format::{count, long_object, utc_with_age};
use super::{Finding, Fix, Line, Mark, Mutation, Snippet};
use crate::mask::Shown;
use crate::model::{Rule, Severity};

/// A heading of at most nine characters, empty to go on under the last one, and what it heads.
pub type Fact<'a> = (Cow<'static, str>, Evidence<'a>);

pub enum Evidence<'a> {
    Prose(Cow<'a, str>),
    /// A name, a path or a value, which is never wrapped.
    Literal(Cow<'a, str>, Tone),
    Diff(ValueDiff<'a>),
    Mark(&'a Mark),
    Snippet(&'a Snippet, Option<&'a Mark>),
    Fix(&'a Fix),
}

/// The lines in which a long value differs from the live one.
pub struct ValueDiff<'a> {
    /// What to call the side that is not live.
    pub from: String,
    pub lines: &'a [Line],
    /// How many changed lines come after those.
    pub more: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Good,
    Info,
    Warning,
    Error,
    Removed,
    Added,
}

/// A finding's facts in groups, since a small screen has to show the fix before the details.
pub struct Facts<'a> {
    /// What is wrong and where, and who did it.
    pub proof: Vec<Fact<'a>>,
    /// Further evidence, which can be long.
    pub details: Vec<Fact<'a>>,
    /// What the next apply will do, and how the object is faring.
    pub outlook: Vec<Fact<'a>>,
}

impl<'a> Facts<'a> {
    /// Leaves out what the message or the `causes` have said already.
    pub fn of(finding: &'a Finding, causes: &[&Finding], health: Option<String>, now: Timestamp) -> Facts<'a> {
        let mut proof = subject(finding);
        if let Some(actor) = &finding.actor {
            let time = actor
                .time
                .map(|time| format!(", {}", utc_with_age(time, now)))
                .unwrap_or_default();
            proof.push(prose("By", format!("{}{time}", actor.manager)));
        } else if let Some(time) = finding.time
            && causes.iter().all(|cause| cause.time != finding.time)
        {
            proof.push(prose("When", utc_with_age(time, now)));
        }
        let mut details: Vec<_> = finding.mutation.iter().flat_map(landings).collect();
        details.extend(finding.notes.iter().map(|(heading, note)| prose(heading, &**note)));
        let next = finding.outlook().map(|outlook| prose("Next", outlook));
        Facts {
            proof,
            details,
            outlook: next.into_iter().chain(health.map(|it| prose("Health", it))).collect(),
        }
    }
}

/// The object and the field, their values, and the place to edit.
pub fn subject(finding: &Finding) -> Vec<Fact<'_>> {
    let mut facts = Vec::new();
    facts.extend(
        finding
            .object
            .as_ref()
            .map(|object| literal("Object", long_object(object))),
    );
    facts.extend(finding.path.as_deref().map(|path| literal("Path", path)));
    facts.extend(values(finding));
    facts.extend(location(finding));
    facts
}

/// What was declared and what is live, or else the text at fault.
pub fn values(finding: &Finding) -> Vec<Fact<'_>> {
    let mut facts = match &finding.mutation {
        Some(mutation) => rewrite(mutation, &finding.message),
        None => declared_and_live(finding),
    };
    // A snippet of the file has the same marks.
    if let (Some(mark), None) = (&finding.mark, snippet(finding)) {
        facts.push(("Found".into(), Evidence::Mark(mark)));
    }
    facts
}

fn declared_and_live(finding: &Finding) -> Vec<Fact<'_>> {
    let has_both = finding.desired.is_some() && finding.live.is_some();
    if has_both && !finding.lines.is_empty() {
        let diff = ValueDiff {
            from: finding.declarer(),
            lines: &finding.lines,
            more: finding.more_lines,
        };
        return vec![("Diff".into(), Evidence::Diff(diff))];
    }
    // A snippet or a mark shows the declared value.
    if finding.live.is_none() && (finding.mark.is_some() || snippet(finding).is_some()) {
        return Vec::new();
    }
    let side = |heading: String, value: &Shown, tone| {
        (
            heading.into(),
            Evidence::Literal(value.text.to_string().into(), if has_both { tone } else { Tone::Plain }),
        )
    };
    let mut facts = Vec::from_iter(
        finding
            .desired
            .as_ref()
            .map(|it| side(finding.declarer(), it, Tone::Removed)),
    );
    match &finding.live {
        Some(live) => facts.push(side("Live".into(), live, Tone::Added)),
        None if finding.rule == Rule::DriftChanged => facts.push(prose("Live", "(not set)")),
        None => {}
    }
    facts
}

fn rewrite<'a>(mutation: &'a Mutation, message: &str) -> Vec<Fact<'a>> {
    let is_said = |text: &str| message.to_lowercase().contains(&text.to_lowercase());
    let mut facts = Vec::new();
    if !is_said(&mutation.to) {
        facts.push(prose("Version", format!("{} became {}", mutation.from, mutation.to)));
    }
    if !is_said(&mutation.cause) {
        facts.push(prose("Cause", &*mutation.cause));
    }
    facts
}

fn landings(mutation: &Mutation) -> impl Iterator<Item = Fact<'_>> {
    let landing =
        |(place, can_hold): &(_, bool)| format!("{place} ({})", if *can_hold { "harmless" } else { "not allowed" });
    several("Landed in", mutation.landed.iter().map(landing))
}

/// The file or template to edit.
pub fn location(finding: &Finding) -> Vec<Fact<'_>> {
    let Some(location) = &finding.location else {
        return Vec::new();
    };
    let Some((line, column)) = location.position else {
        return vec![literal("Template", &*location.file)];
    };
    if finding.keep.line.is_some() {
        return vec![literal("Template", format!("{}:{line}", location.file))];
    }
    let mut facts = vec![literal("File", format!("{}:{line}:{column}", location.file))];
    facts.extend(snippet(finding).map(|snippet| ("".into(), Evidence::Snippet(snippet, finding.mark.as_ref()))));
    facts.extend(
        location
            .template
            .as_deref()
            .map(|template| literal("Template", template)),
    );
    facts
}

fn snippet(finding: &Finding) -> Option<&Snippet> {
    finding.location.as_ref()?.snippet.as_ref()
}

pub fn fix(fix: &Fix) -> Fact<'_> {
    ("Fix".into(), Evidence::Fix(fix))
}

/// The values that would keep a hand edit.
pub fn keep(finding: &Finding) -> Vec<Fact<'_>> {
    let caveat = |heading| finding.keep.caveat.as_deref().map(|caveat| prose(heading, caveat));
    let Some(values) = &finding.keep.values else {
        return Vec::from_iter(caveat("Keep"));
    };
    let advice = prose("Keep", "To keep the edit, add this to the values and upgrade:");
    [advice, literal("", &*values.text)]
        .into_iter()
        .chain(caveat(""))
        .collect()
}

pub fn prose<'a>(heading: &'static str, text: impl Into<Cow<'a, str>>) -> Fact<'a> {
    (heading.into(), Evidence::Prose(text.into()))
}

/// Gives each text a line, all under one heading.
pub fn several<'a>(
    heading: &'static str,
    lines: impl Iterator<Item: Into<Cow<'a, str>>>,
) -> impl Iterator<Item = Fact<'a>> {
    lines
        .enumerate()
        .map(move |(position, line)| prose(if position == 0 { heading } else { "" }, line))
}

pub fn literal<'a>(heading: &'static str, text: impl Into<Cow<'a, str>>) -> Fact<'a> {
    (heading.into(), Evidence::Literal(text.into(), Tone::Plain))
}

impl ValueDiff<'_> {
    /// What `-` and `+` stand for.
    pub fn legend(&self) -> String {
        format!("`-` {}, `+` live", self.from.to_lowercase())
    }

    /// Where to see the lines that were left out, if any were.
    pub fn rest(&self) -> Option<String> {
        (self.more > 0).then(|| format!("`kubedrift diff` shows {}", count(self.more, "more changed line")))
    }
}

impl From<Severity> for Tone {
    fn from(severity: Severity) -> Tone {
        match severity {
            Severity::Info => Tone::Info,
            Severity::Warning => Tone::Warning,
            Severity::Error => Tone::Error,
        }
    }
}
