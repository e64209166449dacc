//! What the source's next apply will do to a field that differs.

use crate::diff::{Difference, Kind, Owners};
use crate::model::{NextApply, ObjectKey, SourceKind};
use crate::sources::{Source, Tool};

pub fn outcome(source: &Source, object: &ObjectKey, difference: &Difference, owners: &Owners) -> NextApply {
    let is_added = difference.kind == Kind::Added;
    // A list without keys is sent whole, so an addition to a declared one is overwritten with it.
    let is_sent = !is_added || difference.in_atomic_list;

    match source.id.kind {
        // It takes over kubectl's fields, and then drops those that it does not declare.
        SourceKind::Flux if owners.only(|manager| manager.name.starts_with("kubectl")) => NextApply::Reverts,
        SourceKind::Helm if source.is_helm_server_side() => {
            let is_in_atomic_map = is_added && owners.inherited && is_under_declared(source, object, difference);
            let is_contested = owners.any(|manager| !source.is_applier(manager))
                && difference.kind != Kind::Reordered
                && (difference.kind != Kind::Removed || owners.inherited)
                || difference.in_atomic_list && owners.any(|manager| !source.is_applier(manager));
            match (is_sent || is_in_atomic_map, is_contested && source.tool() != Some(Tool::Flux)) {
                (false, _) => NextApply::Keeps,
                (true, true) => NextApply::Fails,
                (true, false) => NextApply::Reverts,
            }
        }
        // Helm patches a custom resource with what changed between two revisions, without looking at the live one.
        SourceKind::Helm if !object.is_built_in() => NextApply::Keeps,
        _ if is_sent => NextApply::Reverts,
        _ => NextApply::Keeps,
    }
}

fn is_under_declared(source: &Source, object: &ObjectKey, difference: &Difference) -> bool {
    let mut parent = difference.path.clone();
    parent.0.pop();
    source.members.iter().any(|member| member.key == *object && parent.find(member.body()).is_some())
}

/// The consequence in words, where it is not the one that people expect.
pub fn surprise(source: &Source, difference: &Difference, outcome: NextApply) -> Option<&'static str> {
    match (source.id.kind, outcome, difference.kind) {
        (SourceKind::Helm, NextApply::Keeps, Kind::Added) => Some("helm upgrade and helm rollback will not remove it."),
        (SourceKind::Helm, NextApply::Keeps, _) => {
            Some("Helm does not restore a custom resource's fields, unless the chart changes them too.")
        }
        (SourceKind::Helm, NextApply::Fails, _) => {
            Some("The release uses server-side apply, so the next upgrade fails with a conflict over this field.")
        }
        _ => None,
    }
}
