//! What is wrong with one object, and the pods and events that show it.

use jiff::{SignedDuration, Timestamp};

use crate::health::{self, Trouble, TroubleKind, events};
use crate::model::{Lookup, Object, Value};
use crate::sources::Cluster;

/// How long anything may be unready for no stated reason. It is a Deployment's default deadline.
pub const DEADLINE: SignedDuration = SignedDuration::from_mins(10);

/// The longest wait for a retry. A controller that fails to make a pod tries again within 1,000 seconds.
const LONGEST_RETRY: SignedDuration = SignedDuration::from_mins(20);

/// The warnings that say why a pod which is scheduled does not start.
const POD_WARNINGS: &[&str] = &[
    "FailedMount",
    "FailedAttachVolume",
    "FailedCreatePodSandBox",
    "Unhealthy",
];

#[derive(Default)]
pub struct Outage<'a> {
    pub extent: Extent,
    /// The workload's state, as in `0 of 3 ready`. It may be empty.
    pub state: String,
    /// The reason in a word or two, as in `OOMKilled`.
    pub reason: String,
    pub since: Option<Timestamp>,
    /// Whether the workload has never worked in its present form, however long ago that was applied.
    pub is_unfinished_rollout: bool,
    /// A pod that runs well, and that its controller cannot get past.
    pub blocking_pod: Option<&'a Object>,
    /// One trouble for each pod that shows the outage, the most telling first.
    pub troubles: Vec<Trouble<'a>>,
    pub notes: Vec<(&'static str, String)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Extent {
    Down,
    /// Some pods serve, and too many do not.
    Degraded,
    /// Old pods serve, and new ones do not come up.
    RolloutDead,
    /// A Job has failed, or a CronJob's latest run has.
    Failed,
    #[default]
    NotReady,
}

/// A workload's pods and its namespace's events.
pub struct Evidence<'a> {
    pub cluster: &'a dyn Cluster,
    /// The workload's pods, or `None` if they cannot be read.
    pub pods: Option<Vec<&'a Object>>,
    events: Vec<&'a Object>,
    pub unread: Vec<(&'static str, String)>,
}

impl<'a> Evidence<'a> {
    pub fn read(cluster: &'a dyn Cluster, object: &'a Object) -> Self {
        let namespace = &object.key.namespace;
        let pods = match health::pod_selector(object) {
            _ if object.key.is("", "Pod") => Lookup::Present(vec![object]),
            Some(selector) => cluster.pods(namespace, &selector),
            None => Lookup::Absent,
        };
        let (events, mut unread) = (cluster.events(namespace), Vec::new());
        for (what, lookup) in [("Its pods", &pods), ("Events", &events)] {
            if let Lookup::Unavailable(why) = lookup {
                unread.push(("Not read", format!("{what} could not be read: {}.", why.reason)));
            }
        }
        // Selectors can overlap, as when a chart gives its Job the labels of its Deployment.
        let is_own = |pod: &&Object| pod.controller().is_none_or(|owner| is_made_by(owner, object));
        let pods = pods.present().map(|pods| pods.into_iter().filter(is_own).collect());
        Evidence {
            cluster,
            pods,
            events: events.present().unwrap_or_default(),
            unread,
        }
    }

