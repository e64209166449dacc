//! Finds a newest revision that failed, and a HelmRelease, Kustomization or Argo CD sync that is failing.

use super::fix::Rollback;
use super::{Check, Findings};
use crate::model::{Fix, Rule};
use crate::sources::{Failure, Tool, argocd};

pub(super) fn check(check: &Check, findings: &mut Findings) {
    let source = check.source;
    let Some(failure) = &source.failure else { return };
    let declared = source.release.as_ref().and_then(|release| release.declared).filter(|_| source.is_deployed);
    let title = source.controller.as_ref().map_or("The release", |controller| &controller.title);
    let (summary, message) = match (failure.revision, declared) {
        (Some(failed), Some(good)) if good.revision > failed => (
            format!("rev {failed} failed and was rolled back"),
            format!("Revision {failed} failed and was rolled back, but {title} still wants it."),
        ),
        (Some(failed), Some(good)) => (
            format!("upgrade to rev {failed} failed"),
            format!(
                "Revision {failed} failed. Revision {} is the last good one, and the cluster may be a mixture of both.",
                good.revision
            ),
        ),
        (Some(failed), None) => (
            format!("rev {failed} failed, none is deployed"),
            format!("Revision {failed} failed, and no revision is deployed."),
        ),
        (None, _) => describe_controller(check, title, failure),
    };
    let finding = findings.report(Rule::ReleaseFailed, summary, message);
    (finding.notes, finding.time) = (failure.said.clone(), failure.time);
    if source.is_suspended() {
        finding.note("Suspended", format!("{title} is suspended: nothing is tried again until it is resumed."));
    }
    if let Some((origin, api_version)) = &failure.broken_origin {
        let describe = check.kubectl(&["describe"], origin, api_version, &[]);
        finding.object = Some((origin.clone(), api_version.clone()));
        let advice = format!("Check the address, the revision and the credentials of {origin}:");
        finding.fix(Fix::prose(advice).then_command(describe));
        return;
    }
    let rollback = if declared.is_some() { check.rollback() } else { Rollback::Useless };
    finding.fix(match (rollback, source.tool()) {
        (Rollback::Safe(fix), _) => fix.effect("then put the cause right before upgrading again"),
        (Rollback::Harmful(harm), _) => format!("Put the cause right, and upgrade again. {harm}").into(),
        (Rollback::Useless, Some(tool)) => format!(
            "Put the cause right in the source that {} applies: it would undo a rollback or an edit made by hand.",
            tool.name()
        )
        .into(),
        (Rollback::Useless, None) => "Put the cause right, and upgrade again.".into(),
    });
}

/// The summary and the message, for a failure that left no Helm record.
fn describe_controller(check: &Check, title: &str, failure: &Failure) -> (String, String) {
    let source = check.source;
    let (tool, is_argocd) = (source.applier(), source.tool() == Some(Tool::ArgoCd));
    if let Some((origin, _)) = &failure.broken_origin {
        let message = format!("Flux cannot fetch {origin}, so no new change reaches {title}.");
        return ("Flux cannot fetch its source".into(), message);
    }
    if is_argocd && !source.definition().is_none_or(argocd::has_compared) {
        let message = format!("{title} cannot be compared with its source, so no new change reaches it.");
        return ("Argo CD cannot read its source".into(), message);
    }
    match (failure.is_retrying, is_argocd) {
        (true, _) => (format!("{tool} keeps failing to apply it"), format!("{title} has failed, and is trying again.")),
        (false, true) => ("sync failed".into(), format!("{title} cannot sync.")),
        (false, false) => (format!("{tool} cannot reconcile it"), format!("{title} is not ready.")),
    }
}
