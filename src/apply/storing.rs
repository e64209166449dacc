//! Turns a merged object into what the server stores: it drops empty and unknown fields, and fills in defaults.
//!
//! Wherever the result means the same as the live object it takes the live spelling, so the two compare exactly.

use super::field::{Field, set};
use crate::diff;
use crate::model::{LAST_APPLIED, Value};

/// Booleans and numbers that are no pointers in Kubernetes' types, so that their zero is not stored.
const DROPPED_ZEROS: &[&str] = &[
    "failureThreshold",
    "globalDefault",
    "healthCheckNodePort",
    "hostIPC",
    "hostNetwork",
    "hostPID",
    "hostPort",
    "initialDelaySeconds",
    "insecureSkipTLSVerify",
    "minReadySeconds",
    "nodePort",
    "paused",
    "periodSeconds",
    "preserveUnknownFields",
    "publishNotReadyAddresses",
    "readOnly",
    "stdin",
    "stdinOnce",
    "successThreshold",
    "targetPort",
    "timeoutSeconds",
    "tty",
];

/// Fields whose default is a zero that the server stores.
const STORED_ZEROS: &[&str] =
    &["suspend", "manualSelector", "partition", "priority", "podInfoOnMount", "requiresRepublish", "storageCapacity"];

/// Maps that the server creates where a manifest has none, by the end of their path.
const CREATED_MAPS: &[&str] = &[
    "metadata",
    "spec",
    "containers.resources",
    "initContainers.resources",
    "spec.securityContext",
    "spec.strategy",
    "spec.updateStrategy",
    "spec.persistentVolumeClaimRetentionPolicy",
    "sessionAffinityConfig.clientIP",
    "behavior.scaleUp",
    "behavior.scaleDown",
    "spec.conversion",
    "spec.podSelector",
    "webhooks.namespaceSelector",
    "webhooks.objectSelector",
];

/// Fields that the server always writes itself, by the end of their path.
const WRITTEN_BY_SERVER: &[&str] = &[
    "volumeClaimTemplates.apiVersion",
    "volumeClaimTemplates.kind",
    "volumeClaimTemplates.status",
    "spec.names.listKind",
    "spec.names.singular",
];

pub(super) fn store(root: &Field, mut merged: Value, live: &Value) -> Value {
    for name in ["apiVersion", "kind", "status"] {
        set(&mut merged, name, live.get(name).clone());
    }
    if !live.is_null() && let Some(metadata) = merged.get_mut("metadata") {
        diff::SERVER_METADATA.iter().for_each(|name| set(metadata, name, live.get("metadata").get(name).clone()));
        if let Some(annotations) = metadata.get_mut("annotations") {
            set(annotations, LAST_APPLIED, live.at("metadata.annotations").get(LAST_APPLIED).clone());
        }
    }
    if root.object.is_secret() {
        fold_string_data(&mut merged);
    }
    map(root, &merged, live)
}

fn fold_string_data(secret: &mut Value) {
    let entries = secret.get("data").entries().chain(secret.get("stringData").entries());
    let data = entries.map(|(key, value)| (key.clone(), value.clone())).collect();
    set(secret, "data", data);
    set(secret, "stringData", Value::Null);
}

fn value(field: &Field, merged: &Value, live: &Value) -> Value {
    match merged {
        _ if merged == live => live.clone(),
        Value::Map(_) => map(field, merged, live),
        Value::List(items) => {
            let keys = field.item_keys(merged);
            let counterparts = field.counterparts(&keys, items, live.items());
            let stored = items.iter().zip(counterparts).enumerate().map(|(index, (item, counterpart))| {
                let live = counterpart.map_or(&Value::Null, |position| &live.items()[position]);
                value(&field.item(&keys, index, item), item, live)
            });
            stored.collect()
        }
        _ if diff::are_equal(field.object, &field.path, field.schema, merged, live) && is_respelled(field) => {
            live.clone()
        }
        _ => merged.clone(),
    }
}

/// A custom resource is stored as it is written.
fn is_respelled(field: &Field) -> bool {
    field.object.is_built_in()
}

