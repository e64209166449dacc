//! Finds a workload that is down, or whose rollout is dead, by the cluster's own account.
//!
//! Helm calls a release deployed once the server has accepted its objects. Every one of them can match while nothing serves.

mod batch;
mod custom;
mod outage;
mod replicated;
mod suspects;
mod witnesses;

use outage::{Extent, Outage};
use suspects::Suspect;

use super::fix::Rollback;
use super::shared::wording::{only_at_source, place_to_edit};
use super::{Check, Compared, Findings};
use crate::health::{self, Trouble, TroubleKind};
use crate::model::{Finding, Fix, Object, Rule};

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
    let story = story(check, object, outage, findings.so_far());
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
        finding
            .notes
            .extend(first.termination_message().map(|message| ("Message", message.into())));
    }
    finding.notes.extend(outage.notes.iter().cloned());
    let fix = story.fix.then(look_closer(check, object.live, outage));
    finding.fix(if story.restores_template {
        fix.then(replace_stuck_pods(check, object.live, outage))
    } else {
        fix
    });
}

/// A StatefulSet that starts its pods in order waits for one that is not ready, even once its template is good again.
fn replace_stuck_pods(check: &Check, workload: &Object, outage: &Outage) -> Fix {
    if !workload.key.is("apps", "StatefulSet") || workload.body.at("spec.podManagementPolicy").text() == "Parallel" {
        return Fix::default();
    }
    let delete = |fix: Fix, Trouble { pod, .. }: &Trouble| {
        fix.then_command(check.kubectl(&["delete"], &pod.key, &pod.api_version, &[]))
            .effect("run it last: a StatefulSet never replaces a pod that is not ready; its claims stay")
    };
    outage.troubles.iter().fold(Fix::default(), delete)
}

/// What an outage is put down to.
struct Story {
    /// It follows the reason in the summary.
    clause: String,
    cause: String,
    finding: Option<usize>,
    fix: Fix,
    /// Whether the fix brings an earlier pod template back.
    restores_template: bool,
}

fn story(check: &Check, object: &Compared, outage: &Outage, earlier: &[Finding]) -> Story {
    let source = check.source;
    let tell = |clause, cause, fix| Story {
        clause,
        cause,
        finding: None,
        fix,
        restores_template: false,
    };
    if let Some(pod) = outage.blocking_pod {
        let cause = format!(
            "{} lacks a claim that the StatefulSet now asks for, and a pod cannot gain one.",
            pod.key
        );
        let fix = Fix::command(check.kubectl(&["delete"], &pod.key, &pod.api_version, &[]))
            .effect("has it made again with a new, empty claim; what it keeps in no claim is lost");
        return tell(format!(", since {} cannot gain a claim", pod.key.name), cause, fix);
    }
    if let Some(pod) = outage
        .troubles
        .iter()
        .map(|trouble| trouble.pod)
        .find(|pod| is_left_behind(object.live, pod))
    {
        let cause = format!(
            "{} has an older template, and a StatefulSet never replaces a pod that is not ready.",
            pod.key
        );
        let fix = Fix::command(check.kubectl(&["delete"], &pod.key, &pod.api_version, &[]))
            .effect("has it made again from the current template; its claims stay");
        return tell(format!(", and {} is never replaced", pod.key.name), cause, fix);
    }
    let correct = format!(
        "Correct it in {}.{}",
        place_to_edit(source, object.member),
        only_at_source(source)
    );
    match suspects::find(check, object.live, outage, earlier) {
        Suspect::Finding(position) => {
            let cause = &earlier[position];
            let fix = cause.fix.clone().unwrap_or_default();
            Story {
                finding: Some(position),
                restores_template: cause.rule.is_drift()
                    && cause.path.as_ref().is_some_and(|it| it.is_under("spec.template")),
                ..tell(format!("; {}", cause.summary), cause.message.clone(), fix)
            }
        }
        Suspect::Revision(revision) => {
            let number = revision.record.revision;
            // The revision before a rollback is the one that somebody fled from.
            let rollback = if revision.record.is_rollback() {
                Rollback::Useless
            } else {
                check.rollback_to(revision.before)
            };
            let restores_template = matches!(rollback, Rollback::Safe(_));
            let fix = match rollback {
                Rollback::Safe(fix) => fix.effect(revision.undoing(&source.id)),
                Rollback::Harmful(harm) => Fix::prose(format!("{correct} {harm}")),
                Rollback::Useless => Fix::prose(correct),
            };
            let since = format!(" since rev {number} {}", revision.deed());
            let cause = format!("Revision {number} {}", revision.all_deeds());
            let (since, cause) = match revision.surprise.map(|position| &earlier[position]) {
                None => (since, cause),
                Some(it) if revision.edits.is_empty() => {
                    (format!(" since rev {number}: {}", it.summary), it.message.clone())
                }
                Some(it) => (since, format!("{cause} {}", it.message)),
            };
            Story {
                finding: revision.surprise,
                restores_template,
                ..tell(since, cause, fix)
            }
        }
        Suspect::Install => tell(
            " since its install".into(),
            "It began with the install, so no revision has worked.".into(),
            correct.into(),
        ),
        Suspect::Apply => {
            let tool = source.applier();
            let fix = format!(
                "Revert that change in {}.{}",
                source.profile().place_to_edit,
                only_at_source(source)
            );
            tell(
                format!(" since {tool} applied it"),
                format!("It began just after {tool} applied a change."),
                fix.into(),
            )
        }
        Suspect::Config(key, writer) => tell(
            format!(" since {key} was written"),
            format!("It began just after {writer} wrote {key}, which its pods read."),
            Fix::prose(format!("Check what {key} now holds.")),
        ),
        Suspect::Nothing => {
            let cause = "Nothing changed in it or in its config in the hour before it began.";
            tell("; nothing changed".into(), cause.into(), Fix::default())
        }
    }
}

/// Whether the pod is of a template that its StatefulSet has moved on from.
fn is_left_behind(set: &Object, pod: &Object) -> bool {
    let revisions = set
        .body
        .at("status.updateRevision")
        .non_empty()
        .zip(replicated::template_hash(pod));
    // A pod below the partition is made again from the old template.
    let partition = set
        .body
        .at("spec.updateStrategy.rollingUpdate.partition")
        .as_int()
        .unwrap_or_default();
    let ordinal = pod
        .key
        .name
        .rsplit('-')
        .next()
        .and_then(|number| number.parse::<i64>().ok());
    set.key.is("apps", "StatefulSet")
        && ordinal >= Some(partition)
        && revisions.is_some_and(|(wanted, own)| !wanted.ends_with(own))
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
