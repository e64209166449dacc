//! Turns views into what a command prints.
//!
//! `outline` decides what a report for people says, and `text` and `markdown` how that looks. `json` has keys of its own.

pub mod baseline;
mod excerpt;
pub mod json;
pub mod markdown;
mod outline;
pub mod text;

use std::collections::BTreeSet;

use crate::mask::{Text, line_of};
use crate::model::{Rule, SourceId};
use crate::view::{Change, Comparison, Document, Gap, History, Overview, Plan, Section, Source, Timeline, Unmanaged};

#[derive(Clone, Copy)]
pub enum Report<'a> {
    /// `info` says whether people are shown info findings. JSON always has them.
    Check {
        overview: &'a Overview,
        info: bool,
    },
    /// A check of one release that is down, told with its timeline.
    Incident(&'a Overview, &'a Timeline),
    List(&'a Overview),
    Unmanaged(&'a Overview, &'a Unmanaged),
    History(&'a Overview, &'a History),
    Diff(&'a Overview, &'a Document),
    Timeline(&'a Overview, &'a Timeline),
    Plan(&'a Overview, &'a Plan),
    Compare(&'a Comparison),
    /// The list of rules.
    Rules,
    Rule(Rule),
}

impl<'a> Report<'a> {
    /// Returns the gaps, which say what could not be looked at. Each is listed once.
    pub fn gaps(self) -> Vec<&'a Gap> {
        let (of_overview, of_answer): (&[Gap], &[Gap]) = match self {
            Report::Check { overview, .. } | Report::Incident(overview, _) | Report::List(overview) => {
                (&overview.gaps, &[])
            }
            Report::History(overview, History { gaps, .. })
            | Report::Diff(overview, Document { gaps, .. })
            | Report::Unmanaged(overview, Unmanaged { gaps, .. })
            | Report::Plan(overview, Plan { gaps, .. })
            | Report::Timeline(overview, Timeline { gaps, .. }) => (&overview.gaps, gaps),
            Report::Compare(comparison) => (&[], &comparison.document.gaps),
            Report::Rules | Report::Rule(_) => (&[], &[]),
        };
        let mut seen = BTreeSet::new();
        of_overview
            .iter()
            .chain(of_answer)
            .filter(|gap| seen.insert(*gap))
            .collect()
    }

    /// What the user should know, though it is no gap.
    fn notes(self) -> Vec<String> {
        let (of_overview, of_answer): (&[_], &[_]) = match self {
            Report::Check { overview, .. }
            | Report::Incident(overview, _)
            | Report::List(overview)
            | Report::Unmanaged(overview, _)
            | Report::History(overview, _)
            | Report::Diff(overview, _) => (&overview.notes, &[]),
            Report::Plan(overview, plan) => (&overview.notes, &plan.notes),
            Report::Timeline(overview, timeline) => (&overview.notes, &timeline.notes),
            Report::Compare(_) | Report::Rules | Report::Rule(_) => (&[], &[]),
        };
        let sources = if let Report::Check { overview, .. } = self {
            overview.sources.as_slice()
        } else {
            &[]
        };
        let unchecked = sources.iter().filter_map(|source| {
            let why = source.unchecked.as_ref()?.trim_end_matches('.');
            Some(format!("{} was not compared: it {why}.", source_name(&source.id)))
        });
        of_overview
            .iter()
            .chain(of_answer)
            .map(ToString::to_string)
            .chain(unchecked)
            .collect()
    }

    pub fn is_complete(self) -> bool {
        match self {
            Report::Check { overview, .. } | Report::Incident(overview, _) => overview.is_complete(),
            _ => self.gaps().is_empty(),
        }
    }
}

fn source_name(id: &SourceId) -> String {
    line_of!("{}", id).to_string()
}

/// Returns the source's name. Among several contexts, it begins with the name of the source's context.
fn name_in(overview: &Overview, source: &Source) -> String {
    let context = if overview.joined_from.is_empty() {
        None
    } else {
        source.context.as_ref()
    };
    with_context(context, &source_name(&source.id))
}

fn with_context(context: Option<&Text>, name: &str) -> String {
    context.map_or(name.to_owned(), |context| format!("{context}: {name}"))
}

fn worth_showing(document: &Document) -> impl Iterator<Item = &Section> {
    let says_something =
        |section: &&Section| section.change != Change::Same || section.note.is_some() || !section.lines.is_empty();
    document.sections.iter().filter(says_something)
}
