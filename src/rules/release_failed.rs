//! Finds a newest revision that failed, and a HelmRelease, Kustomization or Argo CD sync that is failing.

use super::shared::flux_chart;
use super::{Check, Findings};
use crate::model::{Rule, SourceKind};
use crate::sources::flux;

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
        (None, _) if source.id.kind == SourceKind::Argocd => ("sync failed".into(), format!("{title} cannot sync.")),
        (None, _) => ("Flux cannot reconcile it".into(), format!("{title} is not ready.")),
    };
    let finding = findings.report(Rule::ReleaseFailed, summary, message);
    (finding.notes, finding.time) = (failure.said.clone(), failure.time);

    let helm_release = source.definition().filter(|_| source.id.kind == SourceKind::Helm);
    let chart = helm_release.and_then(|it| flux_chart::chart_source(check.cluster, &it.body, &it.key.namespace));
    if let Some(chart) = chart.filter(|chart| flux::ready(chart).get("status").text() == "False") {
        finding.note(
            "Chart",
            format!(
                "{} {}/{}: {}",
                chart.key.kind,
                chart.key.namespace,
                chart.key.name,
                flux::ready(chart).get("message")
            ),
        );
    }
    if source.controller.as_ref().is_some_and(|controller| controller.is_suspended) {
        finding.note("Suspended", format!("{title} is suspended: nothing is tried again until it is resumed."));
    }
    finding.fix(match (declared.and(check.rollback()), source.tool()) {
        (Some(rollback), _) => format!("{rollback}\n# then put the cause right before upgrading again"),
        (None, Some(tool)) => format!(
            "Put the cause right in the source that {} applies: it would undo a rollback or an edit made by hand.",
            tool.name()
        ),
        (None, None) => "Put the cause right, and upgrade again.".into(),
    });
}
