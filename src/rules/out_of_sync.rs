//! Finds what Argo CD, Flux or Fleet reports as not applied, where no other finding explains it.
//!
//! The cluster holds only what was applied last. Only the tool knows that Git has moved on since.

use foldhash::HashMap;

use super::shared::wording::{capitalised, subject};
use super::{Check, Findings};
use crate::model::{Finding, Fix, ObjectKey, Rule, Severity, Str, some_of};
use crate::sources::Tool;
use crate::sources::witness::PendingChange;

/// `earlier` is what the other rules found, after the ignore rules have had their say.
pub(super) fn check(check: &Check, earlier: &[Finding], findings: &mut Findings) {
    let (source, witness) = (check.source, &check.source.witness);
    let Some(controller) = &source.controller else { return };
    let is_stuck = earlier.iter().any(|finding| finding.rule == Rule::ReleaseStuck);
    if source.failure.is_some() || witness.running.is_some() || is_stuck {
        return;
    }
    let mut by_object = HashMap::<_, Vec<_>>::default();
    for finding in earlier {
        by_object.entry(finding.key()).or_default().push(finding);
    }
    for (key, api_version) in &witness.differing {
        let own = by_object.get(&Some(key)).map_or(&[][..], Vec::as_slice);
        // An ignore rule accepts a difference in the cluster. It does not accept a commit that waits.
        let counts = |it: &Finding| it.severity.is_alarm() || it.is_ignored && witness.pending.is_none();
        // That an object does not run says nothing of why it differs from its source.
        let explains = |it: &&Finding| counts(it) && !it.rule.concerns_running();
        if !own.iter().any(explains) {
            report_object(check, key, api_version, own, findings);
        }
    }

    // Argo CD names every object that a change touches, and each of those has a finding by now.
    let is_told_by_objects = controller.tool == Tool::ArgoCd && !witness.differing.is_empty();
    if !is_told_by_objects && let Some(change) = &witness.pending {
        let message = format!("{} has not applied {}.", controller.title, described(change));
        let finding = findings.report(Rule::OutOfSync, format!("{} is not applied", change.wanted), message);
        finding.fix(fix(check)).time = change.since;
    } else if let Some(said) = &witness.other_difference
        && !earlier
            .iter()
            .any(|it| it.rule.is_drift() && (it.severity.is_alarm() || it.is_ignored))
    {
        let tool = controller.tool.name();
        let message = format!(
            "{} reports a difference that the cluster's own records do not show.",
            controller.title
        );
        findings
            .report(Rule::OutOfSync, format!("{tool} sees a difference"), message)
            .note("Says", said)
            .fix(fix(check));
    }
}

fn report_object(check: &Check, key: &ObjectKey, api_version: &Str, own: &[&Finding], findings: &mut Findings) {
    let (source, tool) = (check.source, check.source.applier());
    let (summary, message) = match &source.witness.pending {
        Some(change) => (
            format!("{key} waits for {}", change.wanted),
            format!(
                "{tool} finds {key} out of sync, and has not applied {}.",
                described(change)
            ),
        ),
        None if source.revision.is_none() && source.applied.is_none() => (
            format!("{key} is out of sync"),
            format!("{tool} finds {key} different from its source."),
        ),
        None => (
            format!("{key} is out of sync"),
            format!("{tool} finds {key} different from its source, and no new commit has arrived since the last sync."),
        ),
    };
    let finding = findings.report(Rule::OutOfSync, summary, message).fix(fix(check));
    finding.object = Some((key.clone(), api_version.clone()));
    let harmless = own
        .iter()
        .filter(|it| it.severity == Severity::Info && it.rule == Rule::DriftChanged);
    let fields = some_of(harmless.filter_map(|it| Some(subject(key, it.path.as_ref()?))), 3);
    if !fields.is_empty() && source.witness.pending.is_none() {
        finding.note(
            "Differs",
            format!("{}. The next sync undoes that.", capitalised(&fields)),
        );
        finding.fix(format!(
            "Stop declaring {fields} in the source, or tell {tool} to ignore that difference."
        ));
    }
}

/// Describes a pending change, as in `commit 1a2b3c4, because it is suspended. The cluster has commit 9f8e7d6`.
fn described(change: &PendingChange) -> String {
    let reason = change
        .reason
        .as_ref()
        .map(|reason| format!(", because {reason}"))
        .unwrap_or_default();
    let applied = change
        .applied
        .as_ref()
        .map(|applied| format!(". The cluster has {applied}"))
        .unwrap_or_default();
    format!("{}{reason}{applied}", change.wanted)
}

/// Returns the fix. What an apply would change is unknown here, so the fix has the tool show that first.
fn fix(check: &Check) -> Fix {
    let source = check.source;
    match (source.tool(), source.definition()) {
        (Some(Tool::Flux), Some(definition)) if source.is_suspended() => {
            Fix::prose("Find out why it was suspended. To let the change through:").then(check.resume(definition))
        }
        (Some(Tool::Flux), Some(definition)) => {
            Fix::prose("See what it waits for, and whether Flux's controllers are running:")
                .then_command(check.describe(definition))
        }
        (Some(Tool::Fleet), _) if source.is_suspended() => {
            Fix::prose("Find out why the bundle or its cluster was paused, then set paused to false.")
        }
        (Some(Tool::Fleet), Some(definition)) => {
            Fix::prose("See what Fleet reports:").then_command(check.describe(definition))
        }
        _ => Fix::prose(format!(
            "See what differs, in Argo CD's UI or with `argocd app diff {}`. Then sync the Application, or change Git \
            to match the cluster.",
            source.id
        )),
    }
}
