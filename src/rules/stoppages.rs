//! Has a workload that was scaled to 0 say so, whichever rule saw the number change.

use super::{Check, Findings};

pub(super) fn reword(check: &Check, findings: &mut Findings) {
    if check.source.is_proposed() {
        return;
    }
    for finding in findings.iter_mut().filter(|finding| finding.is_scaling_to_zero()) {
        let Some(key) = finding.key().cloned() else { continue };
        let from = finding
            .desired
            .as_ref()
            .map(|declared| format!(" from {declared}"))
            .unwrap_or_default();
        finding.summary = format!("{key} scaled to 0");
        finding.message = match &finding.actor {
            Some(actor) => format!("{} scaled {key}{from} to 0, so none of its pods run.", actor.manager),
            None => {
                format!("{key} was scaled{from} to 0, so none of its pods run. Kubernetes did not record who did it.")
            }
        };
    }
}
