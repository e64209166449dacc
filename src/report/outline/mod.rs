//! What a report says to a person, before it is text or Markdown. Every string in here may hold cluster text.

mod check;
mod document;
mod history;
mod incident;
mod list;
mod manual;
mod plan;
mod timeline;

use jiff::Timestamp;

use super::{Report, name_in, source_name, with_context};
use crate::model::Severity;
pub use crate::view::facts::{Evidence, Fact, Tone};
use crate::view::facts::{prose, several};
use crate::view::format::{count, utc};
use crate::view::{Comparison, Freshness, Gap, Line, Overview, Source};

pub struct Outline<'a> {
    pub command: &'static str,
    /// A line that says whose view the report gives, of what, and when.
    pub scope: Option<String>,
    pub body: Vec<Block<'a>>,
    /// The body in a few rows: severity, release, what is wrong.
    pub digest: Vec<Row<'a>>,
    pub gaps: Vec<&'a Gap>,
    pub notes: Vec<String>,
    pub verdict: Option<Verdict>,
    /// Whether text gives the verdict first, as well as last.
    pub leads_with_verdict: bool,
}

pub enum Block<'a> {
    /// A source or a rule, and a few words about it.
    Heading(String, String),
    Entry(Entry<'a>),
    Facts(Vec<Fact<'a>>),
    Table(&'static [&'static str], Vec<Row<'a>>),
    /// A table whose rows have no facts, and are read down its columns too.
    Grid(Vec<String>, Vec<Row<'a>>),
    /// What `-` and `+` stand for.
    Sides(&'a str, &'a str),
    /// An object or a template, a few words about it, and its diff.
    Section(&'a str, String, &'a [Line]),
    Subheading(&'static str),
    /// A subheading, and a line for each item.
    List(&'static str, Vec<String>),
    Prose(String),
    Code(String),
    /// Counts for equal spans of time, oldest first, and a caption.
    Chart(Vec<usize>, String),
}

/// A finding.
pub struct Entry<'a> {
    /// The number of causes above the finding.
    pub depth: usize,
    pub severity: Severity,
    pub rule: &'static str,
    pub message: &'a str,
    pub facts: Vec<Fact<'a>>,
}

pub struct Row<'a> {
    pub tone: Tone,
    /// The row's cells, of which the last is prose.
    pub cells: Vec<String>,
    pub facts: Vec<Fact<'a>>,
}

pub struct Verdict {
    pub tone: Tone,
    pub word: &'static str,
    pub detail: String,
}

impl<'a> Outline<'a> {
    pub fn of(report: Report<'a>) -> Outline<'a> {
        let (command, overview, body, verdict) = match report {
            Report::Check { overview, info } => (
                "check",
                Some(overview),
                check::body(overview, info),
                Some(check::verdict(overview, info)),
            ),
            Report::Incident(overview, timeline) => (
                "check",
                Some(overview),
                incident::body(overview, timeline),
                Some(check::verdict(overview, false)),
            ),
            Report::Unmanaged(overview, found) => ("list", Some(overview), list::unmanaged(overview, found), None),
            Report::List(overview) => ("list", Some(overview), list::body(overview), None),
            Report::History(overview, history) => ("history", Some(overview), history::body(overview, history), None),
            Report::Diff(overview, diff) => (
                "diff",
                Some(overview),
                document::diff(overview, diff),
                Some(document::verdict(diff)),
            ),
            Report::Timeline(overview, list) => ("timeline", Some(overview), timeline::body(overview, list), None),
            Report::Plan(overview, it) => (
                "plan",
                Some(overview),
                plan::body(overview, it),
                Some(plan::verdict(it)),
            ),
            Report::Compare(comparison) => (
                "compare",
                None,
                document::comparison(comparison),
                Some(document::verdict(&comparison.document)),
            ),
            Report::Rules => ("rules", None, manual::index(), None),
            Report::Rule(rule) => ("explain", None, manual::page(rule), None),
        };
        let digest = if let Report::Check { overview, .. } = report {
            check::digest(overview)
        } else {
            Vec::new()
        };
        let gaps = report.gaps();
        // A plan has a word of its own for a gap, and a failure is certain whatever else is unknown.
        let is_plan = matches!(report, Report::Plan(..));
        let verdict = if report.is_complete() || is_plan {
            verdict
        } else {
            Some(incomplete(verdict, gaps.len()))
        };
        let scope = if let Report::Compare(Comparison {
            origins: [left, right], ..
        }) = report
        {
            Some(format!("{left} against {right}, {}", utc(Timestamp::now())))
        } else {
            overview.map(scope)
        };
        Outline {
            command,
            scope,
            body,
            digest,
            gaps,
            notes: report.notes(),
            verdict,
            leads_with_verdict: is_plan,
        }
    }
}

/// Overrules any other verdict, so that no report can end well without having seen everything.
fn incomplete(so_far: Option<Verdict>, gaps: usize) -> Verdict {
    let lack = if gaps == 0 {
        "still loading".to_owned()
    } else {
        count(gaps, "gap")
    };
    let detail = match so_far {
        Some(verdict) => format!("{lack}; of what could be read: {}", verdict.detail),
        None => lack,
    };
    Verdict {
        tone: Tone::Error,
        word: "incomplete",
        detail,
    }
}

fn scope(overview: &Overview) -> String {
    let now = utc(overview.now());
    let when = match &overview.freshness {
        Freshness::Offline => return format!("files only, no cluster, {now}"),
        Freshness::Connecting | Freshness::Live { .. } => now,
        Freshness::Stale { since, reason } => format!("STALE since {}: {reason}", utc(*since)),
        Freshness::Behind { since } | Freshness::Unwatched { since, .. } => utc(*since),
        Freshness::Recorded { .. } => format!("recorded {now}"),
    };
    let namespaces = match overview.namespaces.as_slice() {
        [] => "all namespaces".to_owned(),
        [only] => format!("namespace {only}"),
        several => format!(
            "namespaces {}",
            several.iter().map(|name| &**name).collect::<Vec<_>>().join(", ")
        ),
    };
    let context = match &overview.joined_from[..] {
        [] => overview.context.as_ref().map(|context| format!("context {context}")),
        several => Some(format!(
            "contexts {}",
            several.iter().map(|it| &*it.name).collect::<Vec<_>>().join(", ")
        )),
    };
    let user = overview.user.as_ref().map(|user| format!("user {user}"));
    listed([context, Some(namespaces), user, Some(when)])
}

fn heading(source: &Source) -> Block<'static> {
    heading_as(source_name(&source.id), source)
}

fn heading_as(name: String, source: &Source) -> Block<'static> {
    let state = match (source.revision, &source.status) {
        (Some(revision), Some(status)) => Some(format!("rev {revision} {status}")),
        (Some(revision), None) => Some(format!("rev {revision}")),
        (None, status) => status.as_ref().map(ToString::to_string),
    };
    let [chart, controller] = [&source.chart, &source.controller].map(|text| text.as_ref().map(ToString::to_string));
    let kind = (!source.id.kind.is_proposed()).then(|| source.id.kind.name().to_owned());
    Block::Heading(name, listed([kind, state, chart, controller]))
}

fn listed(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
