//! Gives each refusal that the model of an apply predicts a finding: one that a rule has made already, or a new one.

use crate::apply::{Reason, Refusal};
use crate::diff::edits::are_related;
use crate::model::{Finding, NextApply, Rule, Severity};
use crate::rules::{Check, Findings, apply_conflict, field_invalid, ownership_conflict};
use crate::sources::Member;

/// Makes an error of each finding that has the next apply fail, and returns findings for the other refusals.
pub(in crate::rules) fn check(check: &Check, findings: &mut Vec<Finding>) -> Vec<Finding> {
    let mut new = Findings::default();
    for member in check
        .source
        .wanted()
        .iter()
        .filter(|member| may_be_refused(check, member))
    {
        let refusals = check
            .source
            .predict(check.cluster, member)
            .map_or(&[][..], |it| &it.refusals);
        for refusal in refusals {
            let mut is_explained = false;
            for finding in findings
                .iter_mut()
                .filter(|finding| explains(check, finding, member, refusal))
            {
                is_explained = true;
                if !finding.is_ignored {
                    (finding.severity, finding.next_apply) = (Severity::Error, Some(NextApply::Fails));
                }
            }
            if is_explained || !is_worth_reporting(check, refusal) {
                continue;
            }
            if matches!(refusal.reason, Reason::WrongType(_)) {
                findings.retain(|finding| finding.rule != Rule::DriftChanged || !is_at(finding, member, refusal));
            }
            match &refusal.reason {
                Reason::Conflict(owner) => apply_conflict::report(check, member, &refusal.path, owner, &mut new),
                Reason::ForeignOwner => ownership_conflict::report_foreign(check, member, &mut new),
                Reason::NotInCurrentRevision => ownership_conflict::report_unknown_to_helm(check, member, &mut new),
                _ => field_invalid::report(check, member, refusal, &mut new),
            }
        }
    }
    new.into_vec()
}

/// Whether the server might refuse the member. This spares the model the objects that were applied as they are, and
/// that nobody else has written since.
fn may_be_refused(check: &Check, member: &Member) -> bool {
    let is_written_by_others = |live: &crate::model::Object| {
        live.managers
            .iter()
            .any(|manager| manager.subresource != "status" && !check.source.is_applier(manager))
    };
    is_unapplied(check) || member.live().is_some_and(is_written_by_others)
}

fn is_unapplied(check: &Check) -> bool {
    let source = check.source;
    source.is_proposed() || !source.is_deployed || !source.attempts.is_empty()
}

fn explains(check: &Check, finding: &Finding, member: &Member, refusal: &Refusal) -> bool {
    if !finding.severity.is_alarm() && !finding.is_ignored || finding.key() != Some(&member.key) {
        return false;
    }
    let is_drift = finding.rule.is_drift() || finding.rule == Rule::EditReverted;
    match refusal.reason {
        Reason::ForeignOwner | Reason::NotInCurrentRevision => finding.rule == Rule::OwnershipConflict,
        Reason::Conflict(_) if finding.rule == Rule::OwnershipConflict => true,
        Reason::SelectorMismatch if matches!(finding.rule, Rule::SelectorMismatch | Rule::ImmutableChange) => true,
        // A label is reported once, wherever else the object repeats it.
        Reason::InvalidLabel if finding.rule == Rule::LabelInvalid => true,
        Reason::WrongType(_) if finding.rule == Rule::LabelNotString => finding
            .path
            .as_ref()
            .is_some_and(|path| path.last_field() == refusal.path.last_field()),
        Reason::WrongType(_) | Reason::RepeatedKey(..) if is_drift && is_unapplied(check) => false,
        // One finding stands for all of an object's immutable fields.
        Reason::Immutable(_) if finding.rule == Rule::ImmutableChange => true,
        Reason::Immutable(ref field) => finding.path.as_ref().is_some_and(|path| are_related(path, field)),
        _ => is_at(finding, member, refusal),
    }
}

fn is_at(finding: &Finding, member: &Member, refusal: &Refusal) -> bool {
    finding.key() == Some(&member.key)
        && finding
            .path
            .as_ref()
            .is_some_and(|path| are_related(path, &refusal.path))
}

fn is_worth_reporting(check: &Check, refusal: &Refusal) -> bool {
    let source = check.source;
    match refusal.reason {
        Reason::Conflict(_) => true,
        Reason::WrongType(_) | Reason::RepeatedKey(..) => is_unapplied(check),
        // For what has been sent already, the tool's own error or the lack of one is better evidence.
        _ => source.is_proposed(),
    }
}
