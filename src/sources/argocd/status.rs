//! What an Application's status says: its verdict on each object, its failures, and whether it can be believed.

use jiff::{SignedDuration, Timestamp};

use super::{resources, settings};
use crate::model::{Gap, Object, Value};
use crate::sources::witness::{MISSED_RUNS, PendingChange, RunningSync, Witness, revision_name};
use crate::sources::{Cluster, Failure, Source};

/// Argo CD compares an Application at least this often, unless `argocd-cm` says otherwise.
const DEFAULT_INTERVAL: SignedDuration = SignedDuration::from_mins(3);

/// The conditions under which Argo CD's list of objects says nothing about Git.
const CANNOT_COMPARE: &[&str] = &["ComparisonError", "InvalidSpecError"];

/// Whether Argo CD rendered the source and compared it. If not, it marks every live object as one to prune.
pub fn has_compared(application: &Object) -> bool {
    let status = application.body.get("status");
    let mut conditions = status.get("conditions").items().iter();
    status.at("sync.status").text() != "Unknown"
        && !conditions.any(|condition| CANNOT_COMPARE.contains(&condition.get("type").text()))
}

pub(super) fn witness(application: &Object) -> Witness {
    let status = application.body.get("status");
    let mut witness = Witness {
        running: running_sync(application),
        ..Witness::default()
    };
    if !has_compared(application) {
        return witness;
    }
    witness.compared = status.get("reconciledAt").time();
    let mut has_named_a_difference = false;
    for resource in resources(application) {
        has_named_a_difference |= resource.verdict == "OutOfSync";
        match resource.verdict {
            "OutOfSync" if !resource.requires_pruning => witness.differing.push((resource.key, resource.api_version)),
            "Synced" => drop(witness.matching.insert(resource.key)),
            _ => {}
        }
    }
    if status.at("sync.status").text() != "OutOfSync" {
        return witness;
    }
    if !has_named_a_difference {
        witness.other_difference = Some("The Application is OutOfSync, though none of its objects is.".into());
    }
    if has_named_a_difference && witness.differing.is_empty() {
        // The only difference is what waits to be pruned.
        return witness;
    }
    witness.pending = pending_change(application);
    witness
}

fn running_sync(application: &Object) -> Option<RunningSync> {
    let operation = application.body.at("status.operationState");
    if ["Running", "Terminating"].contains(&operation.get("phase").text()) {
        let message = operation.get("message").text().into();
        return Some(RunningSync {
            started: operation.get("startedAt").time(),
            message,
        });
    }
    if application.body.get("operation").is_null() {
        return None;
    }
    // A sync has been asked for, and the controller has yet to take it up.
    let started = application.managers.iter().filter_map(|manager| manager.time).max();
    Some(RunningSync {
        started,
        message: "The application controller has not started it.".into(),
    })
}

/// A commit or a setting that no sync has applied yet.
fn pending_change(application: &Object) -> Option<PendingChange> {
    let status = application.body.get("status");
    let last_sync = status.get("history").items().last()?;
    let (wanted, applied) = (revisions(status.get("sync")), revisions(last_sync));
    let reason = (!is_automated(application)).then(|| "automatic sync is off".to_owned());
    if let Some((wanted, applied)) = wanted.iter().zip(&applied).find(|(wanted, applied)| wanted != applied) {
        let (wanted, applied) = (revision_name(wanted), Some(revision_name(applied)));
        return Some(PendingChange {
            wanted,
            applied,
            reason,
            since: None,
        });
    }
    let synced: Vec<_> = super::repositories(last_sync).collect();
    if synced.is_empty() || super::repositories(application.body.get("spec")).eq(synced) {
        return None;
    }
    Some(PendingChange {
        wanted: "a change to its source settings".into(),
        applied: None,
        reason,
        since: None,
    })
}

/// Whether the Application syncs automatically. An empty `automated` turns automatic sync on.
pub fn is_automated(application: &Object) -> bool {
    let automated = application.body.at("spec.syncPolicy.automated");
    !automated.is_null() && *automated.get("enabled") != Value::Bool(false)
}

/// The commit or chart version of each of the Application's repositories.
fn revisions(sync: &Value) -> Vec<&str> {
    let several = sync.get("revisions").items().iter().map(Value::text);
    sync.get("revision").non_empty().into_iter().chain(several).collect()
}

