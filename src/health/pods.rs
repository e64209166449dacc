//! Why a pod is not ready, as its own status has it.

use std::fmt;

use jiff::Timestamp;

use super::{explanation, holds};
use crate::model::{Object, Value};

/// A container that waits for one of these reasons is on its way. Any other means that it is stuck.
const STARTING: &[&str] = &["ContainerCreating", "PodInitializing"];

/// One restart can be bad luck, as when a database was not up yet.
const RESTARTS_OF_A_LOOP: i64 = 2;

#[derive(Clone)]
pub struct Trouble<'a> {
    pub kind: TroubleKind,
    pub pod: &'a Object,
    /// The status of the container at fault. It is null where the pod as a whole is.
    pub container: &'a Value,
    pub is_init: bool,
    /// The reason in a word or two, as in `OOMKilled`.
    pub reason: String,
    /// All that the status says, as in `CrashLoopBackOff after OOMKilled, exit code 137`.
    pub detail: String,
}

/// The kinds of trouble that a pod can have, with the most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TroubleKind {
    Crashing,
    /// The container's image, its config or a volume is not available.
    CannotStart,
    Unschedulable,
    /// The pod has ended for good, as after an eviction.
    Ended,
    Starting,
}

/// Returns the pod's troubles, with the most telling first. A pod that has no status yet has none.
pub fn troubles(pod: &Object) -> Vec<Trouble<'_>> {
    let status = pod.body.get("status");
    let of_pod = |kind, holder: &Value, otherwise: &str| Trouble {
        kind,
        pod,
        container: &Value::Null,
        is_init: false,
        reason: holder.get("reason").non_empty().unwrap_or(otherwise).into(),
        detail: explanation(holder).unwrap_or_else(|| otherwise.into()),
    };
    let scheduled = pod.condition("PodScheduled");
    if scheduled.get("status").text() == "False" {
        let is_gated = scheduled.get("reason").text() == "SchedulingGated";
        let kind = if is_gated {
            TroubleKind::Starting
        } else {
            TroubleKind::Unschedulable
        };
        return vec![of_pod(kind, scheduled, "Unschedulable")];
    }
    let mut found = Vec::new();
    for (list, is_init) in [("initContainerStatuses", true), ("containerStatuses", false)] {
        for container in status.get(list).items() {
            if let Some((kind, reason, detail)) = of_container(container, is_init) {
                found.push(Trouble {
                    kind,
                    pod,
                    container,
                    is_init,
                    reason,
                    detail,
                });
            }
        }
    }
    if status.get("phase").text() == "Failed" {
        found.push(of_pod(TroubleKind::Ended, status, "Failed"));
    }
    found.sort_by_key(|trouble| trouble.kind);
    found
}

/// Returns the kind, the reason and the detail of a container's trouble, if it has any.
fn of_container(status: &Value, is_init: bool) -> Option<(TroubleKind, String, String)> {
    let (waiting, ended) = (status.at("state.waiting"), status.at("state.terminated"));
    let is_looping = status.get("restartCount").as_int() >= Some(RESTARTS_OF_A_LOOP);
    match waiting.get("reason").text() {
        _ if status.get("ready").is_true() => None,
        // Its message names the pod and the delay, and not the cause.
        "CrashLoopBackOff" => Some(crash("CrashLoopBackOff", status.at("lastState.terminated"))),
        "" if !ended.is_null() => {
            let is_done = ended.get("exitCode").is_zero() && (is_init || !is_looping);
            (!is_done).then(|| crash("", ended))
        }
        // Between two crashes a container runs for a moment.
        "" if is_looping && has_just_restarted(status) => Some(crash("restarting", status.at("lastState.terminated"))),
        "" => Some((
            TroubleKind::Starting,
            "not ready".into(),
            "running, but not ready".into(),
        )),
        reason => {
            let kind = if STARTING.contains(&reason) {
                TroubleKind::Starting
            } else {
                TroubleKind::CannotStart
            };
            Some((kind, reason.into(), explanation(waiting)?))
        }
    }
}

/// Whether the container restarted after a short run. A node's reboot, which leaves the reason Unknown, does not count.
fn has_just_restarted(status: &Value) -> bool {
    let last = status.at("lastState.terminated");
    let ran = last
        .get("finishedAt")
        .time()
        .zip(last.get("startedAt").time())
        .map(|(end, start)| end.duration_since(start));
    // The kubelet forgets its back-off once a container has run for ten minutes.
    !last.is_null() && last.get("reason").text() != "Unknown" && ran.is_none_or(|ran| ran.as_mins() < 10)
}

fn crash(state: &str, ended: &Value) -> (TroubleKind, String, String) {
    let why = ended.get("reason").non_empty().unwrap_or("Error");
    let reason = if ["Error", "Completed"].contains(&why) {
        "crashing"
    } else {
        why
    };
    let ending = format!(
        "{why}, exit code {}",
        ended.get("exitCode").as_int().unwrap_or_default()
    );
    let detail = match state {
        _ if ended.is_null() => state.into(),
        "" => ending,
        _ => format!("{state} after {ending}"),
    };
    (TroubleKind::Crashing, reason.into(), detail)
}

impl<'a> Trouble<'a> {
    /// The crash of a container that is ready again, and when it came back.
    pub fn past_crash(pod: &'a Object) -> Option<(Trouble<'a>, Timestamp)> {
        let mut containers = pod.body.at("status.containerStatuses").items().iter();
        let container = containers.find(|container| has_just_restarted(container))?;
        let (kind, reason, detail) = crash("restarting", container.at("lastState.terminated"));
        let trouble = Trouble {
            kind,
            pod,
            container,
            is_init: false,
            reason,
            detail,
        };
        Some((trouble, container.at("state.running.startedAt").time()?))
    }

    pub fn container_name(&self) -> Option<&'a str> {
        self.container.get("name").non_empty()
    }

    pub fn restarts(&self) -> i64 {
        self.container.get("restartCount").as_int().unwrap_or_default()
    }

    /// What the container wrote to its termination log when it last ended.
    pub fn termination_message(&self) -> Option<&'a str> {
        let places = ["state.terminated.message", "lastState.terminated.message"];
        places
            .into_iter()
            .find_map(|place| self.container.at(place).non_empty())
            .map(str::trim)
    }

    /// When the pod stopped being ready, or else when it was made.
    pub fn since(&self) -> Option<Timestamp> {
        let unmet = ["PodScheduled", "Ready"]
            .into_iter()
            .map(|name| self.pod.condition(name))
            .filter(|it| !holds(it));
        let mut times = unmet.filter_map(|condition| condition.get("lastTransitionTime").time());
        let started = self.pod.body.at("status.startTime").time().or(self.pod.created());
        let Some(unready) = times.next() else { return started };
        // A container that is ready between its crashes moves that time. Its restarts, six minutes apart at most, do not.
        let has_always_crashed = |started: &Timestamp| {
            self.restarts() >= RESTARTS_OF_A_LOOP && unready.duration_since(*started).as_mins() / 6 <= self.restarts()
        };
        started.filter(has_always_crashed).or(Some(unready))
    }
}

impl fmt::Display for Trouble<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.container_name() {
            Some(name) => write!(
                f,
                "{}container {name}: {}",
                if self.is_init { "init " } else { "" },
                self.detail
            ),
            None => f.write_str(&self.detail),
        }
    }
}
