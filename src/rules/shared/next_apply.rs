//! What the source's next apply will do to a field that differs, according to the model of an apply.

use crate::apply::{Reason, Refusal};
use crate::diff::edits::are_related;
use crate::diff::{self, Difference, Kind, Owners};
use crate::model::{NextApply, Path, Value};
use crate::rules::Check;
use crate::sources::applier::Applier;
use crate::sources::prediction;
use crate::sources::{Member, Source};

/// The effect of a fix with kubectl, where the next apply can conflict with it.
pub const KUBECTL_OWNS_IT: &str = "kubectl still owns the field, so helm upgrade may need --force-conflicts";

/// Whether the source's apply fails over a field that another tool owns. A controller forces its way.
pub fn can_conflict(source: &Source) -> bool {
    source.is_helm_server_side() && source.controller.is_none()
}

pub(in crate::rules) fn outcome(check: &Check, member: &Member, difference: &Difference, owners: &Owners) -> NextApply {
    let (Some(prediction), Some(live)) = (check.source.predict(check.cluster, member), member.live()) else {
        // Without the manifest, all that is certain is that Flux drops what kubectl added.
        let is_flux = matches!(*check.source.applier_of(member), Applier::Flux);
        return if is_flux && owners.only(prediction::is_taken_over_by_flux) {
            NextApply::Reverts
        } else {
            NextApply::Keeps
        };
    };
    let changes_at = |path: &Path| path.find(&prediction.stored) != path.find(&live.body);
    if refusal(check, member, difference).is_some() {
        NextApply::Fails
    } else if leaves_both_alternatives(check, member, difference) {
        NextApply::Keeps
    } else if changes_at(&difference.live_path) || difference.changed_keys().is_some() && changes_at(&difference.path) {
        NextApply::Reverts
    } else {
        NextApply::Keeps
    }
}

fn refusal<'m>(check: &Check, member: &'m Member, difference: &Difference) -> Option<&'m Refusal> {
    let is_about_it = |refusal: &&Refusal| match refusal.reason {
        Reason::ForeignOwner | Reason::NotInCurrentRevision => false,
        _ => are_related(&refusal.path, &difference.live_path),
    };
    check
        .source
        .predict(check.cluster, member)?
        .refusals
        .iter()
        .find(is_about_it)
}

/// Whether the manifest has a zero where the server chooses, and keeps its choice.
pub fn is_left_to_server(difference: &Difference) -> bool {
    difference.kind == Kind::Changed
        && difference.declared.is_some_and(Value::is_zero)
        && diff::is_chosen_by_server(&difference.path)
}

/// The consequence in words, where it is not the one that people expect.
pub(in crate::rules) fn surprise(
    check: &Check,
    member: &Member,
    difference: &Difference,
    outcome: NextApply,
) -> Option<&'static str> {
    if let Some(refusal) = refusal(check, member, difference) {
        return match refusal.reason {
            Reason::Conflict(_) => {
                Some("The release uses server-side apply, so the next upgrade fails with a conflict over this field.")
            }
            Reason::RepeatedKey(..) => {
                Some("The next apply adds the declared item beside this one, and the server refuses their common name.")
            }
            Reason::TwoAlternatives(..) => {
                Some("The next apply adds the declared setting beside the live one, and the server allows only one.")
            }
            _ => None,
        };
    }
    let is_helm = check.source.applier_of(member).helm().is_some();
    match (outcome, difference.kind) {
        _ if leaves_both_alternatives(check, member, difference) || leaves_both_ports(check, member, difference) => {
            Some(
                "The next apply adds the declared setting beside the live one. This server accepts that in a StatefulSet, \
            and then refuses its new pods.",
            )
        }
        (NextApply::Keeps, _) if is_left_to_server(difference) => {
            Some("It is declared empty, so the server keeps the value that it has.")
        }
        (NextApply::Keeps, Kind::Added) if is_helm => Some("helm upgrade and helm rollback will not remove it."),
        (NextApply::Keeps, _) if is_helm && !member.key.is_built_in() => {
            Some("Helm does not restore a custom resource's fields, unless the chart changes them too.")
        }
        _ => None,
    }
}

fn leaves_both_alternatives(check: &Check, member: &Member, difference: &Difference) -> bool {
    let stored = check
        .source
        .predict(check.cluster, member)
        .and_then(|it| difference.live_path.find(&it.stored));
    let has_two = |stored| diff::alternatives(&difference.path, difference.schema, stored).count() > 1;
    difference.is_swap() && member.key.is("apps", "StatefulSet") && stored.is_some_and(has_two)
}

/// Whether a StatefulSet is left with the declared port beside a renumbered one of the same name.
fn leaves_both_ports(check: &Check, member: &Member, difference: &Difference) -> bool {
    let (Some(prediction), Some((_, item))) = (
        check.source.predict(check.cluster, member),
        difference.live_path.0.split_last(),
    ) else {
        return false;
    };
    let stays = Path(item.to_vec()).find(&prediction.stored);
    member.key.is("apps", "StatefulSet")
        && difference.changed_keys().is_some()
        && difference.path.fields().any(|field| field == "ports")
        && stays.is_some_and(|port| !port.get("name").is_null())
}
