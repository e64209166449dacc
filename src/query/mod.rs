//! Computes what the UI and the commands ask of a cluster: a source's check, and the answer to each question.
//!
//! There is one file a question. `changes`, `drift`, `reach` and `revisions` hold what several of them share.

mod blame;
mod changes;
mod check;
mod compare;
mod context;
mod diff;
mod drift;
mod history;
mod namespaces;
mod objects;
mod plan;
mod reach;
mod reveal;
mod revisions;
mod show;
mod timeline;
mod unmanaged;
mod versions;

use std::collections::BTreeSet;

pub use check::{Checked, Results, check};
pub use compare::{ComparedSide, compare};
pub use context::Context;
pub use plan::{Step, cut_off_services};

use crate::model::{Gap, Lookup, SourceId};
use crate::sources::helm::record::Depth;
use crate::sources::{Cluster, Source, helm};
use crate::view::{Answer, Blame, Document, History, Plan, Planned, Question, Side, Timeline, Unmanaged, Versions};
use crate::{mask, present};

pub fn answer(context: &Context, question: &Question) -> Answer {
    let answer = match question {
        Question::History(source) => history::answer(context, source.as_ref()).map(Answer::History),
        Question::Plan { source, planned } => plan::answer(context, source.as_ref(), *planned).map(Answer::Plan),
        // Files have yet to be applied, so their diff is their plan.
        Question::Diff { to: Side::Live, .. }
            if context.files.is_some() && !matches!(context.cluster.discovery(), Lookup::Absent) =>
        {
            // A question about the whole scope settles with the overview, so it has to be asked again then.
            context.views(None);
            plan::answer(context, None, Planned::Files).map(Answer::Plan)
        }
        Question::Diff {
            source: None,
            all_fields,
            ..
        } => drift::of_scope(context, *all_fields).map(Answer::Document),
        Question::Diff {
            source: Some(source),
            from,
            to,
            subject,
            all_fields,
        } => diff::answer(context, source, [*from, *to], *subject, *all_fields).map(Answer::Document),
        Question::Show {
            source,
            side,
            subject,
            object,
        } => show::answer(context, source, *side, *subject, object.as_ref()).map(Answer::Document),
        Question::Reveal(source, field) => reveal::answer(context, source, field).map(Answer::Document),
        Question::Objects(source) => objects::answer(context, source).map(Answer::Objects),
        Question::Timeline { source, since } => {
            timeline::answer(context, source.as_ref(), *since).map(Answer::Timeline)
        }
        Question::Unmanaged => unmanaged::answer(context).map(Answer::Unmanaged),
        Question::Versions(source) => Ok(Answer::Versions(versions::answer(context, source.as_ref()))),
        Question::Namespaces => Ok(Answer::Namespaces(namespaces::answer(context))),
        Question::Blame(source, field) => blame::answer(context, source, field).map(Answer::Blame),
    };
    answer.unwrap_or_else(|why| why.answer(question))
}

/// Reads all that any question about the source could, so that a snapshot holds it.
fn preload(context: &Context, source: &Source) {
    for revision in source.release.iter().flat_map(|release| release.revisions.iter()) {
        if let Lookup::Present(record) = context.cluster.record(revision.holder, Depth::Whole) {
            helm::members(&context.cluster, record);
        }
    }
    for object in &source.surplus {
        show::live_object(context, source, &object.key);
    }
    for member in source.all_members() {
        objects::unready_pods(context, member);
    }
    let namespaces: BTreeSet<_> = source.all_members().map(|member| &member.key.namespace).collect();
    for namespace in namespaces.into_iter().filter(|namespace| !namespace.is_empty()) {
        timeline::events(context, namespace);
    }
}

type Result<T> = std::result::Result<T, NoAnswer>;

enum NoAnswer {
    /// The question is asked again once what it waits for has arrived.
    Pending,
    /// The question makes no sense for this source. The text says why.
    Refused(String),
    /// The whole answer rests on something that cannot be read.
    OutOfReach(Gap),
}

impl NoAnswer {
    fn answer(self, question: &Question) -> Answer {
        let (summary, gaps) = match self {
            NoAnswer::Refused(reason) => return Answer::Refused(mask::text(&reason)),
            NoAnswer::Pending => ("loading", Vec::new()),
            NoAnswer::OutOfReach(gap) => ("nothing could be read", vec![present::gap(&gap)]),
        };
        match (question, gaps.first()) {
            (Question::History(_), _) => Answer::History(History {
                gaps,
                ..History::default()
            }),
            (Question::Unmanaged, _) => Answer::Unmanaged(Unmanaged {
                gaps,
                ..Unmanaged::default()
            }),
            (Question::Plan { .. }, _) => Answer::Plan(Plan {
                gaps,
                ..Plan::default()
            }),
            (Question::Timeline { .. }, _) => Answer::Timeline(Timeline {
                gaps,
                ..Timeline::default()
            }),
            (Question::Diff { .. } | Question::Show { .. } | Question::Reveal(..), _) => Answer::Document(Document {
                summary: mask::text(summary),
                gaps,
                ..Document::default()
            }),
            (_, Some(gap)) => Answer::Refused(mask::text(&format!("cannot read {}: {}", gap.what, gap.reason))),
            (Question::Objects(_), None) => Answer::Objects(Vec::new()),
            (Question::Versions(_), None) => Answer::Versions(Versions::default()),
            (Question::Namespaces, None) => Answer::Namespaces(Vec::new()),
            (Question::Blame(..), None) => Answer::Blame(Blame {
                path: mask::Text::default(),
                entries: Vec::new(),
            }),
        }
    }
}

/// Fails with `NoAnswer::Pending` while a look-up is waiting. Call it after all the look-ups that can be made at once,
/// so that their requests overlap.
fn arrived(context: &Context) -> Result<()> {
    if context.cluster.is_waiting() {
        Err(NoAnswer::Pending)
    } else {
        Ok(())
    }
}

/// Returns the source, once it has arrived, unless its objects are somewhere else.
fn checked<'c>(context: &'c Context, id: &SourceId) -> Result<Source<'c>> {
    let source = context.source(id);
    arrived(context)?;
    match &source.unchecked {
        Some(why) => Err(NoAnswer::Refused(format!("{id} {why}, so it has no objects here"))),
        None => Ok(source),
    }
}
