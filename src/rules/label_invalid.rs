//! Finds label keys and values, and annotation keys, that break Kubernetes' syntax. The server refuses the whole object.

use super::placeholder_unresolved::will_be_substituted;
use super::shared::labels::{self, Label};
use super::shared::wording::{only_at_source, place_to_edit};
use super::{Check, Findings};
use crate::model::labels::{Violation, check_key, check_value};
use crate::model::{Mark, NextApply, Rule};

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Key,
    Value,
}

impl Part {
    fn name(self) -> &'static str {
        if self == Part::Key { "key" } else { "value" }
    }
}

pub(super) fn check(check: &Check, findings: &mut Findings) {
    for member in check.manifests() {
        let mut reported = Vec::new();
        labels::each(member, &mut |label| {
            let Some((part, violation)) = violation(label) else {
                return;
            };
            if (label.key.contains("${") || label.value.text().contains("${")) && will_be_substituted(check, member) {
                return;
            }
            let path = label.path();
            // The same label in the selector and on the pods is one fault.
            if !findings.account_for(Rule::LabelInvalid, &member.key, &path)
                || reported.contains(&(label.key, label.value))
            {
                return;
            }
            reported.push((label.key, label.value));
            let (noun, key, reason) = (label.noun(), label.key, &violation.reason);
            let (text, start) = if part == Part::Key {
                (key.to_string(), 0)
            } else {
                (format!("{key}: {}", label.value), key.len() + 2)
            };
            let message = format!(
                "The {} of {noun} {key} on {} is invalid: {reason}.",
                part.name(),
                member.key
            );
            let fix = format!(
                "{} in {}.{}",
                remedy(part, &violation),
                place_to_edit(check.source, member),
                only_at_source(check.source)
            );
            let finding = findings.report(Rule::LabelInvalid, format!("{noun} \"{key}\" is invalid"), message);
            finding
                .at(member, &path)
                .values(Some(label.value), None)
                .next_apply(NextApply::Fails)
                .fix(fix)
                .time = check.source.applied;
            finding.mark = Some(Mark {
                text,
                range: start + violation.range.start..start + violation.range.end,
                reason: violation.reason,
            });
        });
    }
}

fn violation(label: &Label) -> Option<(Part, Violation)> {
    if label.is_annotation {
        return check_key(&label.key.to_ascii_lowercase())
            .err()
            .map(|violation| (Part::Key, violation));
    }
    let of_value = || {
        check_value(label.value.text())
            .err()
            .map(|violation| (Part::Value, violation))
    };
    check_key(label.key)
        .err()
        .map(|violation| (Part::Key, violation))
        .or_else(of_value)
}

fn remedy(part: Part, violation: &Violation) -> &'static str {
    match (part, violation.forbidden) {
        (Part::Key, _) => {
            "Rename it to a name of letters, digits, \"-\", \"_\" and \".\", after an optional lower-case domain and \"/\","
        }
        (Part::Value, Some('+')) => r#"Pass it through `replace "+" "_"`"#,
        (Part::Value, Some(_)) => "Keep to letters, digits, \"-\", \"_\" and \".\", or make it an annotation,",
        (Part::Value, None) => r#"Pass it through `trunc 63 | trimAll "-_."`"#,
    }
}
