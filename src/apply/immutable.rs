//! The fields that cannot change once an object exists.

use super::{Apply, Reason, Refusal};
use crate::diff::edits::Edit;
use crate::diff::quantity::Quantity;
use crate::model::{ObjectKey, Path, Schema, Step, Value};

/// Each entry is a group, a kind, and the fields of that kind that cannot change.
const IMMUTABLE: &[(&str, &str, &[&str])] = &[
    ("apps", "Deployment", &["spec.selector"]),
    ("apps", "DaemonSet", &["spec.selector"]),
    ("apps", "ReplicaSet", &["spec.selector"]),
    (
        "apps",
        "StatefulSet",
        &[
            "spec.selector",
            "spec.serviceName",
            "spec.podManagementPolicy",
            "spec.volumeClaimTemplates",
        ],
    ),
    (
        "batch",
        "Job",
        &[
            "spec.template",
            "spec.selector",
            "spec.completions",
            "spec.completionMode",
        ],
    ),
    ("", "Service", &["spec.clusterIP"]),
    ("", "Secret", &["type"]),
    ("", "Pod", &["spec"]),
    ("", "ResourceQuota", &["spec.scopes"]),
    (
        "",
        "PersistentVolumeClaim",
        &[
            "spec.storageClassName",
            "spec.accessModes",
            "spec.volumeMode",
            "spec.selector",
            "spec.volumeName",
            "spec.dataSource",
            "spec.dataSourceRef",
        ],
    ),
    (
        "",
        "PersistentVolume",
        &["spec.volumeMode", "spec.hostPath", "spec.nfs", "spec.csi", "spec.local"],
    ),
    ("rbac.authorization.k8s.io", "RoleBinding", &["roleRef"]),
    ("rbac.authorization.k8s.io", "ClusterRoleBinding", &["roleRef"]),
    (
        "storage.k8s.io",
        "StorageClass",
        &["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"],
    ),
    (
        "storage.k8s.io",
        "CSIDriver",
        &["spec.attachRequired", "spec.volumeLifecycleModes"],
    ),
    ("scheduling.k8s.io", "PriorityClass", &["value", "preemptionPolicy"]),
    ("networking.k8s.io", "IngressClass", &["spec.controller"]),
    ("node.k8s.io", "RuntimeClass", &["handler"]),
    (
        "apiextensions.k8s.io",
        "CustomResourceDefinition",
        &["spec.scope", "spec.group", "spec.names.plural"],
    ),
];

/// What may change within a Pod's `spec`.
const MUTABLE_IN_PODS: &[&str] = &["image", "tolerations", "activeDeadlineSeconds"];

/// What may change in a StatefulSet's `spec` before Kubernetes 1.22.
const MUTABLE_IN_OLD_STATEFUL_SETS: &[&str] = &["spec.replicas", "spec.template", "spec.updateStrategy"];

const CLAIM_SIZE: &str = "spec.resources.requests.storage";

/// The immutable field of the live object that the path lies in.
pub fn field_of(key: &ObjectKey, schema: Schema, live: &Value, path: &Path) -> Option<Path> {
    let is_exempt = path.is("spec.volumeName") && live.at("spec.volumeName").is_zero()
        || key.is("", "Pod") && path.fields().any(|field| MUTABLE_IN_PODS.contains(&field))
        || key.is("batch", "Job")
            && live.at("spec.suspend").is_true()
            && path
                .fields()
                .any(|field| ["affinity", "nodeSelector", "tolerations", "metadata"].contains(&field));
    let mut fields = Vec::new();
    if !is_exempt {
        fields.extend(
            IMMUTABLE
                .iter()
                .filter(|(group, kind, _)| key.is(group, kind))
                .flat_map(|(.., fields)| *fields),
        );
    }
    if key.group.is_empty() && live.get("immutable").is_true() {
        fields.extend(["data", "binaryData", "immutable"]);
    }
    // Only a bound claim can be resized.
    if key.is("", "PersistentVolumeClaim") && live.at("status.phase").text() != "Bound" {
        fields.push(CLAIM_SIZE);
    }
    fields
        .into_iter()
        .find(|field| path.is_under(field))
        .map(Path::of)
        .or_else(|| marked_in_schema(schema, path))
}

fn marked_in_schema(mut schema: Schema, path: &Path) -> Option<Path> {
    let depth = path.0.iter().position(|step| {
        schema = if let Step::Field(name) = step {
            schema.field(name)
        } else {
            schema.items()
        };
        schema.is_immutable()
    })?;
    Some(Path(path.0[..=depth].to_vec()))
}

/// Returns one refusal for each immutable field that the changes touch.
pub(super) fn refusals(apply: &Apply, live: &Value, changes: &[Edit]) -> Vec<Refusal> {
    let mut refusals: Vec<Refusal> = Vec::new();
    for change in changes {
        let Some(reason) = reason(apply, live, change) else {
            continue;
        };
        if !refusals.iter().any(|refusal| refusal.reason == reason) {
            refusals.push(Refusal::new(change.path.clone(), reason));
        }
    }
    refusals
}

/// Refuses an apply that takes a toleration from a Pod. A Pod may gain tolerations, and may change how long it keeps
/// one. It may lose none.
pub(super) fn lost_toleration(apply: &Apply, live: &Value, stored: &Value) -> Option<Refusal> {
    const LIST: &str = "spec.tolerations";
    let is_kept = |old: &Value| {
        let is_same = |new: &Value| {
            ["key", "operator", "value", "effect"]
                .iter()
                .all(|it| new.get(it) == old.get(it))
        };
        stored.at(LIST).items().iter().any(is_same)
    };
    let loses_one = apply.key.is("", "Pod") && !live.at(LIST).items().iter().all(is_kept);
    loses_one.then(|| Refusal::new(Path::of(LIST), Reason::Immutable(Path::of(LIST))))
}

fn reason(
    apply: &Apply,
    live: &Value,
    Edit {
        path,
        before: from,
        after: to,
        ..
    }: &Edit,
) -> Option<Reason> {
    let key = apply.key;
    if let Some(field) = field_of(key, apply.schema, live, path) {
        let is_allowed = match field.last_field() {
            // A custom resource's rule compares two values, so the field may come and go.
            _ if !key.is_built_in() => field.0.len() == path.0.len() && (from.is_none() || to.is_none()),
            // A Service of type ExternalName has no address, and gives up the one that it had.
            "clusterIP" => from.is_none() || to.is_none() && !apply.is_server_older_than(20),
            "storageClassName" => from.is_none() && !apply.is_server_older_than(26),
            _ => false,
        };
        return (!is_allowed).then_some(Reason::Immutable(field));
    }
    if key.is("apps", "StatefulSet")
        && apply.is_server_older_than(22)
        && path.is_under("spec")
        && !MUTABLE_IN_OLD_STATEFUL_SETS.iter().any(|field| path.is_under(field))
    {
        return Some(Reason::Immutable(Path(path.0.iter().take(2).cloned().collect())));
    }
    let [from, to] = [from, to].map(|size| size.as_ref().and_then(Quantity::of));
    let shrinks = key.is("", "PersistentVolumeClaim") && path.is(CLAIM_SIZE) && to < from;
    shrinks.then_some(Reason::Invalid("a claim cannot shrink"))
}
