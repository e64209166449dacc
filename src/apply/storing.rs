//! Turns a merged object into what the server stores: it drops empty and unknown fields, and fills in defaults.
//!
//! Wherever the result means the same as the live object it takes the live spelling, so the two compare exactly.

use super::field::{Field, set};
use super::{defaults, derived};
use crate::diff::{self, quantity::Quantity};
use crate::model::{LAST_APPLIED, Shape, Value};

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
    "nullable",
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

/// Annotations that kubectl or Kubernetes writes anew with each apply. They set nothing, so a plan leaves them as they are.
const BOOKKEEPING: &[&str] = &[
    LAST_APPLIED,
    "deprecated.daemonset.template.generation",
    "deployment.kubernetes.io/revision",
];

pub(super) fn store(root: &Field, mut merged: Value, live: &Value) -> Value {
    for name in ["apiVersion", "kind", "status"] {
        set(&mut merged, name, live.get(name).clone());
    }
    if !live.is_null()
        && let Some(metadata) = merged.get_mut("metadata")
    {
        for name in diff::SERVER_METADATA {
            set(metadata, name, live.get("metadata").get(name).clone());
        }
        let sent = metadata
            .get("annotations")
            .entries()
            .filter(|(name, _)| !BOOKKEEPING.contains(&name.as_str()));
        let kept = live
            .at("metadata.annotations")
            .entries()
            .filter(|(name, _)| BOOKKEEPING.contains(&name.as_str()));
        let annotations = sent
            .chain(kept)
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        set(metadata, "annotations", annotations);
    }
    if root.object.is_secret() {
        fold_string_data(&mut merged);
    }
    derived::fill_in(root, &mut merged, live);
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
            let stored = items
                .iter()
                .zip(counterparts)
                .enumerate()
                .map(|(index, (item, counterpart))| {
                    let live = counterpart.map_or(&Value::Null, |position| &live.items()[position]);
                    value(&field.item(&keys, index, item), item, live)
                });
            stored.collect()
        }
        _ if *field.schema.shape() == Shape::Quantity && changes_its_base(merged, live) => merged.clone(),
        // A custom resource is stored as it is written.
        _ if diff::are_equal(field.object, &field.path, field.schema, merged, live) && field.object.is_built_in() => {
            live.clone()
        }
        _ => merged.clone(),
    }
}

/// Whether the two quantities are written in different bases. The server prints a quantity in the base that it was
/// written in, so `1Gi` and `1073741824` are stored apart.
fn changes_its_base(merged: &Value, live: &Value) -> bool {
    let is_binary = |amount: &Value| amount.text().ends_with('i');
    let is_exponent = |amount: &Value| amount.text().contains('e') && !amount.text().ends_with("e0");
    let fits_binary = Quantity::of(live).is_some_and(Quantity::is_whole_kibibytes);
    is_binary(merged) != is_binary(live) && fits_binary || is_exponent(merged) != is_exponent(live)
}

pub(super) fn map(field: &Field, merged: &Value, live: &Value) -> Value {
    let mut stored = Value::Map(Vec::new().into());
    let is_typed = field.object.is_built_in() || field.path.is_under("metadata");
    let is_open = field.is_open_map();
    for (name, sent) in merged.entries() {
        let kept = match sent {
            _ if sent == live.get(name) && !sent.is_null() => sent.clone(),
            _ if field.schema.lacks(name) => Value::Null,
            Value::Null if is_open && is_typed => "".into(),
            Value::Null => Value::Null,
            // A definition keeps these as free JSON, with every zero in them.
            _ if field.object.is_definition() && !is_open && ["default", "example"].contains(&name.as_str()) => {
                sent.clone()
            }
            _ => {
                let child = field.child(name);
                let kept = value(&child, sent, live.get(name));
                if is_typed && !is_open && is_dropped(&child, &kept) {
                    Value::Null
                } else {
                    kept
                }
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
    defaults::fill_in(field, merged, &mut stored, live);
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

/// The server keeps the old and the new name of this field in step, and the new one wins.
fn mirror_service_account(pod: &mut Value, live: &Value) {
    if pod.get("containers").is_null() || live.is_null() {
        return;
    }
    let account = pod
        .get("serviceAccountName")
        .non_empty()
        .or(pod.get("serviceAccount").non_empty());
    let account = account.map_or(Value::Null, Value::from);
    set(pod, "serviceAccountName", account.clone());
    set(pod, "serviceAccount", account);
}
