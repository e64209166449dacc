//! Finds a workload that is down, or whose rollout is dead, by the cluster's own account.
//!
//! Helm calls a release deployed once the server has accepted its objects. Every one of them can match while nothing serves.

mod batch;
mod custom;
mod outage;
mod replicated;
mod story;
mod suspects;
mod witnesses;

use outage::{Extent, Outage};
use story::Story;

use super::{Check, Compared, Findings, secrets_read_by};
use crate::health::{self, Trouble, TroubleKind};
use crate::model::{Cause, Finding, Fix, Lookup, Object, Rule};

pub(super) fn check(check: &Check, findings: &mut Findings) {
    if check.source.is_proposed() {
        return;
    }
    for object in check.existing().filter(|object| !object.live.is_being_deleted()) {
        let is_explained = |it: &Finding| it.rule == Rule::ReleaseFailed && it.key() == Some(&object.live.key);
        if let Some(outage) = outage(check, object.live)
            && (object.live.key.is_built_in() || !findings.so_far().iter().any(is_explained))
        {
            report(check, object, &outage, findings);
        }
    }
    witnesses::check_argo_cd(check, findings);
    witnesses::explain_time_out(check, findings);
}

fn outage<'a>(check: &Check<'a>, object: &'a Object) -> Option<Outage<'a>> {
    match (&*object.key.group, &*object.key.kind) {
        _ if health::has_replicas(&object.key) => replicated::outage(check, object),
        ("batch", "Job") => batch::of_job(check.cluster, object),
        ("batch", "CronJob") => batch::of_cron_job(check.cluster, object),
        ("", "Pod") => batch::of_pod(check.cluster, object),
        _ if object.key.is_built_in() => None,
        _ => custom::outage(check.cluster, object),
    }
}

fn report(check: &Check, object: &Compared, outage: &Outage, findings: &mut Findings) {
    let key = &object.live.key;
    let (label, verdict) = match outage.extent {
        Extent::Down => ("down", "is down"),
        Extent::Degraded => ("partly down", "is partly down"),
        Extent::RolloutDead => ("rollout dead", "cannot finish its rollout"),
        Extent::Failed => ("failed", "has failed"),
        Extent::NotReady => ("not ready", "is not ready"),
    };
    let state = if outage.state.is_empty() {
        String::new()
    } else {
        format!(" ({})", outage.state)
    };
    let reason = if outage.reason.is_empty() {
        String::new()
    } else {
        format!(": {}", outage.reason)
    };
    let story = Story::of(check, object, outage, findings.so_far());
    let summary = format!("{label}{reason}{}", story.clause);
    let finding = findings.report(
        Rule::WorkloadFailing,
        summary,
        format!("{key} {verdict}{state}{reason}."),
    );
    finding.on(object.member).note("Cause", story.cause);
    (finding.time, finding.caused_by) = (outage.since, story.finding);
    if let Some(first) = outage.troubles.first() {
        finding.note("Pod", describe_pods(first, &outage.troubles));
        if let Some(message) = first.termination_message()
            && !has_unreached_secret(check, object.live)
        {
            finding.note("Message", message);
        }
    }
    finding.notes.extend(outage.notes.iter().cloned());
    let fix = story.fix.then(look_closer(check, object.live, outage));
    finding.fix(if story.restores_template {
        fix.then(replace_stuck_pods(check, object.live, outage))
    } else {
        fix
    });
}

/// Whether the server failed to hand over a Secret whose values would have been masked in what the pods wrote.
fn has_unreached_secret(check: &Check, workload: &Object) -> bool {
    secrets_read_by(workload).any(|key| {
        let secret = check.cluster.get("", "Secret", &key.namespace, &key.name);
        matches!(secret, Lookup::Unavailable(why) if why.cause == Cause::Unreachable)
    })
}

/// Returns the commands that delete a StatefulSet's stuck pods. A StatefulSet that starts its pods in order waits for
/// one that is not ready, even once its template is good again.
fn replace_stuck_pods(check: &Check, workload: &Object, outage: &Outage) -> Fix {
    if !workload.key.is("apps", "StatefulSet") || workload.body.at("spec.podManagementPolicy").text() == "Parallel" {
        return Fix::default();
    }
    let delete = |fix: Fix, Trouble { pod, .. }: &Trouble| {
        fix.then_command(check.kubectl(&["delete"], &pod.key, &pod.api_version, &[]))
            .effect("run it last, since a StatefulSet never replaces a pod that is not ready; what it keeps in no claim is lost")
    };
    outage.troubles.iter().fold(Fix::default(), delete)
}

fn describe_pods(first: &Trouble, all: &[Trouble]) -> String {
    let alike = all.iter().filter(|other| other.reason == first.reason).count();
    let more = if alike > 1 {
        format!(" and {} more", alike - 1)
    } else {
        String::new()
    };
    let restarts = if first.restarts() > 1 {
        format!(" ({} restarts)", first.restarts())
    } else {
        String::new()
    };
    format!("{}{more}, {first}{restarts}", first.pod.key.name)
}

/// The command that shows more: the log of a container that has run, or else the description.
fn look_closer(check: &Check, object: &Object, outage: &Outage) -> Fix {
    let Some(trouble) = outage.troubles.first() else {
        return Fix::command(check.describe(object)).effect("shows its conditions and events");
    };
    let (pod, state) = (trouble.pod, trouble.container.get("state"));
    let has_crashed = trouble.kind == TroubleKind::Crashing;
    match trouble.container_name() {
        Some(name) if has_crashed || !state.get("running").is_null() => {
            let previous: &[&str] = if has_crashed && state.get("terminated").is_null() {
                &["--previous"]
            } else {
                &[]
            };
            Fix::command(check.kubectl(
                &["logs"],
                &pod.key,
                &pod.api_version,
                &[&["-c", name], previous].concat(),
            ))
            .effect("shows what the container wrote")
        }
        _ => Fix::command(check.describe(pod)).effect("shows the pod's events"),
    }
}
