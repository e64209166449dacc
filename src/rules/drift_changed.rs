//! Finds declared fields that have another value live, or are gone.
//!
//! That is an alarm whoever did it, unless the cluster itself explains it.

use super::shared::wording::{declarer, field, place_to_edit, subject};
use super::shared::{delegation, next_apply};
use super::{Check, Compared, Findings, fix};
use crate::diff::quantity::Quantity;
use crate::diff::{Difference, Kind, Owners};
use crate::model::{Actor, NextApply, ObjectKey, RevisionStatus, Rule, Value};
use crate::sources::{argocd, managers};

/// The rules that know why a field differs.
pub(super) const MORE_SPECIFIC: &[Rule] = &[
    Rule::LabelNotString,
    Rule::LabelsDropped,
    Rule::LabelInvalid,
    Rule::ImmutableChange,
];

pub(super) fn check(check: &Check, findings: &mut Findings) {
    for object in &check.declared {
        for difference in &object.differences {
            let is_change = matches!(difference.kind, Kind::Changed | Kind::Removed | Kind::Reordered);
            if is_change && !findings.is_accounted_for(MORE_SPECIFIC, &object.member.key, &difference.path) {
                judge(check, object, difference, findings);
            }
        }
    }
}

fn judge(check: &Check, object: &Compared, difference: &Difference, findings: &mut Findings) {
    let (source, key) = (check.source, &object.member.key);
    let owners = owners(object, difference);
    let is_by_hand = owners.any(|manager| source.is_hand_edit(manager));
    if next_apply::is_left_to_server(difference) && !is_by_hand || object.is_inherited_node_port(source, difference) {
        return;
    }

    let is_removed = difference.kind == Kind::Removed;
    let actor = owners.actor(|manager| !source.is_applier(manager));
    // A removal leaves no trace, and old servers credit a scaling to whoever owned the field before.
    let actor = actor.or_else(|| {
        owners.actor(|_| !is_removed && difference.kind != Kind::Reordered && !difference.path.is("spec.replicas"))
    });
    let (summary, message) = describe(check, key, difference, actor.as_ref(), is_by_hand);
    let outcome = next_apply::outcome(check, object.member, difference, &owners);
    let finding = findings
        .report(Rule::DriftChanged, summary, message)
        .about(object.member, difference)
        .by(actor.clone());
    finding.next_apply(outcome);

    if !is_by_hand && let Some(revision) = left_by_failed_revision(check, object, difference) {
        finding.note(
            "Cause",
            format!("Revision {revision} set it and then failed, and Helm did not set it back."),
        );
    } else if let Some(reason) = explanation(check, object, difference, &owners) {
        return finding.downgrade_to_info("Harmless", reason);
    }
    if has_grown(object, difference) {
        finding.next_apply(NextApply::Fails).fix(format!(
            "A claim cannot shrink, so declare the live size in {}.",
            place_to_edit(source, object.member)
        ));
        return;
    }
    finding
        .notes
        .extend(next_apply::surprise(check, object.member, difference, outcome).map(|text| ("Note", text.into())));
    if !is_by_hand && let Some(program) = owners.actor(|manager| source.is_controller(manager)) {
        finding.fix(fix::hand_over(check, object.member, difference, &program.manager));
    } else {
        finding.fix(fix::restore(check, object, difference, outcome));
    }
}

/// Returns the summary and the message.
fn describe(
    check: &Check,
    key: &ObjectKey,
    difference: &Difference,
    actor: Option<&Actor>,
    is_by_hand: bool,
) -> (String, String) {
    let (subject, field, declarer) = (
        subject(key, &difference.path),
        field(&difference.path),
        declarer(check.source),
    );
    if check.source.is_proposed() && !is_by_hand {
        let (brief, state) = if difference.kind == Kind::Removed {
            ("is not set", "is missing, though it is what")
        } else {
            ("differs", "differs from what")
        };
        return (
            format!("{subject} {brief} live"),
            format!("In the cluster, the {field} of {key} {state} the file declares."),
        );
    }
    let (verb, deed) = match difference.kind {
        Kind::Removed => (
            "removed",
            format!("removed the {field} from {key}, though {declarer} declares it"),
        ),
        Kind::Reordered => (
            "reordered",
            format!("put the {field} of {key} in another order than {declarer} declares"),
        ),
        _ => (
            "changed",
            format!("changed the {field} of {key} from what {declarer} declares"),
        ),
    };
    match actor {
        // A summary is a few words.
        Some(Actor { manager, .. }) if subject.len() < 16 => {
            (format!("{subject} {verb} by {manager}"), format!("{manager} {deed}."))
        }
        Some(Actor { manager, .. }) => (format!("{subject} {verb}"), format!("{manager} {deed}.")),
        None => (
            format!("{subject} {verb}"),
            format!("Someone {deed}. Kubernetes did not record who."),
        ),
    }
}

/// Who can have made the difference. Whoever owns a list whose items were reordered need not have touched it.
fn owners<'a>(object: &Compared<'a>, difference: &Difference) -> Owners<'a> {
    if difference.kind == Kind::Reordered && !difference.in_atomic_list {
        return Owners::default();
    }
    let gone = if difference.kind == Kind::Removed {
        difference.declared
    } else {
        None
    };
    object
        .ownership
        .owners_of(&difference.live_path, gone.unwrap_or(&Value::Null))
}

