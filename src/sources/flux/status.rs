//! What a HelmRelease or a Kustomization says of itself: whether it fails, and whether it holds a change back.

use jiff::{SignedDuration, Timestamp};

use super::SOURCE_GROUP;
use crate::model::{Cause, Gap, Lookup, Object, SourceStatus, Trail, Value};
use crate::sources::helm::record::Record;
use crate::sources::witness::{MISSED_RUNS, PendingChange, TIME_TO_ACT, revision_id, revision_name};
use crate::sources::{Cluster, Controller, Failure, Source, Tool, Via};

/// The reasons for `Ready=False` that are no failure.
const WAITING: &[&str] = &["DependencyNotReady", "Progressing"];

/// Adds what Flux's status says to the source. `deployed` is the newest record of a HelmRelease's release, where there
/// is one here.
pub(in crate::sources) fn describe<'c>(
    cluster: &'c dyn Cluster,
    definition: &'c Object,
    deployed: Option<&Record>,
    source: &mut Source<'c>,
) {
    let key = &definition.key;
    let is_suspended = definition.body.at("spec.suspend").is_true();
    let title = format!("Flux {} {}/{}", key.kind, key.namespace, key.name);
    source.controller = Some(Controller {
        tool: Tool::Flux,
        title,
        definition: Some(definition),
        is_suspended,
    });
    if super::is_remote(definition) {
        source.unchecked = Some("deploys to another cluster".into());
    }

    let failure = own_failure(definition);
    let status = match definition.condition("Ready").get("status").text() {
        _ if is_suspended => SourceStatus::Suspended,
        _ if failure.is_some() => SourceStatus::Failed,
        "True" => SourceStatus::Ready,
        _ => SourceStatus::Pending,
    };
    source.status.get_or_insert(status);
    source.applied = source.applied.or(ready_since(definition));
    if let Some(failure) = failure {
        add_failure(source, failure);
    }

    let origins = origins(cluster, definition, source);
    for origin in &origins {
        // A suspended object fetches nothing, so a broken repository holds nothing back from it.
        if !is_suspended || source.failure.is_some() {
            add_broken_origin(source, origin);
        }
    }
    source.witness.pending = pending_change(cluster, definition, deployed, origins.first().copied());
    let drifted = definition.condition("Drifted");
    if drifted.get("status").text() == "True" && !is_suspended {
        source.witness.other_difference = Some(drifted.get("message").text().into());
    }
}

fn ready_since(definition: &Object) -> Option<Timestamp> {
    definition.condition("Ready").get("lastTransitionTime").time()
}

fn own_failure(definition: &Object) -> Option<Failure> {
    let failure = |time, message: &str, is_retrying| {
        let said = if message.is_empty() {
            Vec::new()
        } else {
            vec![("Flux said", message.to_owned())]
        };
        Some(Failure {
            time,
            said,
            is_retrying,
            ..Failure::default()
        })
    };
    let of_condition = |condition: &Value, is_retrying| {
        failure(
            condition.get("lastTransitionTime").time(),
            condition.get("message").text(),
            is_retrying,
        )
    };
    let ready = definition.condition("Ready");
    match ready.get("status").text() {
        "True" => return None,
        "False" if !WAITING.contains(&ready.get("reason").text()) => return of_condition(ready, false),
        _ => {}
    }
    // Each new try sets Ready to Unknown, so only other parts of the status say how the last one ended.
    let mut outcomes = ["Released", "Healthy"]
        .into_iter()
        .map(|name| definition.condition(name));
    if let Some(failed) = outcomes.find(|condition| condition.get("status").text() == "False") {
        return of_condition(failed, true);
    }
    let last_run = last_run(definition)?;
    let outcome = last_run.get("lastReconciledStatus").non_empty()?;
    if outcome == "ReconciliationSucceeded" {
        return None;
    }
    failure(
        last_run.get("firstReconciled").time(),
        &format!("The last try ended with {outcome}."),
        true,
    )
}

/// The newest entry of a Kustomization's history.
fn last_run(definition: &Object) -> Option<&Value> {
    definition
        .body
        .at("status.history")
        .items()
        .iter()
        .max_by_key(|run| run.get("lastReconciled").time())
}

fn add_failure(source: &mut Source, mut own: Failure) {
    let Some(helms) = &mut source.failure else {
        source.failure = Some(own);
        return;
    };
    // Flux passes Helm's error on, after a preamble of its own.
    let helms_errors: Vec<_> = helms
        .said
        .iter()
        .filter_map(|(_, said)| said.split_once("failed: "))
        .collect();
    own.said
        .retain(|(_, message)| !helms_errors.iter().any(|(_, error)| message.ends_with(error)));
    helms.said.append(&mut own.said);
}

