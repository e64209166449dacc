//! Finds, in a plan, the edits to live objects that the apply undoes.

use super::shared::wording::{field, place_to_edit, subject};
use super::{Check, Findings};
use crate::apply::Reason;
use crate::diff::edits::are_related;
use crate::model::{Finding, NextApply, Rule};
use crate::sources::Source;

/// `drift` is what differs in the source as it is now. Returns the hand edits that outlive the apply.
pub(super) fn check(check: &Check, current: &Source, drift: Vec<Finding>, findings: &mut Findings) -> Vec<Finding> {
    let mut kept = Vec::new();
    for edit in drift.into_iter().filter(|finding| is_an_edit(current, finding)) {
        let (Some(member), Some(path)) = (edit.key().and_then(|key| check.source.members.find(key)), &edit.path) else {
            continue;
        };
        let (Some(live), Some(prediction)) = (member.live(), check.source.predict(check.cluster, member)) else {
            continue;
        };
        let mut refusals = prediction.refusals.iter();
        if refusals.any(|refusal| matches!(refusal.reason, Reason::Conflict(_)) && are_related(&refusal.path, path)) {
            continue;
        }
        let afterwards = path.find(&prediction.stored);
        if afterwards == path.find(&live.body) || !prediction.refusals.is_empty() {
            if edit.severity.is_alarm() {
                kept.push(edit);
            }
            continue;
        }
        let key = &member.key;
        let edit_by = edit
            .actor
            .as_ref()
            .map_or("an edit".into(), |actor| format!("the edit by {}", actor.manager));
        let message = format!("The apply undoes {edit_by} to the {} of {key}.", field(path));
        let place = place_to_edit(check.source, member);
        let finding = findings.report(Rule::EditReverted, format!("{} is reset", subject(key, path)), message);
        finding
            .at(member, path)
            .values(afterwards, edit.live.as_ref())
            .by(edit.actor.clone());
        let is_rollback = check
            .source
            .applier_of(member)
            .helm()
            .is_some_and(|helm| helm.is_rollback);
        finding.next_apply(NextApply::Reverts).fix(if is_rollback {
            "A rollback cannot keep the edit. If you still need it, make it again afterwards.".to_owned()
        } else if edit.severity.is_alarm() {
            format!("To keep the edit, declare it in {place} before you apply.")
        } else {
            format!("To leave the field to the program that sets it, stop declaring it in {place}.")
        });
    }
    kept
}

/// Whether the finding counts as an edit. A harmless difference counts where another program made it, since that
/// program loses its value too.
fn is_an_edit(current: &Source, finding: &Finding) -> bool {
    let live = finding.key().and_then(|key| current.members.find(key)?.live());
    let writer = finding
        .actor
        .as_ref()
        .zip(live)
        .and_then(|(actor, live)| live.managers.iter().find(|it| it.name == actor.manager));
    match writer {
        Some(writer) => !current.is_applier(writer),
        None => {
            finding.severity.is_alarm()
                || current.attempts.is_empty() && finding.path.as_ref().is_some_and(|it| it.is("spec.replicas"))
        }
    }
}
