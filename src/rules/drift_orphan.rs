//! Finds live objects that bear a source's marks, though it no longer declares them.

use super::shared::wording::declarer;
use super::{Check, Findings};
use crate::model::{NextApply, Object, Rule, SourceKind};
use crate::sources::argocd;

/// Each kind of source's way to say that an object is to outlive it: an annotation or label, and text in its value.
const KEEP: &[(SourceKind, &str, &str)] = &[
    (SourceKind::Helm, "helm.sh/resource-policy", "keep"),
    (SourceKind::Argocd, "argocd.argoproj.io/sync-options", "Prune=false"),
    (SourceKind::Flux, "kustomize.toolkit.fluxcd.io/prune", "disabled"),
];

pub(super) fn check(check: &Check, findings: &mut Findings) {
    let source = check.source;
    let Some((_, keep, value)) = KEEP.iter().find(|(kind, ..)| *kind == source.id.kind) else { return };
    let is_kept = |object: &Object| {
        object
            .annotation(keep)
            .or(object.label(keep))
            .is_some_and(|it| it.to_lowercase().contains(&value.to_lowercase()))
    };
    for object in source.surplus.iter().filter(|object| !is_kept(object) && !has_own_lifecycle(object)) {
        let key = &object.key;
        let message = match source.status.as_deref() {
            Some("uninstalled") => format!("{key} bears the marks of the release, which has been uninstalled."),
            _ => format!("{key} bears the marks of {}, but {} does not declare it.", source.id.name, declarer(source)),
        };
        let fix = if key.holds_data() {
            let annotate =
                check.kubectl(&["annotate", "--overwrite"], key, &object.api_version, &[&format!("{keep}={value}")]);
            format!("{annotate}\n# records that it is kept on purpose; it may hold data, so deleting it is your call")
        } else {
            format!(
                "{}\n# deletes it; declare it again if it is still needed",
                check.kubectl(&["delete"], key, &object.api_version, &[])
            )
        };
        let finding = findings.report(Rule::DriftOrphan, format!("{key} left behind"), message).fix(fix);
        let prunes = source.definition().is_some_and(|it| it.body.at("spec.syncPolicy.automated.prune").is_true());
        finding.next_apply(if prunes { NextApply::Reverts } else { NextApply::Keeps });
        (finding.object, finding.time) = (Some((key.clone(), object.api_version.clone())), object.created());
    }
}

fn has_own_lifecycle(object: &Object) -> bool {
    let metadata = object.body.get("metadata");
    !object.owners().is_empty()
        || argocd::is_hook(metadata.get("annotations"))
        || !metadata.get("deletionTimestamp").is_null()
}
