//! Finds declared fields that another manager has taken, so that the next server-side apply is refused.
//!
//! An autoscaler's replicas are no drift. But Helm 4 applies without force, and fails on them until they leave the chart.

use super::fix::Rollback;
use super::shared::wording::{field, place_to_edit, subject};
use super::{Check, Findings};
use crate::diff::edits::are_related;
use crate::model::{Actor, Fix, NextApply, Path, Rule};
use crate::sources::{Member, managers};

pub(super) fn report(check: &Check, member: &Member, path: &Path, owner: &Actor, findings: &mut Findings) {
    let (key, manager) = (&member.key, &owner.manager);
    let place = place_to_edit(check.source, member);
    let (declared, live) = (
        path.find(member.body()),
        member.live().and_then(|live| path.find(&live.body)),
    );
    let is_only_respelled = !member
        .differences()
        .iter()
        .any(|difference| are_related(&difference.live_path, path));
    let how = if is_only_respelled {
        "spells its value otherwise"
    } else {
        "has given it another value"
    };
    let message = format!(
        "{manager} owns the {} of {key} and {how}, so the next server-side apply fails with a conflict.",
        field(path)
    );
    let rollback = if is_only_respelled {
        check.rollback()
    } else {
        Rollback::Useless
    };
    let fix = match rollback {
        Rollback::Safe(fix) => fix.effect("gives the field back to Helm"),
        _ if managers::is_persons_tool(manager) => Fix::prose(format!(
            "To keep the live value, declare it in {place}. To overwrite it, apply with --force-conflicts."
        )),
        _ => Fix::prose(format!(
            "Stop declaring the field in {place}, so that {manager} alone manages it. Applying with --force-conflicts \
            would overwrite its value."
        )),
    };
    findings
        .report(
            Rule::ApplyConflict,
            format!("{} is owned by {manager}", subject(key, path)),
            message,
        )
        .at(member, path)
        .values(declared, live)
        .by(Some(owner.clone()))
        .next_apply(NextApply::Fails)
        .fix(fix);
}
