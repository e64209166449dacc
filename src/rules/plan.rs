//! Judges a proposed revision: what stands in its way, and what it costs.

use super::shared::{refused, surroundings};
use super::{
    Check, Findings, Target, api_removed, crd_outdated, data_deleted, drift_added, drift_changed, edit_reverted,
    field_ignored, hook_left_behind, ignore, immutable_change, label_invalid, label_not_string, number_mangled,
    placeholder_unresolved, selector_mismatch, upgrade_surprise, value_unused,
};
use crate::model::{Finding, NextApply, Rule};
use crate::sources::Cluster;
use crate::sources::proposal::{Operation, Proposal};

/// The rules that read nothing but manifests and their live objects, so that they hold for a proposal too.
const RULES: &[fn(&Check, &mut Findings)] = &[
    placeholder_unresolved::check,
    label_not_string::check,
    label_invalid::check,
    selector_mismatch::check,
    immutable_change::check,
    api_removed::check,
    field_ignored::check,
];

pub struct Judgement {
    pub findings: Vec<Finding>,
    /// The drift that is still there afterwards.
    pub kept_edits: Vec<Finding>,
}

pub fn judge(cluster: &dyn Cluster, proposal: &Proposal, target: &Target, ignores: &[ignore::IgnoreRule]) -> Judgement {
    let [current, next] =
        [&proposal.current, &proposal.next].map(|source| Check::new(cluster, source, target, ignores));
    let mut drift = Findings::default();
    drift_changed::check(&current, &mut drift);
    drift_added::check(&current, &mut drift);

    let mut findings = Findings::default();
    obstacles(&current, proposal, &mut findings);
    for rule in RULES {
        rule(&next, &mut findings);
    }
    read_records(&next, proposal, &mut findings);
    surroundings::check(&next, &mut findings);
    data_deleted::check(&next, proposal, &mut findings);
    let kept_edits = edit_reverted::check(&next, &proposal.current, drift.into_vec(), &mut findings);
    let mut findings = findings.into_vec();
    let refused = refused::check(&next, &mut findings);
    findings.extend(refused);
    // Nothing in a plan has happened yet.
    for finding in &mut findings {
        finding.time = None;
    }
    // No ignore rule makes an apply succeed.
    for finding in findings
        .iter_mut()
        .filter(|finding| finding.next_apply != Some(NextApply::Fails))
    {
        ignore::apply(&next, std::slice::from_mut(finding));
    }
    Judgement { findings, kept_edits }
}

/// What makes Helm give up on the release before it sends anything.
fn obstacles(current: &Check, proposal: &Proposal, findings: &mut Findings) {
    let Some(release) = &proposal.current.release else {
        return;
    };
    api_removed::check(current, findings);
    let newest = release.newest();
    if newest.status.is_pending() && !matches!(proposal.operation, Operation::Rollback(_)) {
        let message = format!(
            "Revision {} is {}, so Helm refuses to start another upgrade.",
            newest.number, newest.status
        );
        let finding = findings.report(
            Rule::ReleaseStuck,
            format!("rev {} is {}", newest.number, newest.status),
            message,
        );
        finding
            .next_apply(NextApply::Fails)
            .fix("Wait for it to finish. If nothing is running, roll back first.");
    }
}

/// The rules that need a whole revision, with its chart, values and hooks.
fn read_records(check: &Check, proposal: &Proposal, findings: &mut Findings) {
    let [base, Some(next)] = proposal.records else { return };
    number_mangled::report(next, findings);
    if matches!(proposal.operation, Operation::Rollback(_)) {
        return;
    }
    value_unused::report(next, findings);
    let Some(base) = base else { return };
    hook_left_behind::report(check, next, findings);
    crd_outdated::report(check, next, findings);
    if proposal.operation == Operation::Upgrade {
        upgrade_surprise::report(check, base, next, findings);
    }
}

pub fn rollback_command(cluster: &dyn Cluster, proposal: &Proposal, target: &Target, revision: u32) -> String {
    let check = Check {
        cluster,
        source: &proposal.current,
        target,
        ignores: &[],
        declared: Vec::new(),
        attempts: Vec::new(),
    };
    check.helm("rollback", &[&revision.to_string()])
}
