//! How many pods a workload wants and has, which each kind counts in fields of its own.

use std::fmt;

use super::holds;
use crate::model::{Object, ObjectKey, Selector, Value, WORKLOADS};

#[derive(Clone, Copy)]
pub struct Replicas {
    pub wanted: i64,
    pub ready: i64,
    pub all: i64,
    /// How many pods have the current template.
    pub updated: i64,
    /// How many pods the controller is to bring to the current template by itself.
    pub to_update: i64,
}

impl Replicas {
    pub fn of(workload: &Object) -> Replicas {
        let (spec, status) = (workload.body.get("spec"), workload.body.get("status"));
        let number = |field| status.get(field).as_int().unwrap_or_default();
        let [wanted, ready, updated, all] = match &*workload.key.kind {
            "DaemonSet" => [
                "desiredNumberScheduled",
                "numberReady",
                "updatedNumberScheduled",
                "desiredNumberScheduled",
            ]
            .map(number),
            _ => [
                spec.get("replicas").as_int().unwrap_or(1),
                number("readyReplicas"),
                number("updatedReplicas"),
                number("replicas"),
            ],
        };
        let strategy = spec.get("updateStrategy");
        let rolls = !workload.key.kind.starts_with("Replica") && strategy.get("type").text() != "OnDelete";
        let partition = strategy.at("rollingUpdate.partition").as_int().unwrap_or_default();
        Replicas {
            wanted,
            ready,
            all,
            updated,
            to_update: if rolls { wanted.saturating_sub(partition) } else { 0 },
        }
    }

    /// Whether the controller has pods left to replace.
    pub fn is_rolling(self) -> bool {
        self.updated < self.to_update.min(self.all) || self.to_update == self.wanted && self.all > self.updated
    }
}

/// Prints the counts, as in `1 of 3 ready`.
impl fmt::Display for Replicas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} ready", self.ready.min(self.wanted), self.wanted)
    }
}

/// Whether the object is of a built-in kind that keeps a number of pods running.
pub fn has_replicas(key: &ObjectKey) -> bool {
    key.group != "batch" && WORKLOADS.iter().any(|(group, kind)| key.is(group, kind))
}

/// Whether a controller has written the object's status. The server fills in zeros where no controller has written yet.
pub fn has_status(object: &Object) -> bool {
    object.body.get("status").entries().any(|(_, value)| !value.is_zero())
}

/// Whether the status describes an earlier spec.
pub fn is_status_stale(object: &Object) -> bool {
    let generations = object
        .body
        .at("metadata.generation")
        .as_int()
        .zip(object.body.at("status.observedGeneration").as_int());
    generations.is_some_and(|(generation, observed)| observed < generation)
}

/// The condition by which the controller says that it cannot make pods, or that the rollout has passed its deadline.
pub fn controllers_complaint(workload: &Object) -> Option<&Value> {
    let (failure, progress) = (workload.condition("ReplicaFailure"), workload.condition("Progressing"));
    if is_status_stale(workload) {
        None
    } else if holds(failure) {
        Some(failure)
    } else {
        (progress.get("status").text() == "False").then_some(progress)
    }
}

pub fn pod_selector(workload: &Object) -> Option<Selector> {
    let name = workload.body.at("spec.template.metadata.labels.job-name");
    // The label of its own selector differs between versions, and this one does not.
    if workload.key.is("batch", "Job") && name.text() == workload.key.name {
        return Some(Selector::from_labels(
            &[("job-name", name.clone())].into_iter().collect(),
        ));
    }
    let spec = workload.body.at("spec.selector");
    let is_plain = workload.key.is("", "ReplicationController");
    let selector = if is_plain {
        Selector::from_labels(spec)
    } else {
        Selector::from_spec(spec)
    };
    (!selector.is_empty()).then_some(selector)
}
