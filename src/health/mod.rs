//! An object's rollout state and the reasons why a pod is not ready, as their status has them.

use crate::model::{Object, Value};

/// A container that waits for one of these reasons is on its way. Any other means that it is stuck.
const STARTING: &[&str] = &["ContainerCreating", "PodInitializing"];

/// The conditions by which other kinds say that they work, the most telling first.
const CONDITIONS: &[&str] = &["Ready", "Available", "Established"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    /// The kind has no rollout, or nothing has reported one.
    Unknown,
    Ready,
    Progressing,
    Failing,
}

impl Health {
    pub fn name(self) -> &'static str {
        match self {
            Health::Unknown => "",
            Health::Ready => "ready",
            Health::Progressing => "rolling out",
            Health::Failing => "failing",
        }
    }

    /// As in `failing (1 of 3 ready)`.
    pub fn with(self, rollout: &str) -> String {
        match (self.name(), rollout) {
            (only, "") | ("", only) => only.into(),
            (name, _) if name == rollout => name.into(),
            (name, _) => format!("{name} ({rollout})"),
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Rollout {
    pub health: Health,
    /// As in `1 of 3 ready`.
    pub state: String,
    pub reasons: Vec<String>,
}

pub fn rollout(object: &Object) -> Rollout {
    let (spec, status) = (object.body.get("spec"), object.body.get("status"));
    if !object.body.at("metadata.deletionTimestamp").is_null() {
        return Rollout::new(Health::Progressing, "being deleted");
    }
    match (&*object.key.group, &*object.key.kind) {
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet") | ("batch", "Job")
            if status.entries().all(|(_, value)| value.is_zero()) =>
        {
            Rollout::new(Health::Unknown, "no status yet")
        }
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet") => workload(object),
        ("batch", "Job") => job(spec, status),
        ("batch", "CronJob") if spec.get("suspend").is_true() => Rollout::new(Health::Unknown, "suspended"),
        ("", "Pod") => pod(object),
        ("", "PersistentVolumeClaim") => match status.get("phase").text() {
            "Bound" => Rollout::new(Health::Ready, "bound"),
            "Lost" => Rollout::new(Health::Failing, "its volume is lost"),
            _ => Rollout::new(Health::Progressing, "no volume yet"),
        },
        ("", "Service") if spec.get("type").text() == "LoadBalancer" && status.at("loadBalancer.ingress").is_zero() => {
            Rollout::new(Health::Progressing, "no address yet")
        }
        _ => by_condition(status),
    }
}

impl Rollout {
    fn new(health: Health, state: impl Into<String>) -> Rollout {
        Rollout { health, state: state.into(), reasons: Vec::new() }
    }

    fn because(self, condition: &Value) -> Rollout {
        Rollout { reasons: explanation(condition).into_iter().collect(), ..self }
    }
}

fn workload(object: &Object) -> Rollout {
    let (spec, status) = (object.body.get("spec"), object.body.get("status"));
    let number = |field| status.get(field).as_int().unwrap_or_default();
    let [wanted, ready, updated, all] = match &*object.key.kind {
        "DaemonSet" => {
            ["desiredNumberScheduled", "numberReady", "updatedNumberScheduled", "desiredNumberScheduled"].map(number)
        }
        _ => [
            spec.get("replicas").as_int().unwrap_or(1),
            number("readyReplicas"),
            number("updatedReplicas"),
            number("replicas"),
        ],
    };
    let strategy = spec.get("updateStrategy");
    let rolls = object.key.kind != "ReplicaSet" && strategy.get("type").text() != "OnDelete";
    let to_update =
        if rolls { wanted - strategy.at("rollingUpdate.partition").as_int().unwrap_or_default() } else { 0 };
    let is_behind = object.body.at("metadata.generation").as_int().zip(status.get("observedGeneration").as_int());

    let mut state =
        if wanted == 0 && all == 0 { "scaled to 0".into() } else { format!("{} of {wanted} ready", ready.min(wanted)) };
    let progress = if is_behind.is_some_and(|(generation, observed)| observed < generation) {
        Some("change not picked up yet".into())
    } else if updated < to_update {
        Some(format!("{updated} updated"))
    } else {
        (all > wanted).then(|| format!("{} old still running", all - wanted))
    };
    state.extend(
        progress.iter().chain(&spec.get("paused").is_true().then(|| "paused".into())).flat_map(|part| [", ", part]),
    );
    let stuck = Some(condition(status, "ReplicaFailure")).filter(|failure| holds(failure));
    match stuck.or(Some(condition(status, "Progressing")).filter(|it| it.get("status").text() == "False")) {
        Some(stuck) => Rollout::new(Health::Failing, state).because(stuck),
        None if progress.is_none() && ready >= wanted => Rollout::new(Health::Ready, state),
        None => Rollout::new(Health::Progressing, state),
    }
}

fn job(spec: &Value, status: &Value) -> Rollout {
    let number = |field| status.get(field).as_int().unwrap_or_default();
    if holds(condition(status, "Complete")) {
        Rollout::new(Health::Ready, "complete")
    } else if holds(condition(status, "Failed")) {
        Rollout::new(Health::Failing, "failed").because(condition(status, "Failed"))
    } else if spec.get("suspend").is_true() {
        Rollout::new(Health::Unknown, "suspended")
    } else {
        let wanted = spec.get("completions").as_int().unwrap_or(1);
        Rollout::new(
            Health::Progressing,
            format!("{} of {wanted} done, {} running", number("succeeded"), number("active")),
        )
    }
}

fn pod(pod: &Object) -> Rollout {
    let status = pod.body.get("status");
    let (phase, scheduled) = (status.get("phase").text(), condition(status, "PodScheduled"));
    if phase == "Succeeded" || holds(condition(status, "Ready")) {
        return Rollout::new(Health::Ready, if phase == "Succeeded" { "complete" } else { "ready" });
    }
    if scheduled.get("status").text() == "False" {
        return Rollout::new(Health::Failing, "not scheduled").because(scheduled);
    }
    let containers =
        ["initContainerStatuses", "containerStatuses"].into_iter().flat_map(|list| status.get(list).items());
    let (stuck, waiting): (Vec<_>, Vec<_>) = containers.filter_map(container).partition(|(is_stuck, _)| *is_stuck);
    let health = if phase == "Failed" || !stuck.is_empty() { Health::Failing } else { Health::Progressing };
    let reasons = if stuck.is_empty() { waiting } else { stuck }.into_iter().map(|(_, reason)| reason);
    let state = if phase == "Running" { "not ready".into() } else { phase.to_lowercase() };
    Rollout { health, state, reasons: explanation(status).into_iter().chain(reasons).collect() }
}

/// Whether the container is stuck, and why it is not ready.
fn container(status: &Value) -> Option<(bool, String)> {
    let ending = |ended: &Value| {
        let code = ended.get("exitCode").as_int().filter(|code| *code != 0)?;
        Some(format!("{}, exit code {code}", ended.get("reason").non_empty().unwrap_or("Error")))
    };
    let (waiting, ended) = (status.at("state.waiting"), status.at("state.terminated"));
    let (is_stuck, reason) = match waiting.get("reason").text() {
        _ if status.get("ready").is_true() => return None,
        // Its message names the pod and the delay, and not the cause.
        "CrashLoopBackOff" => {
            let last = ending(status.at("lastState.terminated")).map(|ending| format!(" after {ending}"));
            (true, format!("CrashLoopBackOff{}", last.unwrap_or_default()))
        }
        "" if !ended.is_null() => (true, ending(ended)?),
        "" => (false, "running, but not ready".into()),
        reason => (!STARTING.contains(&reason), explanation(waiting)?),
    };
    Some((is_stuck, format!("container {}: {reason}", status.get("name").text())))
}

fn by_condition(status: &Value) -> Rollout {
    let found =
        CONDITIONS.iter().map(|name| (name.to_lowercase(), condition(status, name))).find(|(_, it)| !it.is_null());
    match found {
        None => Rollout::new(Health::Unknown, ""),
        Some((name, found)) => match found.get("status").text() {
            "True" => Rollout::new(Health::Ready, name),
            "False" => Rollout::new(Health::Failing, format!("not {name}")).because(found),
            _ => Rollout::new(Health::Progressing, format!("not {name} yet")).because(found),
        },
    }
}

fn condition<'a>(status: &'a Value, name: &str) -> &'a Value {
    status.get("conditions").items().iter().find(|it| it.get("type").text() == name).unwrap_or(&Value::Null)
}

