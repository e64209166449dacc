//! Fleet's BundleDeployments, which say how a bundle fares on one cluster. They are kept on the management cluster.

use super::witness::{PendingChange, TIME_TO_ACT};
use super::{Cluster, Controller, Failure, Source, Tool};
use crate::model::{Object, ObjectKey, SourceId, SourceKind, SourceStatus, Value, split_api_version};

pub const GROUP: &str = "fleet.cattle.io";

/// The Helm release that a BundleDeployment makes, or fails to make, on this cluster.
pub fn release_of(deployment: &Object) -> Option<SourceId> {
    if !is_for_this_cluster(deployment) {
        return None;
    }
    let release = deployment.body.at("status.release").text();
    if let Some((namespace, name)) = release.split(':').next().and_then(|release| release.split_once('/')) {
        return Some(SourceId::new(SourceKind::Helm, namespace, name));
    }
    failed_condition(deployment)?;
    let options = deployment.body.at("spec.options");
    let namespace = options
        .get("namespace")
        .non_empty()
        .or(options.get("defaultNamespace").non_empty());
    let name = options
        .at("helm.releaseName")
        .non_empty()
        .unwrap_or(&deployment.key.name);
    Some(SourceId::new(SourceKind::Helm, namespace.unwrap_or("default"), name))
}

/// Whether the BundleDeployment is for this cluster. The management cluster holds one BundleDeployment for each cluster
/// that a bundle goes to, and calls itself `local`.
pub fn is_for_this_cluster(deployment: &Object) -> bool {
    let is_local = |label, local| deployment.label(label).is_none_or(|value| value == local);
    is_local("fleet.cattle.io/cluster-namespace", "fleet-local") && is_local("fleet.cattle.io/cluster", "local")
}

pub(super) fn describe<'c>(cluster: &dyn Cluster, deployment: &'c Object, source: &mut Source<'c>) {
    let spec = deployment.body.get("spec");
    let is_suspended = spec.get("paused").is_true();
    let title = format!("Fleet bundle {}", deployment.key.name);
    source.controller = Some(Controller {
        tool: Tool::Fleet,
        title,
        definition: Some(deployment),
        is_suspended,
    });

    // Fleet does a dry run first, so a bundle that does not render leaves no record.
    if let Some(failed) = failed_condition(deployment) {
        source.status.get_or_insert(SourceStatus::Failed);
        let time = failed.get("lastUpdateTime").time();
        let failure = source.failure.get_or_insert(Failure {
            time,
            ..Failure::default()
        });
        failure.said.push(("Fleet said", failed.get("message").text().into()));
    }
    source.witness.pending = pending_change(cluster, deployment);
    for modified in deployment.body.at("status.modifiedStatus").items() {
        let [api_version, kind, namespace, name] =
            ["apiVersion", "kind", "namespace", "name"].map(|field| modified.get(field).text());
        let key = ObjectKey::new(split_api_version(api_version).0, kind, namespace, name);
        source.witness.differing.push((key, api_version.into()));
    }
}

fn failed_condition(deployment: &Object) -> Option<&Value> {
    let mut conditions = ["Deployed", "Installed"]
        .into_iter()
        .map(|name| deployment.condition(name));
    conditions.find(|condition| condition.get("status").text() == "False" && !waits_for_a_bundle(condition))
}

fn waits_for_a_bundle(condition: &Value) -> bool {
    condition
        .get("message")
        .text()
        .contains("dependent bundle(s) are not ready")
}

fn pending_change(cluster: &dyn Cluster, deployment: &Object) -> Option<PendingChange> {
    let spec = deployment.body.get("spec");
    let wanted = spec
        .get("stagedDeploymentID")
        .non_empty()
        .or(spec.get("deploymentID").non_empty())?;
    if wanted == deployment.body.at("status.appliedDeploymentID").text() {
        return None;
    }
    let writers = deployment
        .managers
        .iter()
        .filter(|manager| manager.subresource.is_empty());
    let since = writers.filter_map(|manager| manager.time).max();
    let deployed = deployment.condition("Deployed");
    let reason = if spec.get("paused").is_true() {
        Some("it is paused")
    } else if !cluster.is_older(since?, TIME_TO_ACT) {
        return None;
    } else if spec.get("offSchedule").is_true() {
        Some("its schedule does not allow it now")
    } else if waits_for_a_bundle(deployed) {
        deployed.get("message").as_str()
    } else {
        None
    };
    let wanted = "a new version of the bundle".into();
    Some(PendingChange {
        wanted,
        applied: None,
        reason: reason.map(String::from),
        since,
    })
}