/// Returns a sentence that says why the difference is not drift.
fn explanation(check: &Check, object: &Compared, difference: &Difference, owners: &Owners) -> Option<String> {
    let source = check.source;
    if let Some(reason) = later_revision(check, object, difference) {
        return Some(reason);
    }
    if let Some(reason) = delegation::explain(check, object, difference, owners) {
        return Some(reason);
    }
    if difference.path.is_under("rules") && !object.live.body.get("aggregationRule").is_null() {
        return Some("The role is aggregated, so the control plane writes its rules.".into());
    }
    if owners.any(|manager| !source.is_applier(manager) && managers::is_interactive(&manager.name)) {
        return None;
    }
    let writer = owners
        .actor(|manager| !source.is_applier(manager))
        .map(|actor| actor.manager);
    if !source.is_deployed && (difference.kind != Kind::Changed || writer.is_none()) {
        return Some("No revision was ever applied completely.".into());
    }
    if difference.kind == Kind::Changed && difference.path.ends_with("caBundle") {
        return Some("A controller injects the CA bundle.".into());
    }
    match writer {
        Some(writer) => written_by_design(difference, &writer),
        None => changed_on_its_way_in(check, object, difference, owners).map(String::from),
    }
}

fn written_by_design(difference: &Difference, writer: &str) -> Option<String> {
    if ["pilot-discovery", "istiod"].contains(&writer) && difference.path.ends_with("failurePolicy") {
        return Some("Istio sets this once its webhook is ready.".into());
    }
    if is_declared_blank(difference) {
        return Some(format!("It is declared empty, for {writer} to fill in."));
    }
    None
}

/// Explains the difference in a value that nobody but the applier has written.
fn changed_on_its_way_in(
    check: &Check,
    object: &Compared,
    difference: &Difference,
    owners: &Owners,
) -> Option<&'static str> {
    let path = &difference.path;
    // A scaling often leaves no manager behind.
    if path.is("spec.replicas") {
        return None;
    }
    // Up to 1.18 `kubectl` was the name of every edit too.
    let is_appliers = owners.only(|manager| check.source.is_applier(manager) && manager.name != "kubectl");
    // What is gone below a map that the applier once wrote may have been removed by anyone.
    let may_be_removed_by_hand = difference.kind == Kind::Removed && owners.inherited && !difference.in_atomic_list;
    if is_appliers && !may_be_removed_by_hand && object.member.was_applied(path, difference.declared) {
        return Some("The server or an admission webhook rewrote it when it was applied.");
    }
    if object.live.managers.is_empty() {
        let is_explained = object.member.has_unknown_writers && is_declared_blank(difference);
        return is_explained.then_some("It is declared empty, and nothing says who filled it in.");
    }
    if difference.kind == Kind::Changed && difference.declared.is_some_and(Value::is_zero) && owners.managers.is_empty()
    {
        return Some("It is declared empty, and was filled in when it was applied.");
    }
    if path.last_field() == argocd::TRACKING_LABEL && owners.only(|manager| managers::is_argocd(&manager.name)) {
        return Some("Argo CD overwrites this label to track the object.");
    }
    None
}

fn is_declared_blank(difference: &Difference) -> bool {
    difference.kind == Kind::Changed && difference.declared.and_then(Value::as_str) == Some("")
}

/// Explains the difference by a later revision. After a failed or pending upgrade the cluster is a mixture of
/// revisions.
fn later_revision(check: &Check, object: &Compared, difference: &Difference) -> Option<String> {
    let mut attempts = check.source.attempts.iter().zip(&check.attempts).rev();
    let (attempt, _) = attempts.find(|(_, objects)| {
        let later = objects.iter().find(|later| later.member.key == object.member.key);
        // A field that the later revision drops shows there as an addition, if it is live at all.
        later.is_some_and(|later| {
            !later
                .differences
                .iter()
                .any(|other| other.overlaps(difference) && !is_mere_addition(other, difference))
        })
    })?;
    let state = if attempt.status == RevisionStatus::Failed {
        "failed after that"
    } else {
        "has not finished"
    };
    Some(format!("Revision {} set it, and {state}.", attempt.revision))
}

/// Whether `other` is only something undeclared further down, such as a default or an injected item.
fn is_mere_addition(other: &Difference, difference: &Difference) -> bool {
    other.kind == Kind::Added && other.live_path.0.len() > difference.live_path.0.len()
}

fn left_by_failed_revision(check: &Check, object: &Compared, difference: &Difference) -> Option<u32> {
    if !check.source.is_deployed || difference.kind != Kind::Changed {
        return None;
    }
    let release = check.source.release.as_ref()?;
    let failed = release.earlier_failures.iter().rev().find(|failed| {
        let key = &object.member.key;
        failed.objects().any(|it| {
            it.kind() == key.kind && it.key("").name == key.name && difference.path.find(&it.body) == difference.live
        })
    });
    failed.map(|failed| failed.revision)
}

fn has_grown(object: &Compared, difference: &Difference) -> bool {
    let [declared, live] = [difference.declared, difference.live].map(|size| size.and_then(Quantity::of));
    object.member.key.is("", "PersistentVolumeClaim")
        && difference.path.is("spec.resources.requests.storage")
        && live > declared
}
