//! The one fix for an object whose immutable fields change, with what becomes of its pods and its data.

use crate::apply::Reason;
use crate::diff::quantity::Quantity;
use crate::model::{Fix, Object, Selector, Value, some_of};
use crate::rules::shared::wording::{only_at_source, place_to_edit};
use crate::rules::{Check, Compared};

const SIZE: &str = "spec.resources.requests.storage";

/// Returns the fix that recreates the object. `fields` names its immutable fields in words. `is_known` is false where
/// only a tool's error says that they change.
pub fn recreate(check: &Check, object: &Compared, fields: &str, is_known: bool) -> Fix {
    let (source, member) = (check.source, object.member);
    let place = place_to_edit(source, member);
    let keep = Fix::prose(format!(
        "Keep the {fields} as in the live object, in {place}.{}",
        only_at_source(source)
    ));
    let kind = &member.key.kind;
    if !member.key.is_disposable() {
        return keep.then_prose(format!("Changing it takes a new {kind} and a copy of the data."));
    }
    if is_known && is_invalid_by_itself(check, object) {
        return keep.then_prose(format!(
            "Do not delete the {kind}: the server would refuse the new one too."
        ));
    }
    let way = match &**kind {
        "StatefulSet" if !is_known => Err(
            "Recreating the StatefulSet keeps its claims as they are, and a claim template with a new name gets new, \
            empty ones. So compare the claim templates first."
                .to_owned(),
        ),
        "StatefulSet" => stateful_set(check, object),
        _ => Ok(other(object, is_known)),
    };
    let way = match way {
        Ok(way) => way,
        Err(harm) => return keep.then_prose(harm),
    };
    let flags: &[&str] = if way.keeps_pods { &["--cascade=orphan"] } else { &[] };
    // Nothing proves that a controller's apply, which would bring the object back, will succeed.
    if source.controller.is_some() {
        let how = if way.keeps_pods { " with --cascade=orphan" } else { "" };
        let first = way
            .first
            .into_iter()
            .map(|(_, effect)| format!("Before that, raise the claim's request, which {effect}."));
        let advice = format!(
            "Or delete the {kind}{how} before the next apply: {}.",
            way.effects.join("; ")
        );
        return first.fold(keep.then_prose(advice), Fix::then_prose);
    }
    let mut fix = keep.then_prose(format!("Or recreate the {kind}:"));
    for (command, effect) in way.first {
        fix = fix.then_command(command).effect(effect);
    }
    fix = fix.then_command(check.kubectl(&["delete"], &member.key, &member.api_version, flags));
    way.effects
        .into_iter()
        .fold(fix, Fix::effect)
        .then_prose(check.apply_again())
}

fn is_invalid_by_itself(check: &Check, object: &Compared) -> bool {
    let (member, body) = (object.member, object.member.body());
    let selector = Selector::from_spec(body.at("spec.selector"));
    let mut refusals = check
        .source
        .predict(check.cluster, member)
        .into_iter()
        .flat_map(|it| &it.refusals);
    member.key.group == "apps" && !selector.matches(body.at("spec.template.metadata.labels"))
        || refusals.any(|it| {
            matches!(
                it.reason,
                Reason::WrongType(_) | Reason::InvalidLabel | Reason::UnknownField
            )
        })
}

#[derive(Default)]
struct Way {
    /// The commands that come before the deletion, each with its effect.
    first: Vec<(String, String)>,
    keeps_pods: bool,
    effects: Vec<String>,
}

/// Whether the new workload would take over the running pods, as it does if its selector matches them.
fn adopts_its_pods(object: &Compared) -> bool {
    let selector = Selector::from_spec(object.member.body().at("spec.selector"));
    !selector.is_empty() && selector.matches(object.live.body.at("spec.template.metadata.labels"))
}

fn other(object: &Compared, is_known: bool) -> Way {
    let (key, live) = (&object.member.key, &object.live.body);
    let keeps_pods = is_known && key.group == "apps" && adopts_its_pods(object);
    let effect = match &*key.kind {
        _ if keeps_pods => "its pods keep running, and the new one takes them over",
        "Job" => "deletes its pods and their logs, and the next apply runs the Job again",
        "Service" if live.at("spec.type").text() == "LoadBalancer" => {
            "its pods keep running but get no traffic until the next apply, and the load balancer's address may be lost"
        }
        "Service" => "its pods keep running but get no traffic until the next apply, and its address changes",
        "RoleBinding" | "ClusterRoleBinding" => "its subjects lose those rights until the next apply",
        "ConfigMap" => "running pods keep what they have read, and new ones cannot start until the next apply",
        "StorageClass" => "existing volumes and their data stay as they are, and new claims wait until the next apply",
        _ if key.pod_template(live).is_some() => {
            "stops its pods until the next apply; claims stay, and what the pods keep in no claim is lost"
        }
        _ => "it is gone until the next apply",
    };
    Way {
        keeps_pods,
        effects: vec![effect.into()],
        ..Way::default()
    }
}

