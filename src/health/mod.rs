//! An object's rollout state and the reasons why a pod is not ready, as their status has them.

pub mod events;
mod pods;
mod replicas;

pub use pods::{Trouble, TroubleKind, troubles};
pub use replicas::{Replicas, controllers_complaint, has_replicas, has_status, is_status_stale, pod_selector};

use crate::model::{Object, Value};

/// The conditions by which other kinds say that they work, the most telling first.
const CONDITIONS: &[&str] = &["Ready", "Available", "Established", "Healthy", "Programmed", "Accepted"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    /// The kind has no rollout, or nothing has reported one.
    Unknown,
    Ready,
    Progressing,
    /// The workload is scaled to 0.
    Stopped,
    Failing,
}

impl Health {
    pub fn name(self) -> &'static str {
        match self {
            Health::Unknown => "",
            Health::Ready => "ready",
            Health::Progressing => "rolling out",
            Health::Stopped => "scaled to 0",
            Health::Failing => "failing",
        }
    }

    /// Joins the name of this health with a rollout's state, as in `failing (1 of 3 ready)`.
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
    /// The rollout's state in a few words, as in `1 of 3 ready`.
    pub state: String,
    pub reasons: Vec<String>,
}

pub fn rollout(object: &Object) -> Rollout {
    let (spec, status) = (object.body.get("spec"), object.body.get("status"));
    if !object.body.at("metadata.deletionTimestamp").is_null() {
        return Rollout::new(Health::Progressing, "being deleted");
    }
    match (&*object.key.group, &*object.key.kind) {
        _ if spec.get("replicas") == &Value::Int(0) => Rollout::new(Health::Stopped, "scaled to 0"),
        _ if (has_replicas(&object.key) || object.key.is("batch", "Job")) && !has_status(object) => {
            Rollout::new(Health::Unknown, "no status yet")
        }
        _ if has_replicas(&object.key) => workload(object),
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
        Rollout {
            health,
            state: state.into(),
            reasons: Vec::new(),
        }
    }

    fn because(self, condition: &Value) -> Rollout {
        Rollout {
            reasons: explanation(condition).into_iter().collect(),
            ..self
        }
    }
}

fn workload(object: &Object) -> Rollout {
    let replicas = Replicas::of(object);
    if replicas.wanted == 0 {
        return Rollout::new(Health::Unknown, "selects no node");
    }
    let mut parts = vec![replicas.to_string()];
    if is_status_stale(object) {
        parts.push("change not picked up yet".into());
    } else if replicas.updated < replicas.to_update {
        parts.push(format!("{} updated", replicas.updated));
    } else if replicas.all > replicas.wanted {
        parts.push(format!("{} old still running", replicas.all - replicas.wanted));
    }
    let is_settled = parts.len() == 1 && replicas.ready >= replicas.wanted;
    if object.body.at("spec.paused").is_true() {
        parts.push("paused".into());
    }
    let state = parts.join(", ");
    match controllers_complaint(object) {
        Some(complaint) => Rollout::new(Health::Failing, state).because(complaint),
        None if is_settled => Rollout::new(Health::Ready, state),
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
    let phase = status.get("phase").text();
    if phase == "Succeeded" || holds(condition(status, "Ready")) {
        return Rollout::new(Health::Ready, if phase == "Succeeded" { "complete" } else { "ready" });
    }
    let troubles = troubles(pod);
    let is_stuck = troubles.iter().any(|trouble| trouble.kind != TroubleKind::Starting);
    let shown = troubles
        .iter()
        .filter(|trouble| !is_stuck || trouble.kind != TroubleKind::Starting);
    let state = match troubles.first().map(|trouble| trouble.kind) {
        Some(TroubleKind::Unschedulable) => "not scheduled".into(),
        _ if phase == "Running" => "not ready".into(),
        _ => phase.to_lowercase(),
    };
    let health = if is_stuck { Health::Failing } else { Health::Progressing };
    Rollout {
        health,
        state,
        reasons: shown.map(ToString::to_string).collect(),
    }
}

/// The condition by which a custom resource says whether it works.
pub fn readiness(status: &Value) -> Option<&Value> {
    CONDITIONS
        .iter()
        .map(|name| condition(status, name))
        .find(|found| !found.is_null())
}

fn by_condition(status: &Value) -> Rollout {
    match readiness(status).map(|found| (found.get("type").text().to_lowercase(), found)) {
        None => Rollout::new(Health::Unknown, ""),
        Some((name, found)) => match found.get("status").text() {
            "True" => Rollout::new(Health::Ready, name),
            "False" => Rollout::new(Health::Failing, format!("not {name}")).because(found),
            _ => Rollout::new(Health::Progressing, format!("not {name} yet")).because(found),
        },
    }
}

fn condition<'a>(status: &'a Value, name: &str) -> &'a Value {
    status
        .get("conditions")
        .items()
        .iter()
        .find(|it| it.get("type").text() == name)
        .unwrap_or(&Value::Null)
}

pub fn holds(condition: &Value) -> bool {
    condition.get("status").text() == "True"
}

/// The reason and the message of a condition, an event or a state.
pub fn explanation(holder: &Value) -> Option<String> {
    let parts: Vec<_> = ["reason", "message"]
        .into_iter()
        .filter_map(|field| holder.get(field).non_empty())
        .collect();
    (!parts.is_empty()).then(|| parts.join(": "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(kind: &str, body: &str, health: Health, said: &str) {
        let (api_version, kind) = kind.rsplit_once('/').unwrap();
        let found = rollout(&Object::new(
            api_version,
            kind,
            crate::yaml::parse(body).unwrap(),
            Box::default(),
        ));
        assert_eq!(
            (found.health, &*[vec![found.state], found.reasons].concat().join("; ")),
            (health, said)
        );
    }

    #[test]
    fn ready_old_pods_do_not_make_a_rollout_ready() {
        let body = "{spec: {replicas: 2}, status: {replicas: 3, readyReplicas: 2, updatedReplicas: 1}}";
        check(
            "apps/v1/Deployment",
            body,
            Health::Progressing,
            "2 of 2 ready, 1 updated",
        );
        let body = "{metadata: {generation: 2}, status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, updatedReplicas: 1}}";
        check(
            "apps/v1/Deployment",
            body,
            Health::Progressing,
            "1 of 1 ready, change not picked up yet",
        );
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
        check(
            "batch/v1/Job",
            &status("Failed", "True"),
            Health::Failing,
            "failed; Why",
        );
        check(
            "cert-manager.io/v1/Certificate",
            &status("Ready", "False"),
            Health::Failing,
            "not ready; Why",
        );
        check(
            "cert-manager.io/v1/Certificate",
            &status("Ready", "True"),
            Health::Ready,
            "ready",
        );
    }
}
