//! Judges the kinds that keep pods running: Deployments, StatefulSets, DaemonSets and their like.

use jiff::{SignedDuration, Timestamp};

use super::outage::{DEADLINE, Evidence, Extent, Outage};
use crate::health::{self, Health, Replicas, Trouble, TroubleKind};
use crate::model::Object;
use crate::rules::Check;

/// How long a node or a volume may take to be provisioned for a pod.
const TIME_TO_SCHEDULE: SignedDuration = SignedDuration::from_mins(5);

/// How long a container that kept crashing has to stay up before it counts as recovered.
const TIME_TO_RECOVER: SignedDuration = SignedDuration::from_mins(1);

pub fn outage<'a>(check: &Check<'a>, workload: &'a Object) -> Option<Outage<'a>> {
    let replicas = Replicas::of(workload);
    if !health::has_status(workload) || replicas.wanted == 0 {
        return None;
    }
    let was_failing = check.source.failing_before.contains(&workload.key);
    if health::rollout(workload).health == Health::Ready && !was_failing {
        return None;
    }
    let evidence = Evidence::read(check.cluster, workload);
    let case = Case {
        workload,
        replicas,
        applied: check.source.applied,
        evidence,
    };
    let mut outage = case
        .outage()
        .or_else(|| if was_failing { case.relapse() } else { None })?;
    outage.notes.extend(case.evidence.unread);
    Some(outage)
}

struct Case<'a> {
    workload: &'a Object,
    replicas: Replicas,
    applied: Option<Timestamp>,
    evidence: Evidence<'a>,
}

