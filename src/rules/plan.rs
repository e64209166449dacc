//! Judges a proposed revision: what stands in its way, and what it costs.

use super::shared::refused;
use super::{
    Check, Findings, Target, api_removed, crd_outdated, data_deleted, drift_added, drift_changed, edit_reverted,
    field_ignored, hook_left_behind, ignore, immutable_change, label_invalid, label_not_string, number_mangled,
    placeholder_unresolved, selector_mismatch, upgrade_surprise, value_unused,
};
use crate::model::{Finding, Lookup, NextApply, Path, Rule};
use crate::sources::proposal::{Operation, Proposal};
use crate::sources::{Cluster, Member};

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
    let [current, next] = [&proposal.current, &proposal.next].map(|source| Check::new(cluster, source, target));
    let mut drift = Findings::default();
    drift_changed::check(&current, &mut drift);
    drift_added::check(&current, &mut drift);

    let mut findings = Findings::default();
    obstacles(&current, proposal, &mut findings);
    RULES.iter().for_each(|rule| rule(&next, &mut findings));
    read_records(&next, proposal, &mut findings);
    missing_namespaces(&next, &mut findings);
    unexpandable_claims(&next, &mut findings);
    data_deleted::check(&next, proposal, &mut findings);
    let kept_edits = edit_reverted::check(&next, &proposal.current, drift.into_vec(), &mut findings);
    let mut findings = findings.into_vec();
    let refused = refused::check(&next, &mut findings);
    findings.extend(refused);
    // No ignore rule makes an apply succeed.
    for finding in findings.iter_mut().filter(|finding| finding.next_apply != Some(NextApply::Fails)) {
        ignore::apply(&next, ignores, std::slice::from_mut(finding));
    }
    Judgement { findings, kept_edits }
}

/// What makes Helm give up on the release before it sends anything.
fn obstacles(current: &Check, proposal: &Proposal, findings: &mut Findings) {
    let Some(release) = &proposal.current.release else { return };
    api_removed::check(current, findings);
    let newest = release.newest();
    if newest.status.is_pending() && !matches!(proposal.operation, Operation::Rollback(_)) {
        let message =
            format!("Revision {} is {}, so Helm refuses to start another upgrade.", newest.number, newest.status);
        let finding =
            findings.report(Rule::ReleaseStuck, format!("rev {} is {}", newest.number, newest.status), message);
        finding.next_apply(NextApply::Fails).fix("Wait for it to finish. If nothing is running, roll back first.");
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

/// A bound claim grows only where its class allows that.
fn unexpandable_claims(check: &Check, findings: &mut Findings) {
    let size = Path::of("spec.resources.requests.storage");
    for member in check.source.members.iter().filter(|member| member.key.is("", "PersistentVolumeClaim")) {
        let Some(prediction) = check.source.predict(check.cluster, member) else { continue };
        if !prediction.refusals.is_empty() || prediction.changes.iter().all(|change| change.path != size) {
            continue;
        }
        let class = prediction.stored.at("spec.storageClassName").non_empty();
        let is_fixed = match class.map(|class| check.cluster.get("storage.k8s.io", "StorageClass", "", class)) {
            Some(Lookup::Present(class)) => !class.body.get("allowVolumeExpansion").is_true(),
            Some(Lookup::Absent) | None => true,
            Some(Lookup::Pending | Lookup::Unavailable(_)) => false,
        };
        if is_fixed {
            let message = format!("The apply resizes {}, and no StorageClass allows that claim to grow.", member.key);
            let finding = findings.report(Rule::ImmutableChange, "the claim cannot grow", message);
            finding.at(member, &size).next_apply(NextApply::Fails);
            finding.fix("Keep its size, or set allowVolumeExpansion in its StorageClass if the storage supports that.");
        }
    }
}

fn missing_namespaces(check: &Check, findings: &mut Findings) {
    let source = check.source;
    let is_in_use = |name: &str| {
        let holds = |member: &Member| member.key.namespace == name && member.live().is_some();
        let creates = |member: &Member| member.key.is("", "Namespace") && member.key.name == name;
        name.is_empty() || name == source.id.namespace || source.members.iter().any(|it| holds(it) || creates(it))
    };
    for member in source.members.iter().filter(|member| matches!(member.live, Lookup::Absent)) {
        let (key, namespace) = (&member.key, &member.key.namespace);
        if !is_in_use(namespace) && matches!(check.cluster.get("", "Namespace", "", namespace), Lookup::Absent) {
            let message = format!("{key} goes into the namespace {namespace}, which does not exist.");
            let finding = findings.report(Rule::FieldInvalid, format!("namespace {namespace} does not exist"), message);
            finding.at(member, &Path::of("metadata.namespace")).next_apply(NextApply::Fails);
            finding.fix("Create the namespace first, or correct its name.");
        }
    }
}

pub fn rollback_command(cluster: &dyn Cluster, proposal: &Proposal, target: &Target, revision: u32) -> String {
    let check = Check { cluster, source: &proposal.current, target, declared: Vec::new(), attempts: Vec::new() };
    check.helm("rollback", &[&revision.to_string()])
}
