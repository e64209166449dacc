//! Tells what an outage is put down to, and what ends it.

use super::outage::Outage;
use super::replicated;
use super::suspects::{self, Revision, Suspect};
use crate::model::{Finding, Fix, Object, Value};
use crate::rules::fix::Rollback;
use crate::rules::shared::wording::{only_at_source, place_to_edit};
use crate::rules::{Check, Compared};

pub struct Story {
    /// The clause that follows the reason in the summary.
    pub clause: String,
    pub cause: String,
    /// The position of the finding that caused the outage.
    pub finding: Option<usize>,
    pub fix: Fix,
    /// Whether the fix brings an earlier pod template back.
    pub restores_template: bool,
}

impl Story {
    pub fn of(check: &Check, object: &Compared, outage: &Outage, earlier: &[Finding]) -> Story {
        if let Some(story) = Story::of_a_pod_in_the_way(check, object.live, outage) {
            return story;
        }
        let source = check.source;
        let correct = format!(
            "Correct it in {}.{}",
            place_to_edit(source, object.member),
            only_at_source(source)
        );
        match suspects::find(check, object.live, outage, earlier) {
            Suspect::Finding(position) => {
                let cause = &earlier[position];
                let is_in_template = cause.path.as_ref().is_some_and(|it| it.is_under("spec.template"));
                let fix = cause.fix.clone().unwrap_or_default();
                Story {
                    finding: Some(position),
                    restores_template: cause.rule.is_drift() && is_in_template,
                    ..Story::new(format!("; {}", cause.summary), cause.message.clone(), fix)
                }
            }
            Suspect::Revision(revision) => Story::of_a_revision(check, &revision, earlier, correct),
            Suspect::Install => Story::new(
                " since its install",
                "It began with the install, so no revision has worked.",
                correct,
            ),
            Suspect::Apply => {
                let (tool, place) = (source.applier(), source.profile().place_to_edit);
                Story::new(
                    format!(" since {tool} applied it"),
                    format!("It began just after {tool} applied a change."),
                    format!("Revert that change in {place}.{}", only_at_source(source)),
                )
            }
            Suspect::Config(key, writer) => Story::new(
                format!(" since {key} was written"),
                format!("It began just after {writer} wrote {key}, which its pods read."),
                format!("Check what {key} now holds."),
            ),
            Suspect::Nothing => Story::new(
                "; nothing changed",
                "Nothing changed in it or in its config in the hour before it began.",
                Fix::default(),
            ),
        }
    }

    fn new(ending: impl Into<String>, cause: impl Into<String>, fix: impl Into<Fix>) -> Story {
        Story {
            clause: ending.into(),
            cause: cause.into(),
            finding: None,
            fix: fix.into(),
            restores_template: false,
        }
    }

    /// Tells the story of a StatefulSet that will not get past one of its pods until somebody deletes that.
    fn of_a_pod_in_the_way(check: &Check, workload: &Object, outage: &Outage) -> Option<Story> {
        let delete = |pod: &Object| Fix::command(check.kubectl(&["delete"], &pod.key, &pod.api_version, &[]));
        if let Some(pod) = outage.blocking_pod {
            let fix = match claim_left_behind(workload, pod) {
                Some(claim) => Fix::prose(format!(
                    "Do not just delete {}: its data is in the claim {claim}, and it would start on a new, empty one. \
                    Give the claim template its old name back, or move the data first.",
                    pod.key
                )),
                None => {
                    delete(pod).effect("has it made again with a new, empty claim; what it keeps in no claim is lost")
                }
            };
            return Some(Story::new(
                format!(", since {} cannot gain a claim", pod.key.name),
                format!(
                    "{} lacks a claim that the StatefulSet now asks for, and a pod cannot gain one.",
                    pod.key
                ),
                fix,
            ));
        }
        let mut pods = outage.troubles.iter().map(|trouble| trouble.pod);
        let pod = pods.find(|pod| is_left_behind(workload, pod))?;
        Some(Story::new(
            format!(", and {} is never replaced", pod.key.name),
            format!(
                "{} has an older template, and a StatefulSet never replaces a pod that is not ready.",
                pod.key
            ),
            delete(pod).effect("has it made again from the current template; its claims stay"),
        ))
    }

    /// Tells the story of an outage that a revision caused. `correct` is the advice for when no rollback will do.
    fn of_a_revision(check: &Check, revision: &Revision, earlier: &[Finding], correct: String) -> Story {
        // The revision before a rollback is the one that somebody fled from.
        let rollback = if revision.record.is_rollback() {
            Rollback::Useless
        } else {
            check.rollback_to(revision.before)
        };
        let restores_template = matches!(rollback, Rollback::Safe(_));
        let fix = match rollback {
            Rollback::Safe(fix) => fix.effect(revision.undoing(&check.source.id)),
            Rollback::Harmful(harm) => Fix::prose(format!("{correct} {harm}")),
            Rollback::Useless => Fix::prose(correct),
        };
        let number = revision.record.revision;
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
            ..Story::new(since, cause, fix)
        }
    }
}

/// A claim that the pod mounts, and that its StatefulSet would not give it again.
fn claim_left_behind<'p>(set: &Object, pod: &'p Object) -> Option<&'p str> {
    let claim = |volume: &'p Value| volume.at("persistentVolumeClaim.claimName").non_empty();
    let is_given_again = |claim: &str| {
        let mut templates = set.body.at("spec.volumeClaimTemplates").items().iter();
        let mut volumes = set.body.at("spec.template.spec.volumes").items().iter();
        templates.any(|it| claim == format!("{}-{}", it.at("metadata.name"), pod.key.name))
            || volumes.any(|it| it.at("persistentVolumeClaim.claimName").text() == claim)
    };
    let mut mounted = pod.body.at("spec.volumes").items().iter().filter_map(claim);
    mounted.find(|claim| !is_given_again(claim))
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
