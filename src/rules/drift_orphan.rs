//! Finds live objects that bear a source's marks, though it no longer declares them.
//!
//! Marks can be copied, so the fix deletes an object only where the source is proven to have declared it once.

use super::shared::references;
use super::shared::wording::declarer;
use super::{Check, Findings, ownership_conflict};
use crate::model::{Fix, Lookup, NextApply, Object, RevisionStatus, Rule, SourceStatus};
use crate::sources::profile;
use crate::sources::{argocd, claims};

const ARGOCD_OPTIONS: &str = "argocd.argoproj.io/sync-options";

pub(super) fn check(check: &Check, findings: &mut Findings) {
    let source = check.source;
    if source.witness.running.is_some() || has_sync_option(check, "Prune=false") {
        return;
    }
    for &object in &source.surplus {
        let is_alias = object.key.original() != object.key
            && source.surplus.iter().any(|other| other.key == object.key.original());
        if check.source.profile().keeps(object) || has_own_lifecycle(object) || is_alias {
            continue;
        }
        if ownership_conflict::other_declarer(check, object).is_none() {
            report(check, object, findings);
        }
    }
}

fn report(check: &Check, object: &Object, findings: &mut Findings) {
    let (source, key) = (check.source, &object.key);
    let last_declared = source
        .release
        .as_ref()
        .and_then(|release| release.last_declaring(check.cluster, key));
    let message = match (source.status, last_declared) {
        (Some(SourceStatus::Helm(RevisionStatus::Uninstalled)), _) => {
            format!("{key} is labelled as part of the release, which has been uninstalled.")
        }
        (_, Some(revision)) => format!("Revision {revision} declared {key}, and {} does not.", declarer(source)),
        _ => format!(
            "{key} is labelled as part of {}, but {} does not declare it.",
            source.id.name,
            declarer(source)
        ),
    };
    let fix = match reason_not_to_delete(check, object, last_declared) {
        None => Fix::command(check.kubectl(&["delete"], key, &object.api_version, &[]))
            .effect("deletes it; declare it again if it is still needed"),
        Some(reason) => Fix::command(keep_command(check, object)).effect(format!(
            "records that it is kept on purpose; {reason}, so whether to delete it is your call"
        )),
    };
    let finding = findings
        .report(Rule::DriftOrphan, format!("{key} left behind"), message)
        .fix(fix);
    let prunes = source
        .definition()
        .is_some_and(|it| it.body.at("spec.syncPolicy.automated.prune").is_true());
    finding.next_apply(if prunes { NextApply::Reverts } else { NextApply::Keeps });
    (finding.object, finding.time) = (Some((key.clone(), object.api_version.clone())), object.created());
}

fn reason_not_to_delete(check: &Check, object: &Object, last_declared: Option<u32>) -> Option<&'static str> {
    let source = check.source;
    // A StatefulSet can be set to delete its claims with it.
    if !object.key.is_disposable() || object.key.is("apps", "StatefulSet") {
        return Some("deleting it may destroy data");
    }
    if source.release.is_some() && last_declared.is_none() {
        return Some("no revision in the history declares it");
    }
    if source.release.is_none() && source.members.is_empty() {
        return Some("the source declares nothing at all, which may be a mistake");
    }
    // A typo in a namespace or a name makes an orphan of the only copy that runs.
    if source
        .members
        .iter()
        .any(|member| member.key.kind == object.key.kind && matches!(member.live, Lookup::Absent))
    {
        return Some("a declared object that may be meant to replace it does not exist");
    }
    if claims::marks(object)
        .iter()
        .any(|marks| marks.kind != source.id.kind && marks.kind.profile().membership == profile::Membership::Listed)
    {
        return Some("another tool has labelled it too");
    }
    let needs_approval = object
        .annotation(ARGOCD_OPTIONS)
        .is_some_and(|options| options.contains("Prune=confirm"));
    if needs_approval || has_sync_option(check, "Prune=confirm") {
        return Some("Argo CD is told to ask before it prunes it");
    }
    if is_in_use(check, object) {
        return Some("a workload or an Ingress still refers to it");
    }
    None
}

fn is_in_use(check: &Check, object: &Object) -> bool {
    check
        .existing()
        .flat_map(|user| references::of(user.live))
        .any(|reference| reference.target == object.key)
}

fn keep_command(check: &Check, object: &Object) -> String {
    let (key, value) = &check.source.profile().keep.first().copied().unwrap_or_default();
    // Argo CD's annotation is a list, whose other options must stay.
    let options = if *key == ARGOCD_OPTIONS {
        object.annotation(key).unwrap_or_default()
    } else {
        ""
    };
    let options = options
        .split(',')
        .filter(|option| !option.is_empty() && !option.trim().starts_with("Prune="));
    let setting = format!("{key}={}", options.chain([*value]).collect::<Vec<_>>().join(","));
    check.kubectl(
        &["annotate", "--overwrite"],
        &object.key,
        &object.api_version,
        &[&setting],
    )
}

fn has_sync_option(check: &Check, option: &str) -> bool {
    let options = check
        .source
        .definition()
        .map_or(&[][..], |it| it.body.at("spec.syncPolicy.syncOptions").items());
    options.iter().any(|other| other.text() == option)
}

fn has_own_lifecycle(object: &Object) -> bool {
    !object.owners().is_empty() || argocd::is_hook(object.body.at("metadata.annotations")) || object.is_being_deleted()
}
