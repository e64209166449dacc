//! Finds a desired state that changes a field which cannot change, so that the apply fails.

use super::fix::recreate;
use super::shared::refusals;
use super::shared::wording::{self, capitalised, declarer};
use super::{Check, Compared, Findings};
use crate::apply::{Prediction, Reason, Refusal, immutable};
use crate::diff::edits::are_related;
use crate::diff::{self, Difference, Kind};
use crate::model::{NextApply, Path, Rule, all_of};

pub(super) fn check(check: &Check, findings: &mut Findings) {
    for object in check.wanted() {
        let mut changes = Vec::new();
        for difference in &object.differences {
            let Some(field) = immutable_field(object, &difference.path) else {
                continue;
            };
            if will_be_sent(check, object, &field, difference)
                && findings.account_for(Rule::ImmutableChange, &object.member.key, &field)
            {
                changes.push((field, difference));
            }
        }
        report(check, object, &changes, findings);
    }
    report_from_error(check, findings);
}

/// Reports an immutable field that a tool's error names. Argo CD and Flux keep what they want in Git, so only their
/// error names the field.
fn report_from_error(check: &Check, findings: &mut Findings) {
    let source = check.source;
    let Some(failure) = source.failure.as_ref().filter(|failure| failure.revision.is_none()) else {
        return;
    };
    let refusals = failure.said.iter().flat_map(|(_, error)| refusals::in_error(error));
    let mut reported = Vec::new();
    for refusal in refusals.filter(refusals::Refusal::is_of_a_change) {
        let Some(object) = check
            .declared
            .iter()
            .find(|object| refusal.is_about(&object.member.key))
        else {
            continue;
        };
        let (key, field) = (
            &object.member.key,
            Path::of(refusal.field.split('[').next().unwrap_or_default()),
        );
        if !findings.account_for(Rule::ImmutableChange, key, &field) || reported.contains(&key) {
            continue;
        }
        reported.push(key);
        // The server does not say which part of a StatefulSet's spec it means.
        let name = if field.is("spec") {
            "fixed part of the spec"
        } else {
            field.last_field()
        };
        let message = format!("The source changes the {name} of {key}, and that cannot change once the object exists.");
        let finding = findings.report(
            Rule::ImmutableChange,
            format!("immutable {} changed", field.last_field()),
            message,
        );
        let live = if field.is("spec") {
            None
        } else {
            field.find(&object.live.body)
        };
        finding
            .at(object.member, &field)
            .values(None, live)
            .next_apply(NextApply::Fails);
        finding.fix(recreate(check, object, name, false)).time = failure.time;
    }
}

/// Reports one finding for all of the object's fields, since it can have only one fix.
fn report(check: &Check, object: &Compared, changes: &[(Path, &Difference)], findings: &mut Findings) {
    let Some((field, difference)) = changes.first() else {
        return;
    };
    let names = all_of(changes.iter().map(|(field, _)| field.last_field()));
    let (source, member) = (check.source, object.member);
    let (key, name) = (&member.key, field.last_field());
    let who = source
        .attempts
        .last()
        .map_or_else(|| declarer(source), |attempt| format!("revision {}", attempt.revision));
    let part = if difference.path == *field || changes.len() > 1 {
        String::new()
    } else {
        format!(" ({})", wording::field(&difference.path))
    };
    let message = format!(
        "{} changes the {names} of {key}{part}, and that cannot change once the object exists.",
        capitalised(&who)
    );
    let finding = findings.report(Rule::ImmutableChange, format!("immutable {name} changed"), message);
    if name == "selector" {
        finding
            .at(member, field)
            .values(field.find(member.body()), field.find(&object.live.body));
    } else {
        finding.about(member, difference);
    }
    finding
        .next_apply(NextApply::Fails)
        .fix(recreate(check, object, &names, true))
        .time = source.applied;
    if difference.kind == Kind::Added && source.is_proposed() && member.was_applied(&difference.path, None) {
        let label = difference.path.last_field();
        finding.note("Note", format!("Last-applied never recorded {label} in the selector, so kubectl apply keeps it there while taking it off the pods, and then says that the selector does not match the template."));
    }
}

/// Whether something added at the path cannot be removed.
pub(super) fn is_for_good(object: &Compared, path: &Path) -> bool {
    object.member.key.is("", "Pod") && path.is_under("spec") || immutable_field(object, path).is_some()
}

/// The immutable field that the path lies in.
fn immutable_field(object: &Compared, path: &Path) -> Option<Path> {
    immutable::field_of(&object.member.key, object.member.schema, &object.live.body, path)
}

/// Whether the next apply asks the server to change the field, rather than the server having made the difference.
fn will_be_sent(check: &Check, object: &Compared, field: &Path, difference: &Difference) -> bool {
    let (source, member) = (check.source, object.member);
    let prediction = source.predict(check.cluster, member);
    let is_refused = |it: &Prediction| {
        it.refusals
            .iter()
            .any(|refusal| refusal.reason == Reason::Immutable(field.clone()))
    };
    let is_changed = |it: &Prediction| {
        it.changes
            .iter()
            .any(|change| are_related(&change.path, &difference.live_path))
    };
    let is_by_hand = || {
        object
            .ownership
            .owners(&difference.live_path)
            .any(|manager| source.is_hand_edit(manager))
    };
    // What an admission webhook has rewritten once it will rewrite again.
    let is_rewritten = member.was_applied(&difference.path, difference.declared) && !is_by_hand();
    let is_tried =
        source.is_proposed() && difference.kind == Kind::Added || diff::is_chosen_by_server(&difference.path);
    // A label that stays in the selector while it leaves the pods is the same fault, which the server words otherwise.
    let is_stranded = |it: &Prediction| {
        let is_of_it = |refusal: &&Refusal| refusal.path.last_field() == difference.path.last_field();
        difference.kind == Kind::Added
            && it
                .refusals
                .iter()
                .filter(is_of_it)
                .any(|it| it.reason == Reason::SelectorMismatch)
    };
    prediction.is_some_and(|it| is_refused(it) && is_changed(it) || is_stranded(it)) && (is_tried || !is_rewritten)
}