/// Returns the way to recreate a StatefulSet. The error says how that would lose the data.
fn stateful_set(check: &Check, object: &Compared) -> Result<Way, String> {
    let (wanted, live) = (object.member.body().get("spec"), object.live.body.get("spec"));
    let (new, old) = (
        wanted.get("volumeClaimTemplates").items(),
        live.get("volumeClaimTemplates").items(),
    );
    let set = &object.member.key.name;
    let claims_only_in = |these: &[Value], others: &[Value]| {
        let only = these.iter().filter(|template| named_alike(others, template).is_none());
        some_of(only.map(|template| format!("{}-{set}-N", name(template))), 3)
    };
    let (added, dropped) = (claims_only_in(new, old), claims_only_in(old, new));
    if !dropped.is_empty() {
        let start = if added.is_empty() {
            "without them".into()
        } else {
            format!("on new, empty claims {added}")
        };
        return Err(format!(
            "Do not just recreate the StatefulSet: its data is in the claims {dropped}, and its pods would start \
            {start}. To make the change, stop the pods and move the data first, or restore it from a backup."
        ));
    }
    let mut way = Way {
        // The controller would try for ever to add the new claim to a running pod, which the server refuses.
        keeps_pods: adopts_its_pods(object) && added.is_empty(),
        ..Way::default()
    };
    if way.keeps_pods {
        way.effects
            .push("its pods keep running on their claims, and the new StatefulSet takes them over".into());
    } else if live.at("persistentVolumeClaimRetentionPolicy.whenDeleted").text() == "Delete" {
        return Err(
            "Deleting the StatefulSet would delete its claims and their data too. To make the change, first set \
            persistentVolumeClaimRetentionPolicy.whenDeleted to Retain."
                .into(),
        );
    } else {
        way.effects.push(
            "stops its pods until the next apply; the claims stay, and what the pods keep in no claim is lost".into(),
        );
    }
    if way.keeps_pods && wanted.get("serviceName").text() != live.get("serviceName").text() {
        way.effects
            .push("each pod keeps its old DNS name until it restarts, so peers may not find each other".into());
    }
    if !added.is_empty() {
        way.effects.push(format!("each pod gets a new, empty claim {added}"));
    }
    for (template, before) in new
        .iter()
        .filter_map(|template| Some((template, named_alike(old, template)?)))
    {
        let size = template.at(SIZE);
        if Quantity::of(size) > Quantity::of(before.at(SIZE)) {
            grow_claims(check, object, template, &mut way)?;
        }
        let differs = |field: &&str| {
            let wanted = template.get("spec").get(field);
            !wanted.is_null() && wanted != before.get("spec").get(field)
        };
        let mut stays: Vec<_> = ["storageClassName", "accessModes", "volumeMode"]
            .into_iter()
            .filter(differs)
            .collect();
        if Quantity::of(size) < Quantity::of(before.at(SIZE)) {
            stays.push("size");
        }
        if !stays.is_empty() {
            let (name, stays) = (name(template), stays.join(" and "));
            way.effects.push(format!(
                "the claims {name}-{set}-N keep their {stays}; only new replicas get the change"
            ));
        }
    }
    Ok(way)
}

/// Adds the steps that grow the existing claims, since a new template changes no claim that exists.
fn grow_claims(check: &Check, object: &Compared, template: &Value, way: &mut Way) -> Result<(), String> {
    let (key, size) = (&object.member.key, template.at(SIZE));
    let prefix = format!("{}-{}-", name(template), key.name);
    let Some(mut claims) = check
        .cluster
        .list("", "PersistentVolumeClaim", &key.namespace)
        .present()
    else {
        way.effects.push(format!(
            "the claims {prefix}N keep their size, so raise each one's request to {size} as well"
        ));
        return Ok(());
    };
    claims.retain(|claim| {
        let is_its_own = claim
            .key
            .name
            .strip_prefix(&prefix)
            .is_some_and(|ordinal| ordinal.parse::<u32>().is_ok());
        is_its_own && Quantity::of(claim.body.at(SIZE)) < Quantity::of(size)
    });
    for claim in claims {
        if let Some(class) = class_without_expansion(check, claim) {
            return Err(format!(
                "Recreating the StatefulSet, even with --cascade=orphan, would leave {} at its size: StorageClass {class} \
                does not allow volume expansion. To reach {size}, set allowVolumeExpansion there if its driver can, or \
                copy the data to new claims.",
                claim.key.name
            ));
        }
        let patch = format!(
            r#"{{"spec":{{"resources":{{"requests":{{"storage":{}}}}}}}}}"#,
            size.to_json()
        );
        let command = check.kubectl(&["patch"], &claim.key, &claim.api_version, &["-p", &patch]);
        let condition = if claim.body.at("status.phase").text() == "Bound" {
            ""
        } else {
            ", once it is bound"
        };
        let effect = format!(
            "grows {} to {size} with its data{condition}; a claim cannot shrink again",
            claim.key.name
        );
        way.first.push((command, effect));
    }
    Ok(())
}

fn class_without_expansion<'c>(check: &Check, claim: &'c Object) -> Option<&'c str> {
    let name = claim.body.at("spec.storageClassName").non_empty()?;
    let class = check
        .cluster
        .get("storage.k8s.io", "StorageClass", "", name)
        .present()?;
    (!class.body.get("allowVolumeExpansion").is_true()).then_some(name)
}

fn name(template: &Value) -> &str {
    template.at("metadata.name").text()
}

fn named_alike<'t>(templates: &'t [Value], template: &Value) -> Option<&'t Value> {
    templates.iter().find(|other| name(other) == name(template))
}
