//! Finds changes that the cluster holds, and that have not reached the pods or their claims.
//!
//! Every object matches its manifest, so the change looks deployed. It takes effect whenever a pod happens to restart.

mod claims;
mod config;

use jiff::SignedDuration;

use super::{Check, Compared, Findings};
use crate::health::{self, Replicas};
use crate::model::{Fix, Path, Rule};

/// How long a partition passes for a staged rollout, before it looks forgotten.
const LONGEST_STAGE: SignedDuration = SignedDuration::from_hours(1);

pub(super) fn check(check: &Check, findings: &mut Findings) {
    if check.source.is_proposed() {
        return;
    }
    for workload in check
        .existing()
        .filter(|it| health::has_replicas(&it.live.key) && !it.live.is_being_deleted())
    {
        claims::check(check, workload, findings);
        let is_failing = findings
            .so_far()
            .iter()
            .any(|it| it.rule == Rule::WorkloadFailing && it.key() == Some(&workload.live.key));
        if is_failing || workload.live.body.at("spec.replicas").as_int() == Some(0) {
            continue;
        }
        match hold(workload) {
            Some(hold) => report_template(check, workload, hold, findings),
            None => config::check(check, workload, findings),
        }
    }
}

/// What keeps the controller from replacing old pods.
#[derive(Clone, Copy, PartialEq)]
enum Hold {
    Paused,
    OnDelete,
    Partition,
}

fn hold(workload: &Compared) -> Option<Hold> {
    let (live, replicas) = (workload.live, Replicas::of(workload.live));
    let (spec, status) = (live.body.get("spec"), live.body.get("status"));
    let has_one_revision =
        !status.get("updateRevision").is_zero() && status.get("updateRevision") == status.get("currentRevision");
    if !health::has_status(live) || replicas.updated >= replicas.all || has_one_revision {
        None
    } else if spec.get("paused").is_true() {
        Some(Hold::Paused)
    } else if spec.at("updateStrategy.type").text() == "OnDelete" {
        Some(Hold::OnDelete)
    } else {
        (!spec.at("updateStrategy.rollingUpdate.partition").is_zero() && !replicas.is_rolling())
            .then_some(Hold::Partition)
    }
}

fn report_template(check: &Check, workload: &Compared, hold: Hold, findings: &mut Findings) {
    let (live, replicas) = (workload.live, Replicas::of(workload.live));
    let (place, why, fix) = match hold {
        Hold::Paused => (
            "spec.paused",
            "its rollout is paused",
            Fix::command(check.kubectl(&["rollout", "resume"], &live.key, &live.api_version, &[]))
                .effect("replaces the old pods"),
        ),
        Hold::OnDelete => (
            "spec.updateStrategy.type",
            "its update strategy is OnDelete",
            Fix::prose(
                "Delete the old pods one at a time, and wait for each to be ready again. Or declare RollingUpdate.",
            ),
        ),
        Hold::Partition => (
            "spec.updateStrategy.rollingUpdate.partition",
            "its partition holds them back",
            Fix::prose("Lower the partition to 0 once the updated pods have proved themselves."),
        ),
    };
    let (old, path) = (replicas.all.saturating_sub(replicas.updated), Path::of(place));
    let edit = findings
        .so_far()
        .iter()
        .position(|it| it.key() == Some(&live.key) && it.path.as_ref() == Some(&path));
    let message = format!(
        "{} runs {old} of its {} pods from an older template, because {why}.",
        live.key, replicas.all
    );
    let finding = findings.report(
        Rule::NotRolledOut,
        format!("{old} of {} pods not updated", replicas.all),
        message,
    );
    finding.at(workload.member, &path).fix(fix).time = check.source.applied;
    finding.caused_by = edit;
    if hold == Hold::Partition
        && check
            .source
            .applied
            .is_some_and(|time| !check.cluster.is_older(time, LONGEST_STAGE))
    {
        finding.downgrade_to_info(
            "Harmless",
            "It was applied within the hour, so this is taken for a staged rollout.",
        );
    }
}
