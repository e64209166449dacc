//! Finds a release that has been pending or uninstalling for too long. Helm refuses every upgrade until that ends.

use jiff::SignedDuration;

use super::{Check, Findings};
use crate::model::{NextApply, Rule};

const PATIENCE: SignedDuration = SignedDuration::from_mins(15);

pub(super) fn check(check: &Check, findings: &mut Findings) {
    let source = check.source;
    let Some(release) = &source.release else { return };
    let newest = release.newest();
    let (number, status) = (newest.number, newest.status);
    let since = match status.strip_prefix("pending-") {
        Some(_) => source.applied,
        None if status == "uninstalling" => {
            release.newest_record.clone().present().and_then(|record| record.deleted.or(newest.written()))
        }
        None => None,
    };
    if since.is_none_or(|since| check.cluster.now().duration_since(since) <= PATIENCE) {
        return;
    }
    let fix = match (status, check.rollback(), &source.controller) {
        ("uninstalling", ..) => {
            "Find the object that cannot be deleted, often for a finalizer, and run helm uninstall again.".into()
        }
        (_, Some(rollback), _) => format!("{rollback}\n# first make sure that no helm is still running"),
        (_, None, Some(controller)) => {
            format!("See why {} stopped, and have it apply its source again.", controller.title)
        }
        (_, None, None) => format!(
            "Make sure that no helm is still running, then roll back to revision {number} itself, which finishes it."
        ),
    };
    let summary = format!("{} stuck at rev {number}", status.trim_start_matches("pending-"));
    let message =
        format!("Revision {number} has been {status} for over 15 minutes, most likely because helm was killed.");
    findings.report(Rule::ReleaseStuck, summary, message).next_apply(NextApply::Fails).fix(fix).time = since;
}
