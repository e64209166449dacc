//! Works out the Helm values that would declare a hand edit, so that a hotfix can be kept.
//!
//! Nothing is guessed. Each likely value is tried by running the record's own templates, and counts only if they then
//! print the live value. Otherwise the finding gets the line of the template that prints the field.

mod candidates;
mod trial;

use trial::{Chart, Edit};

use super::Check;
use crate::model::{Finding, Keep, Rule};
use crate::sources::helm::record::Depth;
use crate::sources::managers;

/// The most edits to find values for. Each edit takes several runs of the chart, and whoever has more than this is not
/// keeping a hotfix.
const MOST_EDITS: usize = 20;

/// How many keys are compared when several would do.
const MOST_RIVALS: usize = 3;

pub(super) fn add(check: &Check, findings: &mut [Finding]) {
    let Some(declared) = check.source.release.as_ref().and_then(|release| release.declared) else {
        return;
    };
    if !findings.iter().any(is_hand_edit) {
        return;
    }
    let Some(record) = check.record(declared.revision, Depth::Whole) else {
        return;
    };
    let Some((templates, values)) = record.templates() else {
        return;
    };
    let chart = Chart::new(record, &templates, &values);
    for finding in findings
        .iter_mut()
        .filter(|finding| is_hand_edit(finding))
        .take(MOST_EDITS)
    {
        let member = finding.key().and_then(|key| check.source.members.find(key));
        let Some((member, path)) = member.zip(finding.path.as_ref()) else {
            continue;
        };
        let Some(edit) = chart.edit(member, path) else { continue };
        finding.keep = Some(Keep {
            line: edit.line(),
            ..best(&edit).unwrap_or_default()
        });
    }
}

/// Picks, among the values that work, those that change the least besides the edit.
fn best(edit: &Edit) -> Option<Keep> {
    let working = candidates::of(edit)
        .into_iter()
        .filter(|values| edit.is_declared_by(values))
        .take(MOST_RIVALS);
    let keeps = working.filter_map(|values| {
        let mut effects = edit.side_effects(&values)?;
        let goes_too_far = effects.iter().any(|effect| effect.is_unwanted);
        effects.sort_by_key(|effect| !effect.is_unwanted);
        let side_effects = effects.into_iter().map(|effect| effect.words).collect();
        Some(Keep {
            values: Some(values),
            side_effects,
            goes_too_far,
            line: None,
        })
    });
    keeps.min_by_key(|keep| (keep.goes_too_far, keep.side_effects.len()))
}

fn is_hand_edit(finding: &Finding) -> bool {
    matches!(finding.rule, Rule::DriftChanged | Rule::DriftAdded)
        && finding.severity.is_alarm()
        && finding
            .actor
            .as_ref()
            .is_none_or(|actor| managers::is_persons_tool(&actor.manager))
}
