//! Pods that started before a change to config that they read only at start.
//!
//! The cheap questions come first: pods are read only where config was written after the last rollout, and old
//! revisions only where a pod is older than that write.

use jiff::{SignedDuration, Timestamp};

use crate::diff::Ownership;
use crate::health::{self, Replicas};
use crate::model::{Fix, Manager, Object, ObjectKey, Path, RESTARTED_AT, Rule, Value};
use crate::rules::shared::references::{self, Reference};
use crate::rules::{Check, Compared, Findings};
use crate::sources::helm::Release;
use crate::sources::helm::record::{Depth, Record};

/// The annotations that ask a controller to restart a workload when its config changes.
const RELOADERS: &[&str] = &["reloader.stakater.com/", "wave.pusher.com/"];

const TIME_TO_RELOAD: SignedDuration = SignedDuration::from_mins(10);

/// Labels that change with every version of a chart, and so move the time of an object whose data is the same.
const VERSION_LABELS: &[&str] = &["helm.sh/chart", "chart", "app.kubernetes.io/version"];

pub(super) fn check(check: &Check, workload: &Compared, findings: &mut Findings) {
    let live = workload.live;
    if health::has_status(live) && (health::is_status_stale(live) || Replicas::of(live).is_rolling()) {
        return;
    }
    let mut reported = Vec::new();
    for reference in references::of(live)
        .iter()
        .filter(|reference| reference.read_at_start_by.is_some())
    {
        if !reported.contains(&reference.target) && judge(check, workload, reference, findings).is_some() {
            reported.push(reference.target.clone());
        }
    }
}

/// Judges one config that the workload reads. Returns `None` if there is nothing to report.
fn judge(check: &Check, workload: &Compared, reference: &Reference, findings: &mut Findings) -> Option<()> {
    let (source, live, target) = (check.source, workload.live, &reference.target);
    let member = source.wanted().find(target);
    let config = match member {
        Some(member) => member.live()?,
        // It is often absent, and proving that would take a request.
        None if reference.is_optional => {
            let listed = check
                .cluster
                .list_metadata("", &target.kind, &target.namespace)
                .present()?;
            listed.into_iter().find(|config| config.key == *target)?
        }
        None => check
            .cluster
            .metadata("", &target.kind, &target.namespace, &target.name)
            .present()?,
    };
    let times = config.managers.iter().filter_map(|manager| manager.time);
    if is_rolled_out_since(live, times.max()?) {
        return None;
    }
    let config = member.map_or_else(
        || check.cluster.get("", &target.kind, &target.namespace, &target.name),
        |it| it.live.clone(),
    );
    let config = config.present()?;
    let writer = last_writer(config, reference)?;
    let mut changed = writer.time?;
    if is_rolled_out_since(live, changed) || has_reloader(live) && !check.cluster.is_older(changed, TIME_TO_RELOAD) {
        return None;
    }

    let pods = check
        .cluster
        .pods(&live.key.namespace, &health::pod_selector(live)?)
        .present()?;
    let starts: Vec<_> = pods.iter().filter_map(|pod| started(pod, reference)).collect();
    let oldest = starts.iter().copied().min().filter(|oldest| *oldest < changed)?;
    let is_applied = member.is_some() && source.is_applier(writer);
    let mut who = writer.name.to_string();
    if is_applied && let Some(release) = &source.release {
        let record = revision_that_changed(check, release, &live.key, reference, oldest)?;
        (changed, who) = (record.deployed?, format!("Revision {}", record.revision));
    }
    let stale = starts.iter().filter(|start| **start < changed).count();

    let edit = findings
        .so_far()
        .iter()
        .position(|it| it.rule.is_drift() && it.key() == Some(target));
    let message = format!(
        "{who} changed {target} after {stale} of the {} pods of {} had started, and they read it only at start.",
        starts.len(),
        live.key
    );
    let restart = check.kubectl(&["rollout", "restart"], &live.key, &live.api_version, &[]);
    let finding = findings.report(Rule::NotRolledOut, format!("pods run with the old {target}"), message);
    finding.at(workload.member, &reference.path).time = Some(changed);
    if Replicas::of(live).to_update > 0 || live.key.kind == "DaemonSet" && !health::has_status(live) {
        finding.fix(Fix::command(restart).effect("replaces the pods, which then read it as it is now"));
    } else {
        finding.fix("Delete the old pods one at a time: their controller does not replace them by itself.");
    }
    if edit.is_some() {
        finding.downgrade_to_info(
            "Harmless",
            "The change is drift of its own, and the pods still run with what is declared.",
        );
    } else if is_applied && source.release.is_none() && VERSION_LABELS.iter().any(|it| config.label(it).is_some()) {
        finding.downgrade_to_info(
            "Unproven",
            "That write may have changed only a version label, and no earlier manifest is kept.",
        );
    }
    Some(())
}