fn map(field: &Field, merged: &Value, live: &Value) -> Value {
    let mut stored = Value::Map(Vec::new().into());
    let is_typed = field.object.is_built_in() || field.path.is_under("metadata");
    let is_open = field.is_open_map();
    for (name, sent) in merged.entries() {
        let kept = match sent {
            _ if sent == live.get(name) && !sent.is_null() => sent.clone(),
            _ if field.schema.lacks(name) => Value::Null,
            Value::Null if is_open && is_typed => "".into(),
            Value::Null => Value::Null,
            _ => {
                let child = field.child(name);
                let kept = value(&child, sent, live.get(name));
                if is_typed && !is_open && is_dropped(&child, &kept) { Value::Null } else { kept }
            }
        };
        set(&mut stored, name, kept);
    }
    if is_open {
        return stored;
    }
    if is_typed && field.path.ends_with("spec") {
        mirror_service_account(&mut stored, live);
    }
    let missing: Vec<_> = live.entries().filter(|(name, _)| stored.get(name).is_null()).collect();
    // A map's default can depend on the `type` beside it, so scalars come first.
    let (scalars, others): (Vec<_>, Vec<_>) = missing.into_iter().partition(|(_, was)| was.is_scalar());
    for (name, was) in scalars.into_iter().chain(others) {
        let child = field.child(name);
        let is_filled_in = field.object.is_built_in() && is_created(&child, merged, &stored);
        let filled = if is_filled_in { map(&child, &Value::Null, was) } else { default(&child, was, &stored) };
        match stored.as_map_mut() {
            // Old servers print some unset times as null.
            Some(stored) if was.is_null() => stored.insert(name, Value::Null),
            _ => set(&mut stored, name, filled),
        }
    }
    stored
}

fn is_dropped(field: &Field, value: &Value) -> bool {
    let name = field.path.last_field();
    match value {
        _ if !value.is_zero() => false,
        Value::Map(_) => field.is_open_map(),
        Value::Str(_) => name != "storageClassName" || field.object.is("", "PersistentVolume"),
        Value::Bool(_) | Value::Int(_) => DROPPED_ZEROS.contains(&name),
        _ => true,
    }
}

/// Whether the server creates the map here. `sent` and `stored` are the map around it.
fn is_created(field: &Field, sent: &Value, stored: &Value) -> bool {
    match field.path.last_field() {
        "rollingUpdate" if field.object.is("apps", "StatefulSet") => sent.get("type").is_zero(),
        "rollingUpdate" => stored.get("type").text() == "RollingUpdate",
        "sessionAffinityConfig" => stored.get("sessionAffinity").text() == "ClientIP",
        _ => CREATED_MAPS.iter().any(|place| field.path.ends_with(place)),
    }
}

/// What takes the place of a field that `was` live, and that the merged object lacks.
fn default(field: &Field, was: &Value, siblings: &Value) -> Value {
    let (is_built_in, name) = (field.object.is_built_in(), field.path.last_field());
    if is_built_in && WRITTEN_BY_SERVER.iter().any(|place| field.path.ends_with(place)) {
        return was.clone();
    }
    if field.object.is("", "Service") && super::services::lacks(name, siblings) {
        return Value::Null;
    }
    let is_derived = ["default", "defaultRequest"].contains(&name);
    if is_derived && diff::is_default(&field.path, is_built_in, field.schema, was, siblings) {
        return was.clone();
    }
    if let Some(default) = diff::default_of(field.object, &field.path, field.schema, siblings) {
        return default;
    }
    match was {
        _ if !is_built_in || !was.is_zero() => Value::Null,
        Value::Str(_) if name != "storageClassName" => was.clone(),
        Value::List(_) => was.clone(),
        Value::Int(_) if name == "partition" => was.clone(),
        _ if STORED_ZEROS.contains(&name) => was.clone(),
        _ => Value::Null,
    }
}

/// The server keeps the old and the new name of this field in step, and the new one wins.
fn mirror_service_account(pod: &mut Value, live: &Value) {
    if pod.get("containers").is_null() || live.is_null() {
        return;
    }
    let account = pod.get("serviceAccountName").non_empty().or(pod.get("serviceAccount").non_empty());
    let account = account.map_or(Value::Null, Value::from);
    set(pod, "serviceAccountName", account.clone());
    set(pod, "serviceAccount", account);
}
