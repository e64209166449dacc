//! Finds a Helm release that has been pending or uninstalling for too long, and an Argo CD sync that does not end.
//!
//! Neither tool applies anything else until that is over.

use jiff::SignedDuration;

use super::fix::Rollback;
use super::{Check, Findings};
use crate::model::{Fix, NextApply, RevisionStatus, Rule};
use crate::sources::Member;

/// How long an upgrade may run before it counts as stuck. Helm's own time-out is five minutes.
const LONGEST_UPGRADE: SignedDuration = SignedDuration::from_mins(15);

/// How long a sync may run before it counts as stuck. A sync waits for each of its waves and hooks in turn.
const LONGEST_SYNC: SignedDuration = SignedDuration::from_mins(30);

pub(super) fn check(check: &Check, findings: &mut Findings) {
    check_helm(check, findings);
    check_sync(check, findings);
}

fn check_sync(check: &Check, findings: &mut Findings) {
    let source = check.source;
    let Some(sync) = &source.witness.running else { return };
    if source.failure.is_some()
        || !sync
            .started
            .is_some_and(|since| check.cluster.is_older(since, LONGEST_SYNC))
    {
        return;
    }
    // As in `waiting for healthy state of apps/Deployment/web and 1 more resources`.
    let is_awaited = |member: &&Member| {
        let name = format!("{}/{}/{}", member.key.group, member.key.kind, member.key.name);
        sync.message.split(' ').any(|word| word == name)
    };
    let awaited = source.members.iter().find(is_awaited);
    let waits = awaited
        .map(|member| format!(", and waits for {}", member.key))
        .unwrap_or_default();
    let message = format!(
        "The sync of Application {} has run for over 30 minutes{waits}.",
        source.id.name
    );
    let summary = awaited.map_or("sync does not end".into(), |member| {
        format!("sync waits for {}", member.key)
    });
    let finding = findings
        .report(Rule::ReleaseStuck, summary, message)
        .note("Argo said", &sync.message);
    finding.next_apply(NextApply::Fails).time = sync.started;
    let terminate = "No other sync starts until this one ends, so terminate it in Argo CD if the fix is a new commit.";
    match awaited {
        Some(member) => {
            let describe = check.kubectl(&["describe"], &member.key, &member.api_version, &[]);
            finding.on(member).fix(
                Fix::prose("See why it is not healthy:")
                    .then_command(describe)
                    .then_prose(terminate),
            )
        }
        None => finding.fix(format!("Repair the object that the sync waits for. {terminate}")),
    };
}

fn check_helm(check: &Check, findings: &mut Findings) {
    let source = check.source;
    let Some(release) = &source.release else { return };
    let newest = release.newest();
    let (number, status) = (newest.number, newest.status);
    let Some(operation) = status.operation() else { return };
    let since = if status.is_pending() {
        // The record's date is from the clock of whoever ran helm, which may be far ahead of the server's.
        source.applied.into_iter().chain(newest.made()).min()
    } else {
        release
            .newest_record
            .clone()
            .present()
            .and_then(|record| record.deleted.or(newest.written()))
    };
    if !since.is_some_and(|since| check.cluster.is_older(since, LONGEST_UPGRADE)) {
        return;
    }
    let fix = match (status, check.rollback(), &source.controller) {
        (RevisionStatus::Uninstalling, ..) => {
            Fix::prose("Find the object that cannot be deleted, often for a finalizer, and run helm uninstall again.")
        }
        (_, Rollback::Safe(fix), _) => fix.effect("first make sure that no helm is still running"),
        (_, Rollback::Harmful(harm), _) => Fix::prose(format!(
            "Make sure that no helm is still running, then save and delete {}, and upgrade again. {harm}",
            newest.holder.key
        )),
        (_, Rollback::Useless, Some(controller)) => Fix::prose(format!(
            "See why {} stopped, and have it apply its source again.",
            controller.title
        )),
        (_, Rollback::Useless, None) => Fix::prose(format!(
            "Make sure that no helm is still running, then roll back to revision {number} itself, which finishes it."
        )),
    };
    let summary = format!("{operation} stuck at rev {number}");
    let message =
        format!("Revision {number} has been {status} for over 15 minutes, most likely because helm was killed.");
    findings
        .report(Rule::ReleaseStuck, summary, message)
        .next_apply(NextApply::Fails)
        .fix(fix)
        .time = since;
}
