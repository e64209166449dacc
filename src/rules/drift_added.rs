//! Finds undeclared fields, keys and list items that a person's tool put there.
//!
//! What controllers, webhooks and defaults add is not drift. Where the manifest is unknown, all that such a tool owns is reported.

use super::drift_changed::MORE_SPECIFIC;
use super::shared::wording::{declarer, field, place_to_edit, subject};
use super::shared::{autoscalers, next_apply};
use super::{Check, Compared, Findings, fix, immutable_change};
use crate::diff::{self, Difference, Kind};
use crate::model::{Manager, NextApply, Rule, SourceKind};
use crate::sources::managers;

pub(super) fn check(check: &Check, findings: &mut Findings) {
    for object in &check.declared {
        // Whoever created an object that a source later took over owns all that they had in common.
        let counts = |manager: &Manager| {
            check.source.is_hand_edit(manager) && (object.member.declared.is_some() || manager.name != "kubectl-create")
        };
        if !object.live.managers.iter().any(counts) {
            continue;
        }
        let additions = object.differences.iter().filter(|difference| difference.kind == Kind::Added).cloned();
        for addition in
            additions.flat_map(|addition| diff::credited(&object.member.key, addition, &object.ownership, &counts))
        {
            if !findings.is_accounted_for(MORE_SPECIFIC, &object.member.key, &addition.path) {
                judge(check, object, &addition, findings);
            }
        }
    }
}

fn judge(check: &Check, object: &Compared, addition: &Difference, findings: &mut Findings) {
    let (source, member) = (check.source, object.member);
    let owners = object.ownership.owners(&addition.live_path);
    let Some(actor) = owners.actor(|_| true) else { return };
    let is_ranchers = |text: &str| text.split('/').next().is_some_and(|prefix| prefix.ends_with("cattle.io"));
    let is_ranchers =
        is_ranchers(addition.path.last_field()) || addition.live.is_some_and(|live| is_ranchers(live.text()));
    if managers::is_rancher(&actor.manager) && is_ranchers || object.is_inherited_node_port(source, addition) {
        return;
    }

    let (key, manager, declarer) = (&member.key, actor.manager.clone(), declarer(source));
    let (subject, field) = (subject(key, &addition.path), field(&addition.path));
    let (summary, message) = match (&member.declared, addition.declared) {
        (None, _) => (
            format!("{subject} set by hand"),
            format!("{manager} set the {field} of {key}; what {declarer} declares there is unknown."),
        ),
        (_, Some(_)) => (
            format!("{subject} added to"),
            format!("{manager} added to the {field} of {key}, beyond what {declarer} declares."),
        ),
        (_, None) => (
            format!("{subject} added"),
            format!("{manager} added {field} to {key}, and {declarer} does not declare it."),
        ),
    };
    let finding = findings.report(Rule::DriftAdded, summary, message).about(member, addition).by(Some(actor));
    if let Some(reason) = autoscalers::explain(check, key, addition, &owners) {
        return finding.excuse("Harmless", reason);
    }
    let outcome = next_apply::outcome(check, member, addition, &owners);
    // With this policy Flux reverts only the fields that it declares, and which those are is unknown.
    let is_merged = object.live.annotation("kustomize.toolkit.fluxcd.io/ssa") == Some("Merge");
    if immutable_change::is_for_good(object, &addition.path) {
        let place = place_to_edit(source, member);
        finding.next_apply(if outcome == NextApply::Keeps { outcome } else { NextApply::Fails });
        finding.fix(format!("The server will not let it be taken out again, so declare it in {place}."));
    } else if member.declared.is_some() {
        finding.next_apply(outcome).fix(fix::restore(check, object, addition, outcome));
        finding.notes.extend(next_apply::surprise(check, member, addition, outcome).map(|text| ("Note", text.into())));
    } else if source.id.kind == SourceKind::Flux && outcome == NextApply::Reverts && !is_merged {
        finding.next_apply(outcome).fix(check.reapply(member));
    } else {
        let edit = check.kubectl(&["edit"], key, &member.api_version, &[]);
        let restarts = if addition.path.is_under("spec.template") { "; saving restarts the pods" } else { "" };
        finding
            .fix(format!("{edit}\n# set it back to what {declarer} declares, or remove it if nothing does{restarts}"));
    }
}
