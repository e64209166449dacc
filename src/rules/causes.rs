//! Links each consequence to its cause, so that a chain reads from the setting that someone chose to the symptom that they saw.

use super::chart_version_mutated::holds_raw;
use super::shared::refusals;
use crate::model::{Finding, NextApply, Path, Rule};
use crate::sources::Source;

/// Each consequence, and the rules that can cause it, the likeliest first.
const CAUSES: &[(Rule, &[Rule])] = &[
    (
        Rule::LabelInvalid,
        &[
            Rule::ChartVersionMutated,
            Rule::PlaceholderUnresolved,
            Rule::NumberMangled,
        ],
    ),
    (Rule::LabelsDropped, &[Rule::LabelNotString]),
    (
        Rule::ReleaseFailed,
        &[
            Rule::LabelInvalid,
            Rule::LabelNotString,
            Rule::NumberMangled,
            Rule::HookLeftBehind,
            Rule::SelectorMismatch,
            Rule::ImmutableChange,
            Rule::PlaceholderUnresolved,
            Rule::ChartVersionMutated,
            Rule::FieldIgnored,
            Rule::FieldInvalid,
            Rule::ApplyConflict,
            Rule::ApiRemoved,
            Rule::LastAppliedStale,
            Rule::DriftChanged,
            Rule::DriftAdded,
            Rule::WorkloadFailing,
        ],
    ),
    (Rule::DriftMissing, &[Rule::ReleaseFailed]),
    (Rule::FieldIgnored, &[Rule::CrdOutdated]),
    (
        Rule::SelectorUnmatched,
        &[
            Rule::DriftChanged,
            Rule::DriftAdded,
            Rule::ReleaseFailed,
            Rule::PlaceholderUnresolved,
        ],
    ),
];

/// Links each finding to its cause. Only alarms are causes: info is hidden by default, and would hide what is folded
/// under it.
pub(super) fn link(source: &Source, findings: &mut [Finding]) {
    keep_own_links(findings);
    for (consequence, rules) in CAUSES {
        let is_candidate =
            |position: &usize| findings[*position].severity.is_alarm() && rules.contains(&findings[*position].rule);
        let mut candidates: Vec<_> = (0..findings.len()).filter(is_candidate).collect();
        candidates.sort_by_key(|&position| rules.iter().position(|rule| *rule == findings[position].rule));
        for position in 0..findings.len() {
            if findings[position].rule == *consequence {
                let explains = |cause: &usize| {
                    explains(source, &findings[*cause], &findings[position])
                        && !follows_from(findings, *cause, position)
                };
                findings[position].caused_by = candidates.iter().copied().find(explains);
            }
        }
    }
    // The cause has the fix.
    for position in 0..findings.len() {
        let finding = &findings[position];
        let Some(cause) = finding.caused_by.map(|cause| &findings[cause]) else {
            continue;
        };
        // What undoes a hand edit is first aid too, whereas what mends a failed upgrade restores nothing by itself.
        let has_own_fix = matches!(finding.rule, Rule::LabelsDropped | Rule::WorkloadFailing)
            || finding.is_first_aid && !cause.rule.is_drift();
        if !has_own_fix && let Some(fix) = cause.fix.clone() {
            (findings[position].fix, findings[position].is_first_aid) = (Some(fix), false);
        }
    }
}

/// Drops each link to a finding that cannot be a cause. The rules about what runs name their own causes, of which an
/// ignore rule may since have made info. A surprise is info by itself, and still a cause where an outage follows it.
fn keep_own_links(findings: &mut [Finding]) {
    for position in 0..findings.len() {
        let is_cause = |it: &Finding| it.severity.is_alarm() || it.rule == Rule::UpgradeSurprise && !it.is_ignored;
        if findings[position]
            .caused_by
            .is_some_and(|cause| !is_cause(&findings[cause]))
        {
            findings[position].caused_by = None;
        }
    }
}

/// Whether `consequence` already follows from `cause`. A link the other way would then close a circle, and no finding
/// in it would be shown.
fn follows_from(findings: &[Finding], consequence: usize, cause: usize) -> bool {
    std::iter::successors(Some(consequence), |position| findings[*position].caused_by).any(|other| other == cause)
}

fn explains(source: &Source, cause: &Finding, consequence: &Finding) -> bool {
    let is_same_object = cause.key() == consequence.key();
    let leads_to = |from: Option<&Path>, to: Option<&Path>| from.zip(to).is_some_and(|(from, to)| from.leads_to(to));
    let is_within = is_same_object && leads_to(consequence.path.as_ref(), cause.path.as_ref());
    match (consequence.rule, cause.rule) {
        (Rule::LabelInvalid, Rule::ChartVersionMutated) => {
            let pair = consequence.desired.as_ref().zip(cause.mutation.as_ref());
            pair.is_some_and(|(label, mutation)| holds_raw(label.text(), &mutation.from))
        }
        (Rule::ReleaseFailed, Rule::WorkloadFailing) => is_same_object && cause.object.is_some(),
        (Rule::ReleaseFailed, _) => is_named_in_error(cause, consequence),
        (Rule::FieldIgnored, _) => cause.key().zip(consequence.key()).is_some_and(|(definition, object)| {
            definition
                .name
                .split_once('.')
                .is_some_and(|(_, group)| group == object.group)
        }),
        (Rule::DriftMissing, _) => !source.is_deployed || source.release.is_none(),
        (Rule::SelectorUnmatched, Rule::ReleaseFailed) => !source.attempts.is_empty(),
        (Rule::SelectorUnmatched, Rule::DriftChanged) => {
            is_within
                || cause
                    .path
                    .as_ref()
                    .is_some_and(|path| path.is_under("spec.template.metadata.labels"))
        }
        _ => is_within,
    }
}

/// Whether the failure's error points at the cause. A fault that the server is sure to refuse need only be on an object
/// that the error names. Others must be quoted in it.
fn is_named_in_error(cause: &Finding, failure: &Finding) -> bool {
    let says = |text: &str| !text.is_empty() && failure.notes.iter().any(|(_, said)| said.contains(text));
    let says_field = cause.path.as_ref().is_some_and(|path| says(path.last_field()));
    let says_object = cause.key().is_some_and(|key| says(&key.name) || says(&key.kind));
    match cause.rule {
        Rule::ChartVersionMutated => cause.mutation.as_ref().is_some_and(|mutation| {
            failure.notes.iter().any(|(_, said)| {
                said.split_once("nvalid")
                    .is_some_and(|(_, value)| holds_raw(value, &mutation.from))
            })
        }),
        Rule::PlaceholderUnresolved => cause
            .mark
            .as_ref()
            .is_some_and(|mark| says(&mark.text[mark.range.clone()])),
        Rule::LabelNotString if failure.notes.iter().any(|(_, said)| refusals::is_of_a_label_type(said)) => true,
        Rule::FieldIgnored => says_field,
        Rule::NumberMangled => cause.desired.as_ref().is_some_and(|printed| says(printed.text())),
        Rule::HookLeftBehind => says("already exists") && cause.key().is_some_and(|key| says(&key.name)),
        Rule::DriftChanged | Rule::DriftAdded | Rule::ApplyConflict => {
            cause.next_apply == Some(NextApply::Fails) && says_object && says_field
        }
        _ => says_object || says_field,
    }
}
