//! Finds declared fields that the server's schema lacks, so that it drops them: a typo, or wrong indentation.

use std::ptr;

use foldhash::HashMap;

use super::shared::wording::{only_at_source, place_to_edit};
use super::{Check, Findings};
use crate::diff::{self, Difference, Kind};
use crate::model::{NextApply, Rule, Schema, Value};

pub(super) fn check(check: &Check, findings: &mut Findings) {
    let compared = check.attempts.iter().flatten().chain(&check.declared);
    let by_member: HashMap<_, _> = compared.map(|object| (ptr::from_ref(object.member), object)).collect();
    for member in check.manifests() {
        let Some(declared) = &member.declared else { continue };
        let compared = by_member.get(&ptr::from_ref(member));
        let unborn = if compared.is_none() {
            diff::compare(&member.key, member.schema, &declared.body, &Value::Null)
        } else {
            Vec::new()
        };
        for unknown in compared
            .map_or(&unborn, |it| &it.differences)
            .iter()
            .filter(|it| it.kind == Kind::Unknown)
        {
            if !findings.account_for(Rule::FieldIgnored, &member.key, &unknown.path) {
                continue;
            }
            let (field, place) = (unknown.path.last_field(), place_to_edit(check.source, member));
            let message = format!(
                "{} declares {field}, which this server's {} does not have there, so it has no effect.",
                member.key, member.key.kind
            );
            let fix = match (similar_field(unknown), parent_field(unknown)) {
                (Some(meant), _) => format!("Spell it {meant} in {place}."),
                (None, Some(parent)) => format!("Indent it under {parent} in {place}."),
                (None, None) => {
                    format!("Move or remove it in {place}: it is misplaced, or this server is too old for it.")
                }
            };

            findings
                .report(Rule::FieldIgnored, format!("field {field} is ignored"), message)
                .about(member, unknown)
                .next_apply(if check.source.is_helm_server_side() {
                    NextApply::Fails
                } else {
                    NextApply::Keeps
                })
                .fix(fix + &only_at_source(check.source))
                .time = check.source.applied;
        }
    }
}

fn similar_field<'a>(unknown: &Difference<'a>) -> Option<&'a str> {
    let field = unknown.path.last_field().to_lowercase();
    let likeness = |known: &str| similar::TextDiff::from_chars(&field, known.to_lowercase()).ratio();
    let known = unknown
        .schema
        .field_names()
        .map(|known| (likeness(known), known.as_str()));
    known
        .filter(|(likeness, _)| *likeness >= 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, known)| known)
}

/// The one neighbour that does have such a field.
fn parent_field<'a>(unknown: &Difference<'a>) -> Option<&'a str> {
    let has_it = |schema: Schema| {
        schema
            .field_names()
            .chain(schema.items().field_names())
            .any(|name| name == unknown.path.last_field())
    };
    let parents = unknown.schema.field_names().filter(|name| {
        *name != "ephemeralContainers" && *name != "initContainers" && has_it(unknown.schema.field(name))
    });
    let [only] = parents.collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(only)
}
