//! Finds a release whose records are gone, or whose current record cannot be decoded.
//!
//! Helm skips a damaged record in silence, and then trips over its name.

use super::{Check, Findings};
use crate::model::{Cause, NextApply, Rule, some_of};

pub(super) fn check(check: &Check, findings: &mut Findings) {
    if check.source.has_lost_records {
        report_lost_records(check, findings);
    }
    let Some(release) = &check.source.release else { return };
    for (number, why) in release
        .unavailable
        .iter()
        .filter(|(_, why)| why.cause == Cause::Unreadable)
    {
        let Some(revision) = release.revisions.numbered(*number) else {
            continue;
        };
        let holder = revision.holder;
        let message = format!(
            "The record of revision {number} of {} cannot be decoded: {}.",
            check.source.id.name, why.reason
        );
        let finding = findings.report(
            Rule::ReleaseUnreadable,
            format!("record of rev {number} is unreadable"),
            message,
        );
        finding.fix(format!("Restore {} from a backup. Failing that, save a copy and delete it; Helm then continues from the revision before.", holder.key));
        finding.next_apply = (*number == release.newest().number).then_some(NextApply::Fails);
        (finding.object, finding.time) = (
            Some((holder.key.clone(), holder.api_version.clone())),
            revision.written(),
        );
    }
}

fn report_lost_records(check: &Check, findings: &mut Findings) {
    let source = check.source;
    let workloads = source
        .members
        .iter()
        .filter(|member| member.key.pod_template(member.body()).is_some());
    let objects: Vec<_> = workloads.chain(&source.members).collect();
    let Some(first) = objects.first() else { return };
    let names = some_of(objects.iter().map(|member| member.key.to_string()), 3);
    let message = format!(
        "Helm has no record of release {}, though its objects still exist: {names}.",
        source.id.name
    );
    let fix = match source.tool() {
        Some(tool) => format!(
            "Restore the records from a backup, or have {} install the release again.",
            tool.name()
        ),
        None => {
            "Restore the records from a backup. Failing that, run `helm upgrade --install` with the same chart and \
            values, which adopts the objects; secrets that the chart generates may get new values."
                .into()
        }
    };
    let finding = findings.report(Rule::ReleaseUnreadable, "Helm's records are gone", message);
    finding
        .on(first)
        .note(
            "Note",
            "If Helm keeps this release in SQL, kubedrift cannot see its records.",
        )
        .fix(fix);
    finding.next_apply(NextApply::Fails);
}
