//! What the source's next apply will do to a field that differs.

use crate::diff::{self, Difference, Kind, Owners, Ownership};
use crate::model::{NextApply, Path, SourceKind, Value};
use crate::rules::Check;
use crate::sources::{Member, Source, Tool};

/// Whether the source's apply fails over a field that another tool owns. Flux forces its way.
pub fn can_conflict(source: &Source) -> bool {
    source.is_helm_server_side() && source.tool() != Some(Tool::Flux)
}

pub(in crate::rules) fn outcome(check: &Check, member: &Member, difference: &Difference, owners: &Owners) -> NextApply {
    let source = check.source;
    let is_added = difference.kind == Kind::Added;
    // A list without keys is sent whole, so an addition to a declared one is overwritten with it.
    let is_sent = !is_added || difference.in_atomic_list;
    let is_nulled = is_declared_null(member, difference);
    let is_server_side = source.is_helm_server_side();
    let is_clash = clashes(source, member, difference);

    match source.id.kind {
        // It takes over kubectl's fields, and then drops those that it does not declare.
        SourceKind::Flux if owners.only(|manager| manager.name.starts_with("kubectl")) => NextApply::Reverts,
        _ if is_clash && !is_unvalidated(check, member, difference) => NextApply::Fails,
        _ if member.key.is_built_in() && is_sent_again(difference, is_server_side) => NextApply::Reverts,
        _ if is_clash => NextApply::Keeps,
        SourceKind::Helm
            if is_server_side && (difference.changed_keys().is_some() || is_string_data(member, difference)) =>
        {
            NextApply::Reverts
        }
        SourceKind::Helm if is_server_side => {
            let whole = Path(difference.path.0.iter().take(owners.depth).cloned().collect());
            // An atomic map is replaced whole. A null replaces only what is atomic, and is merged with the rest.
            let is_replaced =
                (owners.inherited || is_nulled && !owners.is_granular) && whole.find(member.body()).is_some();
            let is_contested = owners.any(|manager| !source.is_applier(manager)) && difference.kind != Kind::Reordered
                || difference.in_atomic_list && owners.any(|manager| !source.is_applier(manager));
            match (is_sent || is_replaced, is_contested && can_conflict(source)) {
                (false, _) => NextApply::Keeps,
                (true, true) => NextApply::Fails,
                (true, false) => NextApply::Reverts,
            }
        }
        // Helm patches a custom resource with what changed between two revisions, without looking at the live one.
        SourceKind::Helm if !member.key.is_built_in() => NextApply::Keeps,
        _ if is_left_to_server(difference) && !check.cluster.has_strict_services() => NextApply::Keeps,
        // A declared null is sent too, and clears what is there.
        _ if is_sent || is_nulled => NextApply::Reverts,
        _ if !is_server_side && member.key.is_built_in() && is_not_retained(member, difference) => NextApply::Reverts,
        _ => NextApply::Keeps,
    }
}

/// Whether the declared setting will be added beside the live one, where the two together are invalid.
fn clashes(source: &Source, member: &Member, difference: &Difference) -> bool {
    let is_server_side = source.is_helm_server_side();
    if member.key.is_built_in() && is_sent_again(difference, is_server_side) {
        return is_named_port(member, difference);
    }
    // A patch to a volume is told to drop the other alternative.
    is_merged_swap(difference) && (is_server_side || !difference.path.ends_with("volumes"))
}

/// Before 1.34 the server takes any pod template in a StatefulSet.
fn is_unvalidated(check: &Check, member: &Member, difference: &Difference) -> bool {
    member.key.is("apps", "StatefulSet") && difference.path.is_under("spec.template") && check.cluster.is_older_than(34)
}

/// Whether the declared item will be added beside the one whose key was edited. A patch knows only the first key.
fn is_sent_again(difference: &Difference, is_server_side: bool) -> bool {
    difference.changed_keys().is_some_and(|[declared, live]| is_server_side || declared.first() != live.first())
}

/// Whether the manifest has a zero where the server chooses, and keeps its choice.
pub fn is_left_to_server(difference: &Difference) -> bool {
    difference.kind == Kind::Changed
        && difference.declared.is_some_and(Value::is_zero)
        && diff::is_chosen_by_server(&difference.path)
}

fn is_merged_swap(difference: &Difference) -> bool {
    difference.is_swap() && !difference.in_atomic_list
}

fn is_named_port(member: &Member, difference: &Difference) -> bool {
    let mut port = difference.path.clone();
    port.0.pop();
    port.ends_with("ports")
        && (member.key.is("", "Service") || port.find(member.body()).is_some_and(|port| !port.get("name").is_zero()))
}

/// An apply owns a Secret's `stringData`, which is never stored, so nobody can be in conflict with it. A key that
/// the manifest has in `data` too is contested there.
fn is_string_data(member: &Member, difference: &Difference) -> bool {
    let written = Path::of("stringData").field(difference.path.last_field());
    let is_owned = |secret| {
        let owners = Ownership::of(secret).owners(&written);
        !owners.inherited && owners.any(|manager| manager.operation == "Apply")
    };
    let is_doubled = member.declared.iter().any(|it| it.doubled_keys.iter().any(|key| key == written.last_field()));
    member.key.is_secret() && difference.path.is_under("data") && !is_doubled && member.live().is_some_and(is_owned)
}

/// A patch to a Deployment's strategy, or to a volume, lists the declared keys and drops all others.
fn is_not_retained(member: &Member, difference: &Difference) -> bool {
    let steps = &difference.path.0;
    (1..steps.len()).any(|depth| {
        let map = Path(steps[..depth].to_vec());
        let is_volume = map.ends_with("spec.volumes") && steps[depth - 1].field().is_none();
        (is_volume || map.is("spec.strategy"))
            && map.find(member.body()).is_some_and(|declared| {
                declared.entries().any(|(_, value)| !value.is_null()) && steps[depth].find(declared).is_none()
            })
    })
}

/// Not in the object's own metadata, where appliers put their marks in place of a null.
fn is_declared_null(member: &Member, difference: &Difference) -> bool {
    let mut declared = member.body();
    !difference.path.is_under("metadata")
        && difference
            .path
            .0
            .iter()
            .map_while(|step| step.find(declared).inspect(|found| declared = found))
            .any(Value::is_null)
}

/// The consequence in words, where it is not the one that people expect.
pub(in crate::rules) fn surprise(
    check: &Check,
    member: &Member,
    difference: &Difference,
    outcome: NextApply,
) -> Option<&'static str> {
    match (check.source.id.kind, outcome, difference.kind) {
        _ if is_unvalidated(check, member, difference) && clashes(check.source, member, difference) => Some(
            "The next apply adds the declared setting beside the live one. This server accepts that in a StatefulSet, and then refuses its new pods.",
        ),
        (_, NextApply::Fails, _) if difference.changed_keys().is_some() => {
            Some("The next apply adds the declared port beside this one, and the server refuses their common name.")
        }
        (_, NextApply::Fails, _) if is_merged_swap(difference) => {
            Some("The next apply adds the declared setting beside the live one, and the server allows only one.")
        }
        (_, NextApply::Keeps, _) if is_left_to_server(difference) => {
            Some("It is declared empty, so the server keeps the value that it has.")
        }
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
