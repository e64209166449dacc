//! Finds a last-applied annotation that will make the next `kubectl apply` fail on this server.
//!
//! Apply clears whatever the annotation has and the file lacks. After an exported object was applied back, that includes
//! fields that the server does not let anyone clear.

use super::{Check, Findings};
use crate::model::{Fix, LAST_APPLIED, NextApply, Path, Rule};
use crate::sources::last_applied;
use crate::sources::profile;

/// The built-in kinds that refuse an update without a resourceVersion, as all custom ones do.
const NEED_A_VERSION: &[&str] = &[
    "PodDisruptionBudget",
    "CustomResourceDefinition",
    "APIService",
    "ValidatingWebhookConfiguration",
    "MutatingWebhookConfiguration",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "Lease",
    "RuntimeClass",
    "CSIDriver",
];

pub(super) fn check(check: &Check, findings: &mut Findings) {
    if check.source.profile().apply != profile::ApplyMethod::ClientSide {
        return;
    }
    for object in check.declared.iter().filter(|object| object.member.declared.is_some()) {
        let (member, key) = (object.member, &object.member.key);
        let is_strict_service = key.is("", "Service") && check.cluster.has_strict_services();
        if !is_strict_service && key.is_built_in() && !NEED_A_VERSION.contains(&&*key.kind) {
            continue;
        }
        let Some(applied) = last_applied(object.live) else {
            continue;
        };
        // Without the file, only the marks of an export show that it lacks a field.
        let is_export = !applied.body.at("metadata.resourceVersion").is_zero();
        let will_clear = |field: &&str| {
            !applied.body.at(field).is_zero()
                && if check.source.is_proposed() {
                    member.body().at(field).is_null()
                } else {
                    is_export
                }
        };
        let candidates: &[&str] = if is_strict_service {
            &["spec.clusterIP", "metadata.resourceVersion"]
        } else {
            &["metadata.resourceVersion"]
        };
        let fields: Vec<_> = candidates.iter().copied().filter(will_clear).collect();
        let Some(first) = fields.first() else { continue };

        let message = format!(
            "The last-applied annotation of {key} holds {}, so the next kubectl apply tries to clear that and is refused.",
            fields.join(" and ")
        );
        let remove = check.kubectl(&["annotate"], key, &member.api_version, &[&format!("{LAST_APPLIED}-")]);
        let path = Path::of(first);
        let finding = findings.report(
            Rule::LastAppliedStale,
            format!("last-applied holds {}", path.last_field()),
            message,
        );
        finding
            .at(member, &path)
            .next_apply(NextApply::Fails)
            .fix(Fix::command(remove).effect("the next apply writes a fresh one"));
        finding.by(object
            .ownership
            .owners(&Path::of("metadata.annotations").field(LAST_APPLIED))
            .actor(|_| true));
        finding
            .notes
            .extend(is_export.then(|| ("Cause", "The output of kubectl get was applied back.".into())));
    }
}
