//! Finds, in a plan, the data that the apply deletes, and the claims that it leaves with nothing to mount them.

use std::ops::Range;

use super::{Check, Findings};
use crate::model::{Fix, Object, Rule, Value, some_of};
use crate::sources::Member;
use crate::sources::proposal::Proposal;

pub(super) fn check(check: &Check, proposal: &Proposal, findings: &mut Findings) {
    for member in proposal.deleted() {
        let (key, Some(live)) = (&member.key, member.live()) else {
            continue;
        };
        let loss = if key.holds_data() {
            format!("The apply deletes {key}, and with it {}.", contents(live))
        } else if let Some(claims) = claims(live, 0..replicas(&live.body).max(1)) {
            match retention(&live.body, "whenDeleted") {
                "Delete" => {
                    format!("The apply deletes {key}, and its retention policy then deletes the claims {claims}.")
                }
                _ => format!("The apply deletes {key}. Its claims {claims} stay, and no workload mounts their data."),
            }
        } else {
            continue;
        };
        findings
            .report(Rule::DataDeleted, format!("{key} is deleted"), loss)
            .on(member)
            .fix(keep(check, member));
    }
    for member in &check.source.members {
        if let Some(claims) = claims_lost_by_scaling(check, member) {
            let key = &member.key;
            let message =
                format!("The apply scales {key} down, and its retention policy then deletes the claims {claims}.");
            let finding = findings.report(Rule::DataDeleted, format!("{key} loses claims"), message);
            finding
                .on(member)
                .fix("Keep the replicas, or set persistentVolumeClaimRetentionPolicy.whenScaled to Retain.");
        }
    }
}

/// Names the claims that a StatefulSet's retention policy deletes once the member has been applied.
pub(super) fn claims_lost_by_scaling(check: &Check, member: &Member) -> Option<String> {
    let live = member.live().filter(|live| live.key.is("apps", "StatefulSet"))?;
    let stored = &check.source.predict(check.cluster, member)?.stored;
    if retention(stored, "whenScaled") != "Delete" {
        return None;
    }
    claims(live, replicas(stored)..replicas(&live.body))
}

pub(super) fn loses_data_when_deleted(member: &Member) -> bool {
    member.key.holds_data()
        || member
            .live()
            .is_some_and(|live| retention(&live.body, "whenDeleted") == "Delete")
}

fn contents(live: &Object) -> String {
    match &*live.key.original().kind {
        "Namespace" => "everything in it".into(),
        "CustomResourceDefinition" => format!("every {} in the cluster", live.body.at("spec.names.kind")),
        "PersistentVolume" => "the cluster's way to its data".into(),
        _ => "its data, unless its volume is set to be retained".into(),
    }
}

/// The names of the claims that a StatefulSet makes for these pods.
fn claims(set: &Object, ordinals: Range<i64>) -> Option<String> {
    let templates = set.body.at("spec.volumeClaimTemplates").items();
    if !set.key.is("apps", "StatefulSet") || templates.is_empty() || ordinals.is_empty() {
        return None;
    }
    let start = set.body.at("spec.ordinals.start").as_int().unwrap_or_default();
    let name =
        |template: &Value, ordinal| format!("{}-{}-{}", template.at("metadata.name"), set.key.name, start + ordinal);
    Some(some_of(
        ordinals.flat_map(|ordinal| templates.iter().map(move |template| name(template, ordinal))),
        3,
    ))
}

fn replicas(set: &Value) -> i64 {
    set.at("spec.replicas").as_int().unwrap_or(1)
}

fn retention<'v>(set: &'v Value, occasion: &str) -> &'v str {
    set.at("spec.persistentVolumeClaimRetentionPolicy").get(occasion).text()
}

fn keep(check: &Check, member: &Member) -> Fix {
    let advice = Fix::prose("If the data is still needed, keep declaring the object, or copy the data first.");
    let Some((key, value)) = check.source.profile().keep.first() else {
        return advice;
    };
    let command = check.kubectl(
        &["annotate"],
        &member.key,
        &member.api_version,
        &[&format!("{key}={value}")],
    );
    advice
        .then_command(command)
        .effect("has the apply leave the object in place")
}
