//! Finds a desired state that changes a field which cannot change, so that the apply fails.

use super::fix::Rollback;
use super::shared::refusals;
use super::shared::wording::{self, capitalised, declarer, only_at_source, place_to_edit};
use super::{Check, Compared, Findings};
use crate::diff::{self, Difference, Kind};
use crate::model::{Fix, NextApply, Path, Rule, Step, Value};
use crate::sources::Applied;

/// Group, kind, and its fields that cannot change.
const IMMUTABLE: &[(&str, &str, &[&str])] = &[
    ("apps", "Deployment", &["spec.selector"]),
    ("apps", "DaemonSet", &["spec.selector"]),
    ("apps", "ReplicaSet", &["spec.selector"]),
    (
        "apps",
        "StatefulSet",
        &["spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates"],
    ),
    ("batch", "Job", &["spec.template", "spec.selector", "spec.completions", "spec.completionMode"]),
    ("", "Service", &["spec.clusterIP"]),
    ("", "Secret", &["type"]),
    ("", "Pod", &["spec"]),
    ("", "ResourceQuota", &["spec.scopes"]),
    (
        "",
        "PersistentVolumeClaim",
        &["spec.storageClassName", "spec.accessModes", "spec.volumeMode", "spec.selector", "spec.volumeName"],
    ),
    ("", "PersistentVolume", &["spec.volumeMode", "spec.hostPath", "spec.nfs", "spec.csi", "spec.local"]),
    ("rbac.authorization.k8s.io", "RoleBinding", &["roleRef"]),
    ("rbac.authorization.k8s.io", "ClusterRoleBinding", &["roleRef"]),
    ("storage.k8s.io", "StorageClass", &["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"]),
    ("storage.k8s.io", "CSIDriver", &["spec.attachRequired", "spec.volumeLifecycleModes"]),
    ("scheduling.k8s.io", "PriorityClass", &["value", "preemptionPolicy"]),
    ("networking.k8s.io", "IngressClass", &["spec.controller"]),
    ("node.k8s.io", "RuntimeClass", &["handler"]),
    ("apiextensions.k8s.io", "CustomResourceDefinition", &["spec.scope", "spec.group", "spec.names.plural"]),
];

/// What may change within a Pod's `spec`.
const MUTABLE_IN_PODS: &[&str] = &["image", "tolerations", "activeDeadlineSeconds"];

pub(super) fn check(check: &Check, findings: &mut Findings) {
    for object in check.wanted() {
        for difference in &object.differences {
            let Some(field) =
                immutable_field(object, &difference.path).filter(|_| will_be_sent(check, object, difference))
            else {
                continue;
            };
            if findings.account_for(Rule::ImmutableChange, &object.member.key, &field) {
                report(check, object, &field, difference, findings);
            }
        }
    }
    report_from_error(check, findings);
}

/// Argo CD and Flux keep what they want in Git, so only their error names the field.
fn report_from_error(check: &Check, findings: &mut Findings) {
    let source = check.source;
    let Some(failure) = source.failure.as_ref().filter(|failure| failure.revision.is_none()) else { return };
    let refusals = failure.said.iter().flat_map(|(_, error)| refusals::in_error(error));
    for refusal in refusals.filter(refusals::Refusal::is_of_a_change) {
        let Some(object) = check.declared.iter().find(|object| refusal.is_about(&object.member.key)) else { continue };
        let (key, field) = (&object.member.key, Path::of(refusal.field.split('[').next().unwrap_or_default()));
        if !findings.account_for(Rule::ImmutableChange, key, &field) {
            continue;
        }
        // The server does not say which part of a StatefulSet's spec it means.
        let name = if field.is("spec") { "fixed part of the spec" } else { field.last_field() };
        let message = format!("The source changes the {name} of {key}, and that cannot change once the object exists.");
        let finding =
            findings.report(Rule::ImmutableChange, format!("immutable {} changed", field.last_field()), message);
        let live = if field.is("spec") { None } else { field.find(&object.live.body) };
        finding.at(object.member, &field).values(None, live).next_apply(NextApply::Fails);
        finding.fix(fix(check, object, name)).time = failure.time;
    }
}

fn report(check: &Check, object: &Compared, field: &Path, difference: &Difference, findings: &mut Findings) {
    let (source, member) = (check.source, object.member);
    let (key, name) = (&member.key, field.last_field());
    let who =
        source.attempts.last().map_or_else(|| declarer(source), |attempt| format!("revision {}", attempt.revision));
    let part =
        if difference.path == *field { String::new() } else { format!(" ({})", wording::field(&difference.path)) };
    let message = format!(
        "{} changes the {name} of {key}{part}, and that cannot change once the object exists.",
        capitalised(&who)
    );
    let finding = findings.report(Rule::ImmutableChange, format!("immutable {name} changed"), message);
    if name == "selector" {
        finding.at(member, field).values(field.find(member.body()), field.find(&object.live.body));
    } else {
        finding.about(member, difference);
    }
    finding.next_apply(NextApply::Fails).fix(fix(check, object, name)).time = source.applied;
    if difference.kind == Kind::Added && source.is_proposed() && member.was_applied(&difference.path, None) {
        let label = difference.path.last_field();
        finding.note("Note", format!("Last-applied never recorded {label} in the selector, so kubectl apply keeps it there while taking it off the pods, and then says that the selector does not match the template."));
    }
}

