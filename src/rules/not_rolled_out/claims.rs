//! A StatefulSet makes each claim once, so a claim keeps its size when the template grows.

use crate::diff::quantity::Quantity;
use crate::model::{Fix, Object, Path, Rule, Step, Value, some_of};
use crate::rules::{Check, Compared, Findings};

const SIZE: &str = "spec.resources.requests.storage";

pub(super) fn check(check: &Check, workload: &Compared, findings: &mut Findings) {
    let live = workload.live;
    for (index, template) in live.body.at("spec.volumeClaimTemplates").items().iter().enumerate() {
        let wanted = template.at(SIZE);
        let claims = check
            .cluster
            .list("", "PersistentVolumeClaim", &live.key.namespace)
            .present()
            .unwrap_or_default();
        let is_small = |claim: &&Object| {
            let sizes = [claim.body.at(SIZE), claim.body.at("status.capacity.storage")];
            sizes.into_iter().all(|size| Quantity::of(size) < Quantity::of(wanted))
        };
        let small: Vec<_> = claims
            .into_iter()
            .filter(|claim| is_used(live, template, claim))
            .filter(is_small)
            .collect();
        let Some(first) = small.first() else { continue };

        let (size, names) = (
            first.body.at(SIZE),
            some_of(small.iter().map(|claim| claim.key.name.to_string()), 3),
        );
        let message = format!(
            "The claim template of {} asks for {wanted}, but the size of {names} is {size}.",
            live.key
        );
        let new_size = format!(r#"{{"spec":{{"resources":{{"requests":{{"storage":"{wanted}"}}}}}}}}"#);
        let grow = |fix: Fix, claim: &&Object| {
            fix.then_command(check.kubectl(&["patch"], &claim.key, &claim.api_version, &["--patch", &new_size]))
        };
        let fix = small.iter().fold(Fix::default(), grow);
        let path = Path::of("spec.volumeClaimTemplates")
            .then(Step::item(index, template))
            .join(SIZE);
        findings
            .report(Rule::NotRolledOut, format!("claims are {size}, not {wanted}"), message)
            .at(workload.member, &path)
            .values(Some(wanted), Some(size))
            .fix(fix.effect("grows the volume, if its storage class allows that; it cannot shrink again"));
    }
}

/// Whether one of the pods that the set runs now uses the claim. Those of a larger set stay behind.
fn is_used(set: &Object, template: &Value, claim: &Object) -> bool {
    let prefix = format!("{}-{}-", template.at("metadata.name").text(), set.key.name);
    let first = set.body.at("spec.ordinals.start").as_int().unwrap_or_default();
    let ordinals = first..first.saturating_add(set.body.at("spec.replicas").as_int().unwrap_or(1));
    claim
        .key
        .name
        .strip_prefix(&prefix)
        .and_then(|it| it.parse().ok())
        .is_some_and(|it| ordinals.contains(&it))
}