impl<'a> Case<'a> {
    fn outage(&self) -> Option<Outage<'a>> {
        let (workload, replicas) = (self.workload, self.replicas);
        let mut troubles = self.current_troubles();
        let lacks_pods = replicas.all < replicas.wanted || replicas.ready == 0 && troubles.is_empty();
        let refusal = if lacks_pods {
            self.evidence.refusal(workload).map(|event| &event.body)
        } else {
            None
        };
        if let Some(complaint) = health::controllers_complaint(workload).or(refusal) {
            return Some(self.describe().shown_by(troubles).said(complaint));
        }
        let has_starting_pods = !troubles.is_empty();
        troubles.retain(|trouble| self.is_stuck(trouble));
        if troubles.is_empty()
            && let Some((warning, pod)) = self.evidence.refused_update(workload)
        {
            let outage = Outage {
                extent: if replicas.ready == 0 {
                    Extent::Down
                } else {
                    Extent::RolloutDead
                },
                blocking_pod: Some(pod),
                ..self.describe()
            };
            return Some(outage.said(&warning.body));
        }
        let is_failing = match &troubles[..] {
            [] => replicas.ready == 0 && !has_starting_pods && self.is_down_unexplained(),
            _ if replicas.ready == 0 || self.is_rolling() => true,
            _ => self.lacks_too_many(&troubles),
        };
        is_failing.then(|| self.describe().shown_by(troubles))
    }

    /// Returns an outage for pods that crashed only lately. A container with no readiness probe is ready between its
    /// crashes, which would make the finding come and go.
    fn relapse(&self) -> Option<Outage<'a>> {
        let pods = self
            .evidence
            .pods
            .iter()
            .flatten()
            .filter(|pod| !pod.is_being_deleted());
        let crashes = pods.filter_map(|pod| Trouble::past_crash(pod));
        let recent = crashes.filter(|(_, back)| !self.evidence.cluster.is_older(*back, TIME_TO_RECOVER));
        // The workload's status lags behind its pods, so it may still count one that has crashed again.
        let mut troubles = self.current_troubles();
        troubles.retain(|trouble| trouble.kind == TroubleKind::Crashing);
        let is_new = |pod: &Object| troubles.iter().all(|trouble| trouble.pod.key != pod.key);
        let back: Vec<_> = recent
            .map(|(trouble, _)| trouble)
            .filter(|trouble| is_new(trouble.pod))
            .collect();
        troubles.extend(back);
        let is_all = i64::try_from(troubles.len()).is_ok_and(|crashing| crashing >= self.replicas.wanted);
        let outage = self.describe();
        let outage = if is_all {
            Outage {
                extent: Extent::Down,
                state: "restarting".into(),
                ..outage
            }
        } else {
            outage
        };
        (is_all || troubles.len() > 1 || self.is_rolling() && !troubles.is_empty()).then(|| outage.shown_by(troubles))
    }

    fn describe(&self) -> Outage<'a> {
        let available = self.workload.condition("Available");
        let extent = match self.replicas.ready {
            0 => Extent::Down,
            _ if self.is_rolling() => Extent::RolloutDead,
            _ => Extent::Degraded,
        };
        Outage {
            extent,
            state: health::rollout(self.workload).state,
            since: if health::holds(available) {
                None
            } else {
                available.get("lastTransitionTime").time()
            },
            is_unfinished_rollout: self.is_rolling(),
            ..Outage::default()
        }
    }

    fn is_rolling(&self) -> bool {
        let status = self.workload.body.get("status");
        match self.workload.condition("Progressing").get("reason").non_empty() {
            Some(reason) => reason != "NewReplicaSetAvailable" && reason != "DeploymentPaused",
            None if !status.get("updateRevision").is_zero() => {
                status.get("updateRevision") != status.get("currentRevision")
            }
            None => self.replicas.is_rolling(),
        }
    }

    /// The troubles of the pods that count now. While pods are being replaced, the old ones say nothing of the new
    /// template. A StatefulSet waits for them, though.
    fn current_troubles(&self) -> Vec<Trouble<'a>> {
        let mut troubles = self.evidence.troubles();
        troubles.retain(|trouble| trouble.pod.body.at("status.phase").text() != "Failed");
        if self.is_rolling() && self.workload.key.kind != "StatefulSet" {
            let newest = self
                .evidence
                .pods
                .iter()
                .flatten()
                .filter_map(|pod| pod.created())
                .max();
            let new = self
                .evidence
                .pods
                .iter()
                .flatten()
                .filter(|pod| pod.created() == newest);
            let hashes: Vec<_> = new.map(|pod| template_hash(pod)).collect();
            troubles.retain(|trouble| hashes.contains(&template_hash(trouble.pod)));
        }
        troubles
    }

    fn is_stuck(&self, trouble: &Trouble) -> bool {
        let lasts = |time| {
            trouble
                .since()
                .is_some_and(|since| self.evidence.cluster.is_older(since, time))
        };
        match trouble.kind {
            TroubleKind::Crashing => trouble.restarts() > 0 || !trouble.container.at("state.waiting").is_null(),
            TroubleKind::CannotStart | TroubleKind::Ended => true,
            TroubleKind::Unschedulable => {
                let is_new = self
                    .applied
                    .is_some_and(|time| !self.evidence.cluster.is_older(time, TIME_TO_SCHEDULE));
                let is_being_helped = is_new && trouble.detail.contains("unbound immediate PersistentVolumeClaims")
                    || !trouble.pod.body.at("status.nominatedNodeName").is_zero();
                self.replicas.ready == 0 && !is_being_helped || lasts(TIME_TO_SCHEDULE)
            }
            // The kubelet restarts a container whose startup probe takes too long.
            TroubleKind::Starting if is_in_startup_probe(trouble) => false,
            TroubleKind::Starting => lasts(self.deadline()),
        }
    }

    /// Whether a workload that serves, and is not being replaced, has too few pods ready.
    fn lacks_too_many(&self, stuck: &[Trouble]) -> bool {
        let unready = self.replicas.wanted.saturating_sub(self.replicas.ready);
        let is_below_minimum = match self.workload.condition("Available").get("status").non_empty() {
            Some(status) => status == "False",
            None => unready.saturating_mul(4) > self.replicas.wanted,
        };
        is_below_minimum && (unready > 1 || stuck.iter().any(|trouble| trouble.kind == TroubleKind::CannotStart))
    }

    /// Whether a workload that has no pod ready counts as down, though no pod says why.
    fn is_down_unexplained(&self) -> bool {
        let cluster = self.evidence.cluster;
        let available = self.workload.condition("Available");
        let has_pods_in_sight = self.evidence.pods.as_ref().is_some_and(|pods| !pods.is_empty());
        let has_rolled_out = self.workload.condition("Progressing").get("reason").text() == "NewReplicaSetAvailable";
        if health::is_status_stale(self.workload) || self.is_rolling() && !available.is_null() {
            return false;
        }
        if has_rolled_out && self.replicas.all > 0 && !has_pods_in_sight {
            return true;
        }
        let made = self.evidence.pods.iter().flatten().filter_map(|pod| pod.created());
        let since = made
            .chain(available.get("lastTransitionTime").time().or(self.applied))
            .max();
        since.is_some_and(|since| cluster.is_older(since, self.deadline()))
    }

    fn deadline(&self) -> SignedDuration {
        self.workload
            .body
            .at("spec.progressDeadlineSeconds")
            .as_int()
            .map_or(DEADLINE, SignedDuration::from_secs)
    }
}

pub fn template_hash(pod: &Object) -> Option<&str> {
    pod.label("pod-template-hash").or(pod.label("controller-revision-hash"))
}

fn is_in_startup_probe(trouble: &Trouble) -> bool {
    let mut containers = trouble.pod.body.at("spec.containers").items().iter();
    let has_probe =
        containers.any(|it| it.get("name") == trouble.container.get("name") && !it.get("startupProbe").is_null());
    has_probe && !trouble.container.at("state.running").is_null() && !trouble.container.get("started").is_true()
}