fn fix(check: &Check, object: &Compared, field: &str) -> Fix {
    let (source, member, live) = (check.source, object.member, &object.live.body);
    let key = &member.key;
    let keep =
        format!("Keep the {field} as it is live, in {}.{}", place_to_edit(source, member), only_at_source(source));
    // A StatefulSet adopts its pods again, so they can outlive it.
    let keeps_pods = key.kind == "StatefulSet" && field != "selector";
    let deletes_claims =
        !keeps_pods && live.at("spec.persistentVolumeClaimRetentionPolicy.whenDeleted").text() == "Delete";
    if !key.is_disposable() || deletes_claims {
        return Fix::prose(format!("{keep} Changing it takes a new {} and a copy of the data.", key.kind));
    }
    let (what, effect) = match key.pod_template(live) {
        Some(_) if keeps_pods => ("", "; with --cascade=orphan its pods stay"),
        Some(_) => (" and its pods", ""),
        None => ("", "; it is gone in between"),
    };
    let recreate = format!("Or delete the {}{what} before the next apply{effect}", key.kind);
    // In the middle of a failed upgrade, the command at hand should be the one that does no harm.
    if !source.attempts.is_empty()
        && let Rollback::Safe(rollback) = check.rollback()
    {
        let for_now = Fix::prose("For now, go back to what worked:").then(rollback);
        return for_now.then_prose(keep).then_prose(format!("{recreate}."));
    }
    // Nothing proves that the apply which would bring the object back will succeed.
    if source.controller.is_some() {
        return Fix::prose(keep).then_prose(format!("{recreate}."));
    }
    let flags: &[&str] = if keeps_pods { &["--cascade=orphan"] } else { &[] };
    let delete = check.kubectl(&["delete"], key, &member.api_version, flags);
    Fix::prose(keep).then_prose(format!("{recreate}:")).then_command(delete)
}

/// Whether something added there cannot be removed.
pub(super) fn is_for_good(object: &Compared, path: &Path) -> bool {
    object.member.key.is("", "Pod") && path.is_under("spec") || immutable_field(object, path).is_some()
}

/// The immutable field that the path lies in.
fn immutable_field(object: &Compared, path: &Path) -> Option<Path> {
    let (key, live) = (&object.member.key, &object.live.body);
    let is_frozen = key.group.is_empty() && live.get("immutable").is_true();
    let is_exempt = path.is("spec.volumeName") && live.at("spec.volumeName").is_zero()
        || key.is("", "Pod") && path.fields().any(|field| MUTABLE_IN_PODS.contains(&field))
        || key.is("batch", "Job")
            && live.at("spec.suspend").is_true()
            && path.fields().any(|field| ["affinity", "nodeSelector", "tolerations", "metadata"].contains(&field));
    let listed =
        IMMUTABLE.iter().filter(|(group, kind, _)| key.is(group, kind) && !is_exempt).flat_map(|(.., fields)| *fields);
    let frozen = ["data", "binaryData", "immutable"].iter().filter(|_| is_frozen);
    // Only a bound claim can be resized.
    let is_unbound = key.is("", "PersistentVolumeClaim") && live.at("status.phase").text() != "Bound";
    let frozen = frozen.chain(["spec.resources.requests.storage"].iter().filter(|_| is_unbound));
    listed.chain(frozen).find(|field| path.is_under(field)).map(|field| Path::of(field)).or_else(|| {
        let mut schema = object.member.schema;
        let depth = path.0.iter().position(|step| {
            schema = if let Step::Field(name) = step { schema.field(name) } else { schema.items() };
            schema.is_immutable()
        });
        depth.map(|depth| Path(path.0[..=depth].to_vec()))
    })
}

/// Whether the next apply asks the server to do away with the difference, rather than the server having made it.
fn will_be_sent(check: &Check, object: &Compared, difference: &Difference) -> bool {
    let (source, member, path) = (check.source, object.member, &difference.path);
    let is_by_hand = || object.ownership.owners(&difference.live_path).any(|manager| source.is_hand_edit(manager));
    if diff::is_chosen_by_server(path) && difference.declared.is_none_or(Value::is_zero) {
        let mut said = source.failure.iter().flat_map(|failure| &failure.said);
        return check.cluster.has_strict_services()
            && source.is_proposed()
            && difference.declared.is_some()
            && path.ends_with("clusterIP")
            || said.any(|(_, text)| {
                text.contains(path.last_field()) && text.contains("immutable") && text.contains(&*member.key.name)
            });
    }
    match (difference.kind, &member.applied) {
        (Kind::Added, _) if member.declared.is_none() => false,
        (Kind::Added, Applied::AsDeclared) => {
            path.is_under("spec.selector") && member.key.group == "apps" && is_by_hand()
        }
        (Kind::Added, _) if path.is_under("spec.selector") && member.key.group == "apps" => {
            !member.body().at("spec.selector").is_null()
        }
        (Kind::Added, Applied::Earlier(earlier)) => {
            path.find(&earlier.body).is_some_and(|it| Some(it) != difference.declared && !it.is_zero())
        }
        (Kind::Added, Applied::Unknown) | (Kind::Unknown, _) => false,
        _ => !member.was_applied(path, difference.declared) || is_by_hand(),
    }
}
