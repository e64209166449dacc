//! Finds declared objects that do not exist.

use super::shared::wording::{capitalised, declarer};
use super::{Check, Findings};
use crate::model::{Lookup, NextApply, Path, Rule, Severity};
use crate::sources::Member;

pub(super) fn check(check: &Check, findings: &mut Findings) {
    let source = check.source;
    for member in source
        .members
        .iter()
        .filter(|member| matches!(member.live, Lookup::Absent))
    {
        let key = &member.key;
        if findings.is_accounted_for(&[Rule::ApiRemoved], key, &Path::default()) {
            continue;
        }
        let is_to_come = source.is_proposed() || !source.is_deployed;
        let summary = format!("{key} {}", if is_to_come { "not created" } else { "missing" });
        let message = format!(
            "{} declares {key}, and it does not exist.",
            capitalised(&declarer(source))
        );
        let finding = findings
            .report(Rule::DriftMissing, summary, message)
            .on(member)
            .next_apply(NextApply::Reverts);
        if let Some(reason) = explanation(check, member) {
            finding.downgrade_to_info("Harmless", reason);
        } else if source.is_proposed() {
            finding.fix("Apply the file to create it.".to_string()).severity = Severity::Warning;
        } else if source.is_deployed {
            finding.fix(check.reapply(member));
            if let Some(change) = &source.witness.pending {
                finding.note(
                    "Note",
                    format!(
                        "It may be new: {} has not applied {} yet.",
                        source.applier(),
                        change.wanted
                    ),
                );
            }
            finding.notes.extend(
                key.holds_data()
                    .then(|| ("Note", "Creating it again does not bring back what it held.".into())),
            );
        } else {
            finding.fix("The next upgrade that succeeds creates it.".to_string());
        }
    }
}

fn explanation(check: &Check, member: &Member) -> Option<String> {
    let source = check.source;
    if member.key.is("batch", "Job")
        && !source.is_proposed()
        && !member.body().at("spec.ttlSecondsAfterFinished").is_null()
    {
        return Some("The Job has ttlSecondsAfterFinished, so the cluster deletes it once it has finished.".into());
    }
    if source.witness.running.is_some() && source.failure.is_none() {
        return Some("A sync is under way.".into());
    }
    if !source.is_deployed && source.failure.is_none() {
        return Some("The revision that declares it has not finished.".into());
    }
    let attempt = source
        .attempts
        .last()
        .filter(|attempt| !attempt.members.contains(&member.key))?;
    Some(format!("Revision {} no longer declares it.", attempt.revision))
}
