//! Finds what the server will refuse because of another object: a namespace, a StorageClass, or a Service's ports.

use crate::model::{Lookup, NextApply, Object, Path, Rule, Step, Value};
use crate::rules::{Check, Findings};
use crate::sources::Member;

pub(in crate::rules) fn check(check: &Check, findings: &mut Findings) {
    if !check.source.is_proposed() {
        return;
    }
    // Files are often checked before their namespace is made.
    if check.source.is_planned {
        missing_namespaces(check, findings);
    }
    unexpandable_claims(check, findings);
    taken_node_ports(check, findings);
}

/// Reports claims that cannot grow. A bound claim grows only if its class allows that.
fn unexpandable_claims(check: &Check, findings: &mut Findings) {
    let size = Path::of("spec.resources.requests.storage");
    for member in check
        .source
        .members
        .iter()
        .filter(|member| member.key.is("", "PersistentVolumeClaim"))
    {
        let Some(prediction) = check.source.predict(check.cluster, member) else {
            continue;
        };
        if !prediction.refusals.is_empty() || prediction.changes.iter().all(|change| change.path != size) {
            continue;
        }
        let class = prediction.stored.at("spec.storageClassName").non_empty();
        let is_fixed = match class.map(|class| check.cluster.get("storage.k8s.io", "StorageClass", "", class)) {
            Some(Lookup::Present(class)) => !class.body.get("allowVolumeExpansion").is_true(),
            Some(Lookup::Absent) | None => true,
            Some(Lookup::Pending | Lookup::Unavailable(_)) => false,
        };
        if is_fixed {
            let message = format!(
                "The apply resizes {}, and no StorageClass allows that claim to grow.",
                member.key
            );
            let finding = findings.report(Rule::ImmutableChange, "the claim cannot grow", message);
            finding.at(member, &size).next_apply(NextApply::Fails);
            finding.fix("Keep its size, or set allowVolumeExpansion in its StorageClass if the storage supports that.");
        }
    }
}

fn missing_namespaces(check: &Check, findings: &mut Findings) {
    let source = check.source;
    let is_in_use = |name: &str| {
        let holds = |member: &Member| member.key.namespace == name && member.live().is_some();
        let creates = |member: &Member| member.key.is("", "Namespace") && member.key.name == name;
        name.is_empty() || name == source.id.namespace || source.members.iter().any(|it| holds(it) || creates(it))
    };
    for member in source
        .members
        .iter()
        .filter(|member| matches!(member.live, Lookup::Absent))
    {
        let (key, namespace) = (&member.key, &member.key.namespace);
        if !is_in_use(namespace) && matches!(check.cluster.get("", "Namespace", "", namespace), Lookup::Absent) {
            let message = format!("{key} goes into the namespace {namespace}, which does not exist.");
            let finding = findings.report(
                Rule::FieldInvalid,
                format!("namespace {namespace} does not exist"),
                message,
            );
            finding
                .at(member, &Path::of("metadata.namespace"))
                .next_apply(NextApply::Fails);
            finding.fix("Create the namespace first, or correct its name.");
        }
    }
}

/// Reports node ports that are taken. A Service that is dropped is deleted last, so it holds its node port against the
/// one that replaces it.
fn taken_node_ports(check: &Check, findings: &mut Findings) {
    let members = &check.source.members;
    for (position, member) in members
        .iter()
        .enumerate()
        .filter(|(_, member)| member.key.is("", "Service"))
    {
        for (index, port) in member.body().at("spec.ports").items().iter().enumerate() {
            let number = port.get("nodePort");
            if number.is_zero() || member.live().is_some_and(|live| has_node_port(&live.body, number)) {
                continue;
            }
            let gives_it_up = |holder: &Object| {
                let earlier = members[..position].iter().find(|earlier| earlier.key == holder.key);
                let prediction = earlier.and_then(|earlier| check.source.predict(check.cluster, earlier));
                prediction.is_some_and(|prediction| !has_node_port(&prediction.stored, number))
            };
            let services = check.cluster.list("", "Service", "").present();
            let services = services.or_else(|| check.cluster.list("", "Service", &member.key.namespace).present());
            let mut holders = services
                .into_iter()
                .flatten()
                .filter(|service| has_node_port(&service.body, number));
            let Some(holder) = holders.find(|holder| !gives_it_up(holder)) else {
                continue;
            };
            let (key, holder) = (&member.key, format!("{}/{}", holder.key.namespace, holder.key.name));
            let message = format!("{key} asks for the node port {number}, which Service {holder} holds.");
            let finding = findings.report(Rule::FieldInvalid, format!("node port {number} is taken"), message);
            finding.at(
                member,
                &Path::of("spec.ports").then(Step::item(index, port)).field("nodePort"),
            );
            finding
                .next_apply(NextApply::Fails)
                .fix(format!("Choose another port, or have {holder} give it up first."));
        }
    }
}

fn has_node_port(service: &Value, number: &Value) -> bool {
    service
        .at("spec.ports")
        .items()
        .iter()
        .any(|port| port.get("nodePort") == number)
}