    /// The most telling trouble of each pod that is not on its way out, in the same order.
    pub fn troubles(&self) -> Vec<Trouble<'a>> {
        let pods = self.pods.iter().flatten().filter(|pod| !pod.is_being_deleted());
        let first = pods.filter_map(|pod| health::troubles(pod).into_iter().next());
        let mut troubles: Vec<_> = first.map(|trouble| self.with_warning(trouble)).collect();
        troubles.sort_by_key(|trouble| trouble.kind);
        troubles
    }

    /// Adds the pod's latest warning to the trouble, since a pod that waits for a volume says only `ContainerCreating`.
    fn with_warning(&self, mut trouble: Trouble<'a>) -> Trouble<'a> {
        let is_waiting = trouble.container.at("state.running").is_null();
        let is_current = |reason: &str| POD_WARNINGS.contains(&reason) && is_waiting != (reason == "Unhealthy");
        if trouble.kind != TroubleKind::Starting {
            return trouble;
        }
        let Some(warning) = self.latest_warning(trouble.pod, is_current) else {
            return trouble;
        };
        let message = warning.body.get("message").text();
        if is_waiting && (message.contains("not found") || message.contains("non-existent")) {
            trouble.kind = TroubleKind::CannotStart;
        }
        trouble.reason = warning.body.get("reason").text().into();
        trouble.detail = format!("{}; {}: {message}", trouble.detail, trouble.reason);
        trouble
    }

    /// The warning that the controller was refused a pod, as by a quota, if it still is.
    pub fn refusal(&self, workload: &Object) -> Option<&'a Object> {
        let warning = self.latest_warning(workload, |reason| reason == "FailedCreate")?;
        let seen = events::last_seen(warning)?;
        let has_succeeded_since = self.pods.iter().flatten().any(|pod| pod.created() > Some(seen));
        (!has_succeeded_since && !self.cluster.is_older(seen, LONGEST_RETRY)).then_some(warning)
    }

    /// The warning that a StatefulSet cannot give its claims to a pod that it has adopted, and that pod.
    pub fn refused_update(&self, set: &Object) -> Option<(&'a Object, &'a Object)> {
        let warning = self.latest_warning(set, |reason| reason == "FailedUpdate")?;
        let (message, seen) = (warning.body.get("message").text(), events::last_seen(warning)?);
        let is_named = |pod: &&Object| message.contains(&format!("Pod \"{}\" is invalid", pod.key.name));
        let pod = self.pods.iter().flatten().copied().find(is_named)?;
        let is_unchanged = pod.created() <= Some(seen) && !pod.is_being_deleted();
        (is_unchanged && !self.cluster.is_older(seen, LONGEST_RETRY)).then_some((warning, pod))
    }

    fn latest_warning(&self, object: &Object, counts: impl Fn(&str) -> bool) -> Option<&'a Object> {
        let is_about = |event: &&Object| {
            let (about, uid) = (event.body.get("involvedObject"), object.body.at("metadata.uid"));
            (about.get("kind").text(), about.get("name").text()) == (&object.key.kind, &object.key.name)
                && (about.get("uid").is_zero() || about.get("uid") == uid)
                && counts(event.body.get("reason").text())
        };
        self.events
            .iter()
            .copied()
            .filter(is_about)
            .max_by_key(|event| events::last_seen(event))
    }
}

fn is_made_by(owner: &Value, workload: &Object) -> bool {
    let (kind, name) = (owner.get("kind").text(), owner.get("name").text());
    let is_its_replica_set =
        kind == "ReplicaSet" && name.rsplit_once('-').is_some_and(|(it, _)| it == workload.key.name);
    workload.key.kind == "Pod" || is_its_replica_set || (kind, name) == (&workload.key.kind, &workload.key.name)
}

impl<'a> Outage<'a> {
    /// Takes the reason from the first of the pods' troubles.
    pub fn shown_by(mut self, troubles: Vec<Trouble<'a>>) -> Self {
        if let Some(first) = troubles.first() {
            self.reason.clone_from(&first.reason);
        }
        self.since = self
            .since
            .into_iter()
            .chain(troubles.iter().filter_map(Trouble::since))
            .min();
        Outage { troubles, ..self }
    }

    /// Quotes a condition or an event, and takes the reason and the time from it where there are none yet.
    pub fn said(mut self, holder: &Value) -> Self {
        if self.reason.is_empty() {
            let is_quota = holder.get("message").text().contains("exceeded quota");
            self.reason = if is_quota {
                "quota exceeded"
            } else {
                holder.get("reason").text()
            }
            .into();
        }
        self.since = self
            .since
            .or(holder.get("lastTransitionTime").time())
            .or(holder.get("firstTimestamp").time());
        self.notes
            .extend(health::explanation(holder).map(|text| ("Cluster said", text)));
        self
    }
}
