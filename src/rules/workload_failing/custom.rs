//! Judges a custom resource by the conditions that Kubernetes' API conventions give it.

use super::outage::{DEADLINE, Evidence, Outage};
use crate::health::{self, TroubleKind};
use crate::model::{Object, Value};
use crate::sources::{Cluster, claims};

/// The conditions that say, when true, that the controller has given up.
const FAILED: &[&str] = &["Stalled", "Failed", "Degraded"];

/// The conditions that say, when true, that the controller is at work.
const AT_WORK: &[&str] = &["Reconciling", "Progressing", "Issuing"];

/// A reason with one of these in it names a fault. Any other may be a step on the way, such as `Creating`.
const FAULTS: &[&str] = &[
    "fail",
    "error",
    "invalid",
    "denied",
    "expired",
    "notfound",
    "backoff",
    "exceeded",
    "aborted",
    "unavailable",
    "unhealthy",
];

pub fn outage<'a>(cluster: &'a dyn Cluster, object: &'a Object) -> Option<Outage<'a>> {
    let spec = object.body.get("spec");
    let is_idle =
        spec.get("suspend").is_true() || spec.get("paused").is_true() || spec.get("replicas").as_int() == Some(0);
    // A HelmRelease or an Application is a source of its own, and is judged as one.
    if is_idle || health::is_status_stale(object) || claims::defined(object).is_some() {
        return None;
    }
    let readiness = health::readiness(object.body.get("status"));
    let given_up = FAILED
        .iter()
        .map(|name| object.condition(name))
        .find(|condition| health::holds(condition));
    let progress = object.condition("Progressing");
    let condition = match (given_up, readiness) {
        (Some(given_up), _) if !readiness.is_some_and(health::holds) => given_up,
        _ if progress.get("status").text() == "False" && names_fault(progress) => progress,
        (_, Some(unready)) if unready.get("status").text() == "False" && is_settled(cluster, object, unready) => {
            unready
        }
        _ => return None,
    };
    let observed = condition.get("observedGeneration").as_int();
    if observed.is_some() && observed < object.body.at("metadata.generation").as_int() {
        return None;
    }
    let mut troubles = Vec::new();
    if object.key.pod_template(&object.body).is_some() {
        troubles = Evidence::read(cluster, object).troubles();
        troubles.retain(|trouble| trouble.kind < TroubleKind::Ended);
    }
    Some(Outage::default().shown_by(troubles).said(condition))
}

/// Whether the unreadiness counts: it names a fault while the controller is not at work, or has outlasted `DEADLINE`.
fn is_settled(cluster: &dyn Cluster, object: &Object, unready: &Value) -> bool {
    let is_at_work = AT_WORK.iter().any(|name| health::holds(object.condition(name)));
    let since = unready.get("lastTransitionTime").time().or(object.created());
    !is_at_work && names_fault(unready) || since.is_some_and(|since| cluster.is_older(since, DEADLINE))
}

fn names_fault(condition: &Value) -> bool {
    let reason = condition.get("reason").text().to_lowercase();
    FAULTS.iter().any(|word| reason.contains(word))
}
