//! Finds workloads whose selector does not match their own pod template. The server refuses them.

use super::shared::labels;
use super::shared::wording::{only_at_source, place_to_edit};
use super::{Check, Findings};
use crate::model::{NextApply, Path, Rule, Selector, Str, Value, WORKLOADS};

pub(super) fn check(check: &Check, findings: &mut Findings) {
    for member in check
        .manifests()
        .filter(|member| WORKLOADS.iter().any(|(group, kind)| member.key.is(group, kind)))
    {
        let spec = member.body().get("spec");
        let (selector, labels) = (spec.get("selector"), spec.at("template.metadata.labels"));
        let parsed = if member.key.group.is_empty() {
            Selector::from_labels(selector)
        } else {
            Selector::from_spec(selector)
        };
        let is_text = |key: &&Str| {
            [labels, selector.get("matchLabels")]
                .iter()
                .all(|map| labels::reading(map.get(key)).is_none())
        };
        let Some(key) = parsed.unmet(labels).find(is_text) else {
            continue;
        };
        if !findings.account_for(Rule::SelectorMismatch, &member.key, &Path::default()) {
            continue;
        }
        let wanted = selector.get("matchLabels").get(key);
        let wanted = if wanted.is_null() {
            format!("on {key}")
        } else {
            format!("{key}={wanted}")
        };
        let found = match labels.get(key) {
            Value::Null => format!("have no label {key}"),
            value => format!("have {key}={value}"),
        };
        let message = format!("{} selects {wanted}, but its own pods {found}.", member.key);
        let place = place_to_edit(check.source, member);
        findings
            .report(
                Rule::SelectorMismatch,
                format!("selector and pods disagree on {key}"),
                message,
            )
            .at(member, &Path::of("spec.template.metadata.labels").field(key))
            .next_apply(NextApply::Fails)
            .fix(format!(
                "Give the pods the selector's {key} in {place}; where a label is set twice, the last wins.{}",
                only_at_source(check.source)
            ))
            .time = check.source.applied;
    }
}
