//! Puts a plan into masked words: a line for each object, and sentences on what else to know.

mod changes;
mod document;

pub use document::document;

use super::{findings, name_only};
use crate::mask::{Mask, Text};
use crate::model::{Finding, NextApply, some_of};
use crate::query::{Step, cut_off_services};
use crate::rules::plan::Judgement;
use crate::rules::subject;
use crate::sources::Member;
use crate::sources::proposal::{Operation, Proposal};
use crate::view::format::count;
use crate::view::{self, Action, SourcePlan};

/// How many names a sentence lists before it counts the rest.
const MOST_NAMES: usize = 4;

pub fn source(
    proposal: &Proposal,
    judgement: &Judgement,
    steps: &[Step],
    command: Option<&str>,
    mask: &Mask,
) -> SourcePlan {
    let Proposal { current, next, .. } = proposal;
    let fails = judgement
        .findings
        .iter()
        .any(|finding| finding.next_apply == Some(NextApply::Fails));
    let remarks = [
        ("Halfway", fails.then(|| halfway(steps))),
        ("Outage", if fails { cut_off(steps) } else { None }),
        ("Edits", kept_edits(&judgement.kept_edits)),
        ("Left", left_in_place(proposal)),
        ("Hooks", hooks(proposal)),
    ];
    let (objects, sections) = changes::of(proposal, steps, mask);
    SourcePlan {
        source: view::Source {
            revision: current.revision,
            status: current.status,
            controller: current
                .controller
                .as_ref()
                .map(|controller| Text::name(&controller.title)),
            findings: findings::chains(next, &judgement.findings, &[], mask),
            ..name_only(&current.id)
        },
        operation: Text::name(&operation(proposal)),
        fails,
        command: command.map(Text::name),
        objects,
        remarks: remarks
            .into_iter()
            .filter_map(|(heading, text)| Some((heading, mask.text(&text?))))
            .collect(),
        sections,
    }
}

pub fn notes(proposal: &Proposal) -> Vec<String> {
    let current = &proposal.current;
    let mut notes = current.notes.clone();
    if let (Operation::Rollback(_), Some(controller)) = (proposal.operation, &current.controller)
        && !controller.is_suspended
    {
        notes.push(format!(
            "{} would undo a rollback that is made by hand.",
            controller.title
        ));
    }
    let prunes_by_itself =
        |application: &crate::model::Object| application.body.at("spec.syncPolicy.automated.prune").is_true();
    if proposal.deleted().next().is_some() && current.application().is_some_and(|it| !prunes_by_itself(it)) {
        notes.push(format!(
            "Argo CD deletes objects of {} only in a sync that prunes.",
            current.id
        ));
    }
    notes
}

fn operation(proposal: &Proposal) -> String {
    let charts = match proposal
        .records
        .map(|record| record.map(|record| record.chart.to_string()))
    {
        [Some(from), Some(to)] if from != to => format!(", from {from} to {to}"),
        [_, Some(chart)] => format!(", with {chart}"),
        [Some(chart), None] => format!(", from {chart}"),
        [None, None] => String::new(),
    };
    match proposal.operation {
        Operation::Reapply => format!("apply again{charts}"),
        Operation::Install => format!("install{charts}"),
        Operation::Upgrade => format!("upgrade{charts}"),
        Operation::Apply => format!("apply with {}", proposal.current.applier()),
        Operation::Rollback(number) => format!("roll back to revision {number}{charts}"),
    }
}

/// Describes the state that the cluster is left in once the apply has failed.
fn halfway(steps: &[Step]) -> String {
    let (done, undone): (Vec<_>, Vec<_>) = steps
        .iter()
        .filter(|step| step.action != Action::None)
        .partition(|step| step.happens);
    let names = |steps: &[&Step]| some_of(steps.iter().map(|step| step.member.key.to_string()), MOST_NAMES);
    match (done.len(), undone.len()) {
        (0, _) => "The apply fails without changing any object.".into(),
        (_, 0) => format!("The apply changes {}, and is then recorded as failed.", names(&done)),
        _ => format!(
            "The apply changes {}, and not {}. That leaves the cluster as a mixture of both revisions.",
            names(&done),
            names(&undone)
        ),
    }
}

fn cut_off(steps: &[Step]) -> Option<String> {
    let sentence = |(service, workload)| {
        format!("{service} then no longer selects the pods of {workload}, which keep their old labels.")
    };
    let sentences: Vec<_> = cut_off_services(steps).into_iter().map(sentence).collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

fn kept_edits(edits: &[Finding]) -> Option<String> {
    let name = |edit: &Finding| {
        let (key, _) = edit.object.as_ref()?;
        Some(format!("{} of {key}", subject(key, edit.path.as_ref()?)))
    };
    let names = some_of(edits.iter().filter_map(name), MOST_NAMES);
    (!edits.is_empty()).then(|| format!("The apply keeps {} made by hand: {names}.", count(edits.len(), "edit")))
}

fn left_in_place(proposal: &Proposal) -> Option<String> {
    let is_deleted = |member: &Member| proposal.deleted().any(|deleted| deleted.key == member.key);
    let left: Vec<_> = proposal
        .dropped
        .iter()
        .filter(|member| member.live().is_some() && !is_deleted(member))
        .collect();
    let names = some_of(left.iter().map(|member| member.key.to_string()), MOST_NAMES);
    (!left.is_empty())
        .then(|| format!("The source stops declaring {names}, and a policy has the apply leave that in place."))
}

fn hooks(proposal: &Proposal) -> Option<String> {
    let occasion = match proposal.operation {
        Operation::Rollback(_) => "-rollback",
        Operation::Install => "-install",
        Operation::Reapply | Operation::Upgrade | Operation::Apply => "-upgrade",
    };
    let runs = |hook: &&Member| {
        let events = hook
            .declared
            .as_ref()
            .and_then(|declared| declared.annotation("helm.sh/hook"));
        events.is_none_or(|events| events.contains(occasion))
    };
    let mut hooks: Vec<_> = proposal.next.hooks.iter().filter(runs).collect();
    hooks.sort_by_key(|hook| hook.key.pod_template(hook.body()).is_none());
    let names = some_of(hooks.iter().map(|hook| hook.key.to_string()), MOST_NAMES);
    (!hooks.is_empty()).then(|| {
        format!(
            "The apply runs {}, whose result cannot be foreseen: {names}.",
            count(hooks.len(), "hook")
        )
    })
}
