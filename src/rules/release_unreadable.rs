//! Finds a current record that cannot be decoded. Helm skips such a record in silence, and then trips over its name.

use super::{Check, Findings};
use crate::model::{Cause, NextApply, Rule};

pub(super) fn check(check: &Check, findings: &mut Findings) {
    let Some(release) = &check.source.release else { return };
    for (number, why) in release.unavailable.iter().filter(|(_, why)| why.cause == Cause::Unreadable) {
        let Some(revision) = release.revisions.iter().find(|revision| revision.number == *number) else { continue };
        let holder = revision.holder;
        let message =
            format!("The record of revision {number} of {} cannot be decoded: {}.", check.source.id.name, why.reason);
        let finding =
            findings.report(Rule::ReleaseUnreadable, format!("record of rev {number} is unreadable"), message);
        finding.fix(format!("Restore {} from a backup. Failing that, save a copy and delete it; Helm then goes on from the revision before.", holder.key));
        finding.next_apply = (*number == release.newest().number).then_some(NextApply::Fails);
        (finding.object, finding.time) = (Some((holder.key.clone(), holder.api_version.clone())), revision.written());
    }
}