/// The objects that fetch the source, the nearest first: a HelmChart, then its repository.
fn origins<'c>(cluster: &'c dyn Cluster, definition: &Object, source: &mut Source) -> Vec<&'c Object> {
    let repository = ["spec.sourceRef", "spec.chart.spec.sourceRef"].map(|place| definition.body.at(place));
    let repository = repository.into_iter().find(|reference| !reference.is_null());
    let chart = chart_source(cluster, &definition.body, &definition.key.namespace);
    let repository = match (repository, &chart) {
        (Some(reference), _) => follow(cluster, reference, &definition.key.namespace),
        (None, Lookup::Present(chart)) => follow(cluster, chart.body.at("spec.sourceRef"), &chart.key.namespace),
        (None, _) => Lookup::Absent,
    };
    let mut origins = Vec::new();
    for origin in [chart, repository] {
        match origin {
            Lookup::Present(origin) => origins.push(origin),
            Lookup::Unavailable(why) if why.cause == Cause::Forbidden => {
                let advice = format!(
                    "Whether Flux can fetch it, and has a newer revision, is unknown. Ask to read {SOURCE_GROUP}."
                );
                source.add_gap(cluster, &why, format!("the source of {}", definition.key), advice);
            }
            _ => {}
        }
    }
    origins
}

/// The HelmChart or OCIRepository that a HelmRelease's chart comes from. It may be in another namespace.
pub fn chart_source<'c>(cluster: &'c dyn Cluster, helm_release: &Value, namespace: &str) -> Lookup<&'c Object> {
    let reference = helm_release.at("spec.chartRef");
    match helm_release.at("status.helmChart").text().split_once('/') {
        Some((namespace, name)) if reference.is_null() => {
            cluster.get_via(SOURCE_GROUP, "HelmChart", namespace, name, Via::Kind)
        }
        _ => follow(cluster, reference, namespace),
    }
}

fn follow<'c>(cluster: &'c dyn Cluster, reference: &Value, own_namespace: &str) -> Lookup<&'c Object> {
    let Some(name) = reference.get("name").non_empty() else {
        return Lookup::Absent;
    };
    let namespace = reference.get("namespace").non_empty().unwrap_or(own_namespace);
    cluster.get_via(SOURCE_GROUP, reference.get("kind").text(), namespace, name, Via::Kind)
}

/// Records a failure if the origin is broken. Flux goes on applying the last artifact of a broken source, and calls
/// that Ready.
fn add_broken_origin(source: &mut Source, origin: &Object) {
    let ready = origin.condition("Ready");
    if ready.get("status").text() != "False" || WAITING.contains(&ready.get("reason").text()) {
        return;
    }
    let name = format!("{} {}/{}", origin.key.kind, origin.key.namespace, origin.key.name);
    let failure = source.failure.get_or_insert_with(|| Failure {
        time: ready_since(origin),
        broken_origin: Some((origin.key.clone(), origin.api_version.clone())),
        ..Failure::default()
    });
    let heading = if origin.key.kind == "HelmChart" {
        "Chart"
    } else {
        "Source"
    };
    failure
        .said
        .push((heading, format!("{name}: {}", ready.get("message").text())));
}

/// A change that Flux would have applied by now, were nothing in its way.
fn pending_change(
    cluster: &dyn Cluster,
    definition: &Object,
    deployed: Option<&Record>,
    origin: Option<&Object>,
) -> Option<PendingChange> {
    let is_suspended = definition.body.at("spec.suspend").is_true();
    let change = if definition.key.kind == "Kustomization" {
        new_revision(definition, origin)
    } else {
        deployed.and_then(|deployed| new_chart(definition, deployed, origin))
    };
    let change = change.or_else(|| new_settings(definition, deployed, is_suspended));
    if is_suspended {
        return Some(PendingChange {
            reason: Some("it is suspended".into()),
            ..change?
        });
    }
    let ready = definition.condition("Ready");
    let change = match (change, ready.get("reason").text()) {
        (change, "DependencyNotReady") => PendingChange {
            reason: Some(ready.get("message").text().into()),
            since: ready_since(definition),
            ..change.unwrap_or_else(|| unnamed_change("its source", None))
        },
        (change, _) => change?,
    };
    cluster.is_older(change.since?, TIME_TO_ACT).then_some(change)
}

