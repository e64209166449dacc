//! Judges Jobs, CronJobs and pods that are declared by themselves.

use super::outage::{DEADLINE, Evidence, Extent, Outage};
use crate::health::{self, Trouble, TroubleKind};
use crate::model::Object;
use crate::sources::Cluster;

pub fn of_job<'a>(cluster: &'a dyn Cluster, job: &'a Object) -> Option<Outage<'a>> {
    let (status, failed) = (job.body.get("status"), job.condition("Failed"));
    let number = |field| status.get(field).as_int().unwrap_or_default();
    let is_running_well = number("active") > 0 && number("ready") >= number("active");
    let is_idle = !health::has_status(job) || is_complete(job) || job.body.at("spec.suspend").is_true();
    if !health::holds(failed) && (is_idle || is_running_well) {
        return None;
    }
    let evidence = Evidence::read(cluster, job);
    let mut troubles = evidence.troubles();
    let mut outage = if health::holds(failed) {
        Outage {
            extent: Extent::Failed,
            ..Outage::default()
        }
        .shown_by(troubles)
        .said(failed)
    } else {
        // A Job tries a crash again, and says by itself when it gives up. It waits for ever on a pod that cannot start.
        troubles.retain(|trouble| trouble.kind != TroubleKind::Crashing && cannot_run(cluster, trouble));
        let outage = Outage {
            extent: Extent::Down,
            state: health::rollout(job).state,
            ..Outage::default()
        };
        if troubles.is_empty() {
            outage.said(&evidence.refusal(job)?.body)
        } else {
            outage.shown_by(troubles)
        }
    };
    outage.notes.extend(evidence.unread);
    Some(outage)
}

pub fn of_cron_job<'a>(cluster: &'a dyn Cluster, cron_job: &'a Object) -> Option<Outage<'a>> {
    let status = cron_job.body.get("status");
    let (scheduled, succeeded) = (
        status.get("lastScheduleTime").time(),
        status.get("lastSuccessfulTime").time(),
    );
    if cron_job.body.at("spec.suspend").is_true() || scheduled.is_some() && succeeded >= scheduled {
        return None;
    }
    let is_run = |job: &&Object| {
        job.owners()
            .iter()
            .any(|it| it.get("kind").text() == "CronJob" && it.get("name").text() == cron_job.key.name)
    };
    // One that was never scheduled may have been run by hand, which the index shows at no cost.
    if scheduled.is_none()
        && !cluster
            .list_metadata("batch", "Job", &cron_job.key.namespace)
            .present()?
            .iter()
            .any(is_run)
    {
        return None;
    }
    let mut runs: Vec<_> = cluster
        .list("batch", "Job", &cron_job.key.namespace)
        .present()?
        .into_iter()
        .filter(is_run)
        .collect();
    runs.sort_by_key(|job| (job.body.at("status.startTime").time().or(job.created()), &job.key.name));
    if has_discarded_a_failed_run(cron_job, &runs) {
        let note = "Its last run did not succeed, and failedJobsHistoryLimit: 0 has removed that Job.".to_owned();
        return Some(Outage {
            extent: Extent::Failed,
            notes: vec![("Run", note)],
            ..Outage::default()
        });
    }
    // A run that is under way does not yet make up for the one that failed before it.
    let since_success = runs.into_iter().rev().take_while(|job| !is_complete(job));
    let (job, mut outage) = since_success
        .take(2)
        .find_map(|job| Some((job, of_job(cluster, job)?)))?;
    let success = succeeded
        .map(|time| format!(" The last run that succeeded ended at {time}."))
        .unwrap_or_default();
    outage
        .notes
        .insert(0, ("Run", format!("That is {}.{success}", job.key)));
    Some(outage)
}

/// Whether a CronJob whose last success is older than its last run has discarded a failed Job. A server before 1.21
/// records no success, and a time to live can remove a Job before its success is recorded.
fn has_discarded_a_failed_run(cron_job: &Object, runs: &[&Object]) -> bool {
    let (spec, status) = (cron_job.body.get("spec"), cron_job.body.get("status"));
    spec.get("failedJobsHistoryLimit").as_int() == Some(0)
        && spec.at("jobTemplate.spec.ttlSecondsAfterFinished").is_null()
        && !status.get("lastSuccessfulTime").is_null()
        && status.get("active").items().is_empty()
        && runs
            .iter()
            .all(|job| job.created() < status.get("lastScheduleTime").time())
}

pub fn of_pod<'a>(cluster: &'a dyn Cluster, pod: &'a Object) -> Option<Outage<'a>> {
    if health::troubles(pod).is_empty() || pod.body.at("status.phase").text() == "Succeeded" {
        return None;
    }
    let has_ended = pod.body.at("status.phase").text() == "Failed";
    let mut troubles = Evidence::read(cluster, pod).troubles();
    troubles.retain(|trouble| has_ended || cannot_run(cluster, trouble));
    let extent = if has_ended { Extent::Failed } else { Extent::Down };
    (!troubles.is_empty()).then(|| {
        Outage {
            extent,
            ..Outage::default()
        }
        .shown_by(troubles)
    })
}

fn is_complete(job: &Object) -> bool {
    health::holds(job.condition("Complete"))
}

fn cannot_run(cluster: &dyn Cluster, trouble: &Trouble) -> bool {
    let is_overdue = || trouble.since().is_some_and(|since| cluster.is_older(since, DEADLINE));
    match trouble.kind {
        TroubleKind::Crashing | TroubleKind::CannotStart => true,
        // Batch work often waits for room.
        TroubleKind::Unschedulable => is_overdue(),
        TroubleKind::Starting => {
            trouble.container.at("state.running").is_null() && !trouble.container.is_null() && is_overdue()
        }
        TroubleKind::Ended => false,
    }
}
