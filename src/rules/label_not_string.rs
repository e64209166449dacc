//! Finds label and annotation values that Kubernetes reads as a boolean or a number.
//!
//! YAML takes `version: 1.10` for the number 1.1 and `canary: no` for false. Labels hold only strings, so the apply fails
//! or loses the object's labels.

use super::shared::wording::{only_at_source, place_to_edit};
use super::shared::{labels, refusals};
use super::{Check, Findings};
use crate::model::{Finding, Fix, Mark, NextApply, ObjectKey, Path, Rule, Step, Value};
use crate::sources::Member;

pub(super) fn check(check: &Check, findings: &mut Findings) {
    for member in check.manifests() {
        let mut reported = Vec::new();
        labels::each(member, &mut |label| {
            let Some(reading) = labels::reading(label.value) else {
                return;
            };
            let path = label.path();
            if !findings.account_for(Rule::LabelNotString, &member.key, &path)
                || reported.contains(&(label.key, label.value))
            {
                return;
            }
            reported.push((label.key, label.value));
            let (noun, key) = (label.noun(), label.key);
            let written = spelling(member, &path).map_or_else(|| label.value.to_string(), String::from);
            let message = format!("The {noun} {key} on {} is read as {reading}, not as text.", member.key);
            let place = format!(
                "{}.{}",
                place_to_edit(check.source, member),
                only_at_source(check.source)
            );
            let finding = findings.report(Rule::LabelNotString, format!("{noun} {key} is not a string"), message);
            finding.at(member, &path).values(Some(label.value), None).time = check.source.applied;
            let fix = Fix::prose(format!("Quote it, as in `{key}: \"{written}\"`, in {place}"));
            finding.fix(fix.or_discreetly(Fix::prose(format!("Quote it in {place}")), true));
            // Helm applies an item of a List all the same, without its labels.
            let has_been_applied = !check.source.is_proposed() && check.source.failure.is_none();
            finding.next_apply(if has_been_applied {
                NextApply::Keeps
            } else {
                NextApply::Fails
            });
            let text = format!("{key}: {written}");
            finding.mark = Some(Mark {
                range: key.len() + 2..text.len(),
                text,
                reason: format!("read as {reading}"),
            });
        });
        if check.source.is_proposed() && member.key.is("argoproj.io", "Application") {
            in_values(&member.key, member.body(), findings, |finding, path| {
                finding.at(member, path);
            });
        }
    }
    // Argo CD's error does not say which label it means.
    let mut errors = check.source.failure.iter().flat_map(|failure| &failure.said);
    if let Some(application) = check.source.definition()
        && check.source.application().is_some()
        && errors.any(|(_, error)| refusals::is_of_a_label_type(error))
    {
        in_values(&application.key, &application.body, findings, |finding, path| {
            finding.object = Some((application.key.clone(), application.api_version.clone()));
            finding.path = Some(path.clone());
            finding.next_apply(NextApply::Fails);
        });
    }
}

/// Reports the labels in an Application's values that are not strings. An Application's values become labels only once
/// Argo CD renders its chart.
fn in_values(application: &ObjectKey, body: &Value, findings: &mut Findings, place: impl Fn(&mut Finding, &Path)) {
    for label in labels::not_strings_in_application(body) {
        let (key, reading) = (&label.key, labels::reading(&label.value).unwrap_or_default());
        let message = format!(
            "{application} gives its chart the label {key} as {reading}: Argo CD then fails or, before 2.8, drops all labels."
        );
        let is_inline = label.holder.last_field() == "valuesObject";
        let path = if is_inline {
            Path([&label.holder.0[..], &label.path.0].concat())
        } else {
            label.holder.clone()
        };
        let finding = findings.report(Rule::LabelNotString, format!("label {key} is not a string"), message);
        place(finding, &path);
        finding.values(Some(&label.value), None).fix(format!(
            "Quote it in {}, as in `{key}: \"{}\"`.",
            label.path, label.value
        ));
    }
}

fn spelling<'a>(member: &'a Member, path: &Path) -> Option<&'a str> {
    let is_same = |a: &Step, b: &Step| match (a, b) {
        (Step::Item { index, .. }, Step::Item { index: other, .. }) => index == other,
        _ => a == b,
    };
    let mut spellings = member.declared.as_ref()?.spellings.iter();
    let found = spellings
        .find(|(place, _)| place.0.len() == path.0.len() && place.0.iter().zip(&path.0).all(|(a, b)| is_same(a, b)));
    found.map(|(_, spelling)| spelling.as_str())
}