fn unnamed_change(wanted: &str, since: Option<Timestamp>) -> PendingChange {
    PendingChange {
        wanted: wanted.into(),
        applied: None,
        reason: None,
        since,
    }
}

fn new_revision(kustomization: &Object, origin: Option<&Object>) -> Option<PendingChange> {
    let artifact = origin?.body.at("status.artifact");
    let wanted = artifact.get("revision").non_empty()?;
    let applied = kustomization.body.at("status.lastAppliedRevision").non_empty()?;
    if revision_id(wanted) == revision_id(applied) {
        return None;
    }
    let change = unnamed_change(&revision_name(wanted), artifact.get("lastUpdateTime").time());
    Some(PendingChange {
        applied: Some(revision_name(applied)),
        ..change
    })
}

fn new_chart(helm_release: &Object, deployed: &Record, origin: Option<&Object>) -> Option<PendingChange> {
    // Flux adds build metadata to a version, and drops its leading `v`.
    fn plain(version: &str) -> &str {
        version.split('+').next().unwrap_or(version).trim_start_matches('v')
    }
    let chart = helm_release.body.at("spec.chart.spec");
    let asked = plain(chart.get("version").text());
    let numbers = asked.split('-').next().unwrap_or(asked);
    let is_one_version = numbers.split('.').map(|number| number.parse::<u64>().is_ok()).eq([true; 3])
        && !asked.contains([' ', ',', '|'])
        // A chart in Git or in a bucket has whatever version its Chart.yaml gives.
        && chart.at("sourceRef.kind").text() == "HelmRepository";
    let (wanted, since) = if is_one_version {
        (asked, spec_written(helm_release))
    } else {
        let artifact = origin
            .filter(|origin| origin.key.kind == "HelmChart")?
            .body
            .at("status.artifact");
        (
            plain(artifact.get("revision").non_empty()?),
            artifact.get("lastUpdateTime").time(),
        )
    };
    let applied = plain(&deployed.chart.version);
    if wanted == applied {
        return None;
    }
    let change = unnamed_change(&format!("chart version {wanted}"), since);
    Some(PendingChange {
        applied: Some(format!("version {applied}")),
        ..change
    })
}

/// Returns a change to the object's settings that Flux has not applied. Suspending an object raises its generation too,
/// so there only the values themselves prove a change.
fn new_settings(definition: &Object, deployed: Option<&Record>, is_suspended: bool) -> Option<PendingChange> {
    let since = spec_written(definition);
    if is_suspended {
        return has_new_values(definition, deployed?).then(|| unnamed_change("a change to its values", since));
    }
    let observed = definition.condition("Ready").get("observedGeneration").as_int()?;
    let is_unseen = observed < definition.body.at("metadata.generation").as_int()?;
    is_unseen.then(|| unnamed_change("a change to its spec", since))
}

fn has_new_values(helm_release: &Object, deployed: &Record) -> bool {
    // Such an entry of `valuesFrom` overrides `values`.
    if helm_release
        .body
        .at("spec.valuesFrom")
        .items()
        .iter()
        .any(|from| !from.get("targetPath").is_zero())
    {
        return false;
    }
    let mut differs = false;
    Trail::walk(helm_release.body.at("spec.values"), &mut |trail| {
        if trail.value.is_scalar() && !trail.value.is_null() {
            differs |= trail.path().find(&deployed.values) != Some(trail.value);
        }
        !differs
    });
    differs
}

fn spec_written(definition: &Object) -> Option<Timestamp> {
    let writers = definition
        .managers
        .iter()
        .filter(|manager| manager.subresource.is_empty());
    writers.filter_map(|manager| manager.time).max()
}

/// Returns a gap if Flux has stopped running the Kustomization. Only Flux knows a Kustomization's manifests, so nothing
/// vouches for its objects after that.
pub(super) fn stopped_gap(cluster: &dyn Cluster, kustomization: &Object) -> Option<Gap> {
    let last = last_run(kustomization)?.get("lastReconciled").time()?;
    let interval: SignedDuration = kustomization.body.at("spec.interval").text().parse().ok()?;
    let allowed = interval.saturating_mul(MISSED_RUNS).max(TIME_TO_ACT);
    cluster.is_older(last, allowed).then(|| Gap {
        what: format!("the source of {}", kustomization.key),
        reason: format!("Flux has not applied it since {last}"),
        advice: Some("Only Flux knows its manifests. See whether kustomize-controller is running.".into()),
    })
}