pub(super) fn failure(application: &Object) -> Option<Failure> {
    let status = application.body.get("status");
    let operation = status.get("operationState");
    let has_failed = is_retrying(operation) || has_failed_for_good(status);
    let mut reports = Vec::new();
    if has_failed {
        reports.push(operation);
        reports.extend(refused_objects(operation));
    }
    let conditions = status.get("conditions").items().iter();
    let errors: Vec<_> = conditions
        .filter(|condition| condition.get("type").text().ends_with("Error"))
        .collect();
    reports.extend(&errors);
    if reports.is_empty() && has_compared(application) {
        return None;
    }

    let mut said: Vec<(_, String)> = Vec::new();
    for message in reports.iter().filter_map(|report| report.get("message").non_empty()) {
        if !said
            .iter()
            .any(|(_, earlier)| earlier.contains(message) || message.contains(earlier))
        {
            said.push(("Argo said", message.into()));
        }
    }
    let noticed = errors
        .iter()
        .filter_map(|condition| condition.get("lastTransitionTime").time())
        .max();
    let time = if has_failed {
        operation.get("finishedAt").time().or(noticed)
    } else {
        noticed
    };
    Some(Failure {
        time,
        said,
        is_retrying: is_retrying(operation),
        ..Failure::default()
    })
}

/// Whether the operation is being retried. A retry returns the operation to `Running`.
fn is_retrying(operation: &Value) -> bool {
    operation.get("phase").text() == "Running" && operation.get("retryCount").as_int().is_some_and(|count| count > 0)
}

/// Whether the last sync failed, and that failure still stands. Argo CD does not sync what is Synced, so the result of
/// a failed sync stays after its commit has been reverted.
fn has_failed_for_good(status: &Value) -> bool {
    let operation = status.get("operationState");
    let phase = operation.get("phase").text();
    if phase != "Failed" && phase != "Error" {
        return false;
    }
    if status.at("sync.status").text() != "Synced" {
        return true;
    }
    let is_about_another_commit = revisions(operation.get("syncResult")) != revisions(status.get("sync"));
    // A failed hook leaves the Application Synced. An object that was refused has been corrected since.
    let only_objects_failed = refused_objects(operation).next().is_some()
        && refused_objects(operation).all(|result| result.get("hookType").is_zero());
    !(phase == "Error" || is_about_another_commit || only_objects_failed)
}

fn refused_objects(operation: &Value) -> impl Iterator<Item = &Value> {
    let results = operation.at("syncResult.resources").items().iter();
    results.filter(|result| result.get("status").text() == "SyncFailed" || result.get("hookPhase").text() == "Failed")
}

/// Adds a gap where the Application's verdict is missing, or is too old to stand in for manifests that are unknown.
pub(super) fn add_gaps(cluster: &dyn Cluster, application: &Object, source: &mut Source) {
    let what = format!("the source of Application {}", source.id);
    if !has_compared(application) {
        source.gaps.push(Gap {
            what,
            reason: "Argo CD cannot compare it with the cluster".into(),
            advice: Some("What Git declares now is unknown. The objects were compared with the last sync.".into()),
        });
        return;
    }
    let lacks_manifests = source
        .members
        .iter()
        .any(|member| member.declared.is_none() && member.live().is_some());
    let Some(compared) = source.witness.compared else {
        return;
    };
    if lacks_manifests && !source.is_suspended() && has_stopped(cluster, application, compared) {
        source.gaps.push(Gap {
            what,
            reason: format!("Argo CD has not compared it since {compared}"),
            advice: Some("Only Argo CD knows its manifests. See whether the application controller is running.".into()),
        });
    }
}

fn has_stopped(cluster: &dyn Cluster, application: &Object, compared: Timestamp) -> bool {
    let has_missed_runs = |interval: SignedDuration| cluster.is_older(compared, interval.saturating_mul(MISSED_RUNS));
    if !has_missed_runs(DEFAULT_INTERVAL) {
        return false;
    }
    let interval = settings(cluster, application)
        .get("timeout.reconciliation")
        .text()
        .parse::<SignedDuration>();
    // An interval of zero leaves it to webhooks to start a comparison.
    !interval.is_ok_and(|interval| interval.is_zero() || !has_missed_runs(interval))
}