fn holds(condition: &Value) -> bool {
    condition.get("status").text() == "True"
}

fn explanation(holder: &Value) -> Option<String> {
    let parts: Vec<_> = ["reason", "message"].into_iter().filter_map(|field| holder.get(field).non_empty()).collect();
    (!parts.is_empty()).then(|| parts.join(": "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(kind: &str, body: &str, health: Health, said: &str) {
        let (api_version, kind) = kind.rsplit_once('/').unwrap();
        let found = rollout(&Object::new(api_version, kind, crate::yaml::parse(body).unwrap(), Box::default()));
        assert_eq!((found.health, &*[vec![found.state], found.reasons].concat().join("; ")), (health, said));
    }

    #[test]
    fn ready_old_pods_do_not_make_a_rollout_ready() {
        let body = "{spec: {replicas: 2}, status: {replicas: 3, readyReplicas: 2, updatedReplicas: 1}}";
        check("apps/v1/Deployment", body, Health::Progressing, "2 of 2 ready, 1 updated");
        let body = "{metadata: {generation: 2}, status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, updatedReplicas: 1}}";
        check("apps/v1/Deployment", body, Health::Progressing, "1 of 1 ready, change not picked up yet");
    }

    #[test]
    fn pods_below_a_partition_need_no_update() {
        let spec = "{replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}";
        let body = format!("{{spec: {spec}, status: {{replicas: 3, readyReplicas: 3, updatedReplicas: 1}}}}");
        check("apps/v1/StatefulSet", &body, Health::Ready, "3 of 3 ready");
    }

    #[test]
    fn workload_that_no_controller_has_seen_is_not_ready() {
        check(
            "apps/v1/DaemonSet",
            "status: {desiredNumberScheduled: 0, numberReady: 0}",
            Health::Unknown,
            "no status yet",
        );
    }

    #[test]
    fn crash_loop_names_how_the_container_ended() {
        let container = "{name: app, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137}}}";
        let said = "not ready; container app: CrashLoopBackOff after OOMKilled, exit code 137";
        check(
            "v1/Pod",
            &format!("status: {{phase: Running, containerStatuses: [{container}]}}"),
            Health::Failing,
            said,
        );
    }

    #[test]
    fn conditions_speak_for_jobs_and_custom_resources() {
        let status =
            |name, holds| format!("status: {{conditions: [{{type: {name}, status: '{holds}', reason: Why}}]}}");
        check("batch/v1/Job", &status("Failed", "True"), Health::Failing, "failed; Why");
        check("cert-manager.io/v1/Certificate", &status("Ready", "False"), Health::Failing, "not ready; Why");
        check("cert-manager.io/v1/Certificate", &status("Ready", "True"), Health::Ready, "ready");
    }
}
