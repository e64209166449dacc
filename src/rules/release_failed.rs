//! Finds a newest revision that failed, and a HelmRelease, Kustomization or Argo CD sync that is failing.

use super::failures::{self, Diagnosis};
use super::fix::Rollback;
use super::{Check, Findings};
use crate::model::{Fix, Rule};
use crate::sources::helm::record::Record;
use crate::sources::{Failure, Tool, argocd};

pub(super) fn check(check: &Check, findings: &mut Findings) {
    let source = check.source;
    let Some(failure) = &source.failure else { return };
    let declared = if source.is_deployed {
        source.release.as_ref().and_then(|release| release.declared)
    } else {
        None
    };
    let title = source
        .controller
        .as_ref()
        .map_or("The release", |controller| &controller.title);
    let (summary, message) = match (failure.revision, declared) {
        (Some(failed), Some(good)) if good.revision > failed => (
            format!("rev {failed} failed and was rolled back"),
            format!("Revision {failed} failed and was rolled back, but {title} still wants it."),
        ),
        (Some(failed), Some(good)) => (
            if check.wanted_record().is_some_and(Record::is_failed_rollback) {
                format!("rollback failed, as rev {failed}")
            } else {
                format!("upgrade to rev {failed} failed")
            },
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
        finding.note(
            "Suspended",
            format!("{title} is suspended: nothing is tried again until it is resumed."),
        );
    }
    if let Some((origin, api_version)) = &failure.broken_origin {
        let describe = check.kubectl(&["describe"], origin, api_version, &[]);
        finding.object = Some((origin.clone(), api_version.clone()));
        let advice = format!("Check the address, the revision and the credentials of {origin}:");
        finding.fix(Fix::prose(advice).then_command(describe));
        return;
    }
    match failure
        .said
        .iter()
        .find_map(|(_, error)| failures::diagnose(check, error))
    {
        Some(Diagnosis { summary, cause, fix }) => {
            // The cause comes first, since a tool's own words bury it.
            (finding.summary, finding.message) = (summary, format!("{cause} {}", finding.message));
            finding.fix(fix.then_prose(check.apply_again()));
        }
        None => drop(finding.fix(general_fix(
            check,
            failure.revision.zip(declared.map(|good| good.revision)),
        ))),
    }
}

/// Returns the fix for an error that is not in the table. `revisions` are the failed one and the last good one.
fn general_fix(check: &Check, revisions: Option<(u32, u32)>) -> Fix {
    let source = check.source;
    let fix = match (revisions, source.definition()) {
        (Some((failed, good)), _) => Fix::prose(format!(
            "`kubedrift diff {} {good} {failed}` shows what revision {failed} changed. Correct or take back the change \
            that the error is about. {}",
            source.id,
            check.apply_again()
        )),
        (None, Some(definition)) => {
            let tool = source.applier();
            let advice =
                format!("Correct what the error names in the source that {tool} applies. Its events may say more:");
            return Fix::prose(advice).then_command(check.describe(definition));
        }
        (None, None) => {
            let place = source.profile().place_to_edit;
            return Fix::prose(format!(
                "Correct what the error names in {place}. {}",
                check.apply_again()
            ));
        }
    };
    match check.rollback() {
        Rollback::Safe(rollback) => fix
            .then_prose("If the release does not work until then, go back:")
            .then(rollback),
        Rollback::Harmful(harm) => fix.then_prose(harm),
        Rollback::Useless => fix,
    }
}

/// Returns the summary and the message, for a failure that left no Helm record.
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
        (true, _) => (
            format!("{tool} keeps failing to apply it"),
            format!("{title} has failed, and is trying again."),
        ),
        (false, true) => ("sync failed".into(), format!("{title} cannot sync.")),
        (false, false) => (format!("{tool} cannot reconcile it"), format!("{title} is not ready.")),
    }
}
