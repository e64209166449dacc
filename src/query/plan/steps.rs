//! What the apply does to each object, and how far it gets if it fails.

use crate::apply::{Reason, Refusal};
use crate::diff::edits::Edit;
use crate::model::{Finding, Lookup, NextApply, ObjectKey, Rule, Selector, Value};
use crate::sources::proposal::Proposal;
use crate::sources::{Cluster, Member};
use crate::view::Action;

pub struct Step<'p> {
    pub member: &'p Member<'p>,
    pub action: Action,
    pub edits: Vec<Edit>,
    pub restarts: bool,
    /// Whether this step takes place. It does not if the apply fails on this object, or stops before it.
    pub happens: bool,
}

/// Lists the objects in the order in which they are applied, with the deletions last.
pub fn of<'p>(cluster: &dyn Cluster, proposal: &'p Proposal<'p>, findings: &[Finding]) -> Vec<Step<'p>> {
    let next = &proposal.next;
    let refusals = |member| {
        next.predict(cluster, member)
            .map_or(&[][..], |prediction| &prediction.refusals)
    };
    let failures: Vec<_> = findings
        .iter()
        .filter(|finding| finding.next_apply == Some(NextApply::Fails))
        .collect();
    let is_helm = next
        .members
        .iter()
        .any(|member| next.applier_of(member).helm().is_some());
    // Helm checks the release, reads both manifests and runs its first hooks before it sends any object.
    let is_early = |finding: &&Finding| {
        let is_about_a_member = finding
            .object
            .as_ref()
            .is_some_and(|(key, _)| next.members.contains(key));
        finding.rule == Rule::ApiRemoved || !is_about_a_member
    };
    let mut has_stopped = is_helm
        && (failures.iter().any(is_early)
            || next
                .members
                .iter()
                .flat_map(refusals)
                .any(|it| is_found_early(cluster, it)));

    let mut steps = Vec::new();
    for member in &next.members {
        let changes = next
            .predict(cluster, member)
            .map_or(&[][..], |prediction| &prediction.changes);
        let action = match member.live {
            Lookup::Absent => Action::Create,
            _ if changes.is_empty() => Action::None,
            _ => Action::Update,
        };
        let is_refused = !refusals(member).is_empty()
            || failures
                .iter()
                .any(|finding| finding.object.as_ref().is_some_and(|(key, _)| *key == member.key));
        let template = member.live().and_then(|live| pod_template(member, &live.body));
        steps.push(Step {
            member,
            action,
            restarts: changes
                .iter()
                .any(|change| template.is_some_and(|place| change.path.is_under(place))),
            edits: changes.to_vec(),
            happens: !has_stopped && !is_refused,
        });
        // Helm goes on after a patch that is refused, and not after any other error.
        let is_unknown_to_helm = refusals(member)
            .iter()
            .any(|it| it.reason == Reason::NotInCurrentRevision);
        has_stopped |= is_helm && is_refused && (action == Action::Create || is_unknown_to_helm);
    }
    let happens = failures.is_empty();
    steps.extend(proposal.deleted().map(|member| Step {
        member,
        action: Action::Delete,
        edits: Vec::new(),
        restarts: false,
        happens,
    }));
    steps
}

/// Each Service that gets the selector for pods that will not come, and the workload whose update is refused.
pub fn cut_off_services<'p>(steps: &[Step<'p>]) -> Vec<(&'p ObjectKey, &'p ObjectKey)> {
    let cut_off = |service: &Step<'p>| {
        let selector = Selector::from_labels(service.member.body().at("spec.selector"));
        let selects = |step: &Step, body: Option<&Value>| {
            let template = body.and_then(|body| step.member.key.pod_template(body));
            step.member.key.namespace == service.member.key.namespace
                && template.is_some_and(|(_, template)| selector.matches(template.at("metadata.labels")))
        };
        let is_selected_now = |step: &Step| selects(step, step.member.live().map(|live| &live.body));
        let is_meant = |step: &Step| selects(step, Some(step.member.body()));
        let is_selected_afterwards = |step: &Step| {
            if step.happens {
                is_meant(step)
            } else {
                is_selected_now(step)
            }
        };
        if selector.is_empty() || steps.iter().any(is_selected_afterwards) {
            return None;
        }
        let workload = steps
            .iter()
            .find(|step| step.action == Action::Update && is_meant(step))?;
        Some((&service.member.key, &workload.member.key))
    };
    let services = steps.iter().filter(|step| step.member.key.is("", "Service"));
    services
        .filter(|step| step.happens && step.action == Action::Update)
        .filter_map(cut_off)
        .collect()
}

fn is_found_early(cluster: &dyn Cluster, refusal: &Refusal) -> bool {
    match refusal.reason {
        Reason::ForeignOwner => true,
        Reason::WrongType(_) => refusal.path.is_under("metadata"),
        Reason::UnknownField => cluster.is_older_than(crate::apply::HELM_VALIDATES_UNTIL),
        _ => false,
    }
}

/// Where the object has the template of pods that run until it changes. A CronJob's next pods are new anyway.
fn pod_template(member: &Member, live: &Value) -> Option<&'static str> {
    let (path, _) = member.key.pod_template(live)?;
    path.is("spec.template").then_some("spec.template")
}