/// Whether the workload's own record shows that its pods were replaced at or after that time.
fn is_rolled_out_since(workload: &Object, changed: Timestamp) -> bool {
    let annotations = workload.body.at("spec.template.metadata.annotations");
    if workload.created() >= Some(changed) || annotations.get(RESTARTED_AT).time() >= Some(changed) {
        return true;
    }
    let is_of_spec = |manager: &&Manager| {
        manager
            .fields
            .as_ref()
            .is_some_and(|it| it.get().contains("\"f:template\""))
    };
    if workload
        .managers
        .iter()
        .filter(is_of_spec)
        .all(|manager| manager.time < Some(changed))
    {
        return false;
    }
    // That write may have touched only the workload's own labels.
    match workload.condition("Progressing").get("lastUpdateTime").time() {
        Some(progress) => progress >= changed,
        None => annotations
            .entries()
            .any(|(key, _)| key.contains("checksum") || key.contains("hash")),
    }
}

fn has_reloader(workload: &Object) -> bool {
    let mut annotations = workload.body.at("metadata.annotations").entries();
    annotations.any(|(key, _)| RELOADERS.iter().any(|prefix| key.contains(prefix)))
}

/// The entries that the reference reads, each with its place.
fn entries<'a>(config: &'a Value, reference: &Reference) -> Vec<(Path, &'a Value)> {
    let is_read = |key: &str| reference.parts.is_empty() || reference.parts.iter().any(|part| part.text() == key);
    let of_map = |map| {
        config
            .get(map)
            .entries()
            .map(move |(key, value)| (Path::of(map).field(key), value))
    };
    ["data", "binaryData"]
        .into_iter()
        .flat_map(of_map)
        .filter(|(path, _)| is_read(path.last_field()))
        .collect()
}

fn last_writer<'a>(config: &'a Object, reference: &Reference) -> Option<&'a Manager> {
    let ownership = Ownership::of(config);
    let owners = entries(&config.body, reference)
        .into_iter()
        .flat_map(|(path, _)| ownership.owners(&path).managers);
    // A server-side apply of `stringData` owns no key of `data`.
    let appliers = config
        .managers
        .iter()
        .filter(|it| it.fields.as_ref().is_some_and(|it| it.get().contains("f:stringData")));
    owners.chain(appliers).max_by_key(|manager| manager.time)
}

/// When the container that reads the config last started. One that restarts reads it again.
fn started(pod: &Object, reference: &Reference) -> Option<Timestamp> {
    let status = pod.body.get("status");
    if status.get("phase").text() != "Running" || pod.is_being_deleted() {
        return None;
    }
    let mut containers = status.get("containerStatuses").items().iter();
    match containers.find(|container| container.get("name").as_str() == reference.read_at_start_by) {
        Some(container) => container
            .at("state.running.startedAt")
            .time()
            .or(status.get("startTime").time()),
        None => status.get("startTime").time().or(pod.created()),
    }
}

/// The newest revision that changed what the reference reads, unless the pod template has changed with it or since.
fn revision_that_changed<'a>(
    check: &Check<'a>,
    release: &Release<'a>,
    workload: &ObjectKey,
    reference: &Reference,
    oldest_pod: Timestamp,
) -> Option<&'a Record> {
    let template = |record: &'a Record| record.manifest_of(workload).map(|it| it.body.at("spec.template"));
    let config = |record: &'a Record| {
        record
            .manifest_of(&reference.target)
            .map(|it| entries(&it.body, reference))
    };
    let mut after = release.wanted()?;
    let mut change = None;
    while after.deployed > Some(oldest_pod) {
        let Some(previous) = release.revisions.previous(after.revision) else {
            break;
        };
        let before = check.record(previous.number, Depth::Manifest)?;
        if template(before) != template(after) {
            break;
        }
        if config(before) != config(after) {
            change.get_or_insert(after);
        }
        after = before;
    }
    // A rollback may have brought back what the pods started with.
    change.filter(|changed| config(changed) != config(after))
}
