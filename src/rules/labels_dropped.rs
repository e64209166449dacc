//! Finds live objects that lost all their declared labels because one of them was not a string.
//!
//! Helm and older Argo CD add a label of their own through an accessor that returns nothing for such a map.

use super::shared::labels;
use super::shared::wording::{only_at_source, place_to_edit};
use super::{Check, Compared, Findings};
use crate::model::{NextApply, Path, Rule, Value};
use crate::sources::argocd;
use crate::sources::profile;

/// What the applier wrote back in place of the dropped labels.
const APPLIERS_OWN: &[&str] = &["app.kubernetes.io/managed-by", argocd::TRACKING_LABEL];

pub(super) fn check(check: &Check, findings: &mut Findings) {
    for object in &check.declared {
        for map in ["labels", "annotations"] {
            by_manifest(check, object, map, findings);
        }
    }
    by_values(check, findings);
}

fn by_manifest(check: &Check, object: &Compared, map: &str, findings: &mut Findings) {
    let member = object.member;
    let [declared, live] = [member.body(), &object.live.body].map(|body| body.get("metadata").get(map));
    let Some((culprit, value)) = declared.entries().find(|(_, value)| value.as_str().is_none()) else {
        return;
    };
    let mut lost = declared
        .entries()
        .filter(|(key, value)| !APPLIERS_OWN.contains(&key.as_str()) && !value.is_null())
        .peekable();
    // A null is refused by nothing, so it shows that an apply dropped the map only if that apply has happened.
    let is_explained = match check.source.profile().apply {
        profile::ApplyMethod::Helm => !value.is_null() || check.source.is_deployed,
        // kubectl and Helm refuse such a file, so the labels are merely new, unless Argo CD applied it.
        _ => !value.is_null() && argocd::tracked_by(object.live).is_some(),
    };
    if lost.peek().is_none()
        || !is_explained
        || !live.get(culprit).is_null()
        || lost.any(|(key, _)| !live.get(key).is_null())
    {
        return;
    }
    let path = Path::of("metadata").field(map);
    findings.account_for(Rule::LabelsDropped, &member.key, &path);
    let (what, remedy) = if value.is_null() {
        ("has no value", "Give it one, or remove it,")
    } else {
        ("is not a string", "Quote it")
    };
    findings
        .report(
            Rule::LabelsDropped,
            format!("all {map} were dropped"),
            format!("{} lost all its declared {map}, because {culprit} {what}.", member.key),
        )
        .at(member, &path)
        .values(Some(declared), Some(live).filter(|live| !live.is_null()))
        .next_apply(NextApply::Keeps)
        .fix(format!(
            "{remedy} in {}, and apply again.{}",
            place_to_edit(check.source, member),
            only_at_source(check.source)
        ))
        .time = check.source.applied;
}

/// Finds dropped labels through an Application's values. The loss comes before last-applied is written, so the only
/// evidence is labels in the values and none on the objects.
fn by_values(check: &Check, findings: &mut Findings) {
    let Some(application) = check.source.application() else {
        return;
    };
    let suspects = labels::not_strings_in_application(&application.body);
    let is_nowhere = |key: &str| {
        check
            .declared
            .iter()
            .all(|object| object.live.labels().get(key).is_null())
    };
    let Some(label) = suspects
        .iter()
        .find(|it| !it.path.fields().any(|field| field == "podLabels") && is_nowhere(&it.key))
    else {
        return;
    };
    let is_bare = |labels: &Value| {
        labels
            .entries()
            .map(|(key, _)| key.as_str())
            .eq([argocd::TRACKING_LABEL])
    };
    for object in check.declared.iter().filter(|object| is_bare(object.live.labels())) {
        let (key, written) = (&label.key, &label.value);
        let message = format!(
            "{} has only Argo CD's own label, though the Application's values give it {}: most likely all were dropped because {key} is not a string.",
            object.member.key,
            label.siblings.join(", ")
        );
        let finding = findings.report(
            Rule::LabelsDropped,
            format!("labels dropped: {key} is not a string"),
            message,
        );
        finding
            .at(object.member, &Path::of("metadata.labels"))
            .values(None, Some(object.live.labels()))
            .note(
                "Inferred",
                format!(
                    "From {} in {} of {}. Argo CD before 2.8 does this, and reports Synced.",
                    label.path, label.holder, application.key
                ),
            )
            .next_apply(NextApply::Keeps)
            .fix(format!(
                "Quote it, as in `{key}: \"{written}\"`, in the Application's values.{}",
                only_at_source(check.source)
            ))
            .time = check.source.applied;
        let text = format!("{key}: {written}");
        let reason = format!("read as {}", labels::reading(written).unwrap_or_default());
        finding.mark = Some(crate::model::Mark {
            range: key.len() + 2..text.len(),
            text,
            reason,
        });
    }
}
