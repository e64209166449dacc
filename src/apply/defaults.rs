//! Fills in the defaults of an object that is being updated.

use super::field::{Field, set};
use super::{services, storing};
use crate::diff;
use crate::model::Value;

/// Fields whose default is a zero that the server stores.
const STORED_ZEROS: &[&str] = &[
    "suspend",
    "manualSelector",
    "partition",
    "priority",
    "podInfoOnMount",
    "requiresRepublish",
    "storageCapacity",
];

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

/// Defaults that only some types have: the kind, the map, the field and its JSON.
const DEFAULTS_OF_A_TYPE: &[(&str, &str, &str, &str)] = &[
    ("Service", "spec", "externalTrafficPolicy", r#""Cluster""#),
    ("Service", "spec", "internalTrafficPolicy", r#""Cluster""#),
    ("Service", "spec", "allocateLoadBalancerNodePorts", "true"),
    (
        "Service",
        "spec",
        "sessionAffinityConfig",
        r#"{"clientIP": {"timeoutSeconds": 10800}}"#,
    ),
    (
        "Deployment",
        "spec.strategy",
        "rollingUpdate",
        r#"{"maxSurge": "25%", "maxUnavailable": "25%"}"#,
    ),
    (
        "DaemonSet",
        "spec.updateStrategy",
        "rollingUpdate",
        r#"{"maxSurge": 0, "maxUnavailable": 1}"#,
    ),
    (
        "StatefulSet",
        "spec.updateStrategy",
        "rollingUpdate",
        r#"{"partition": 0}"#,
    ),
];

/// Adds to the stored map what the server puts in place of each field that is live and was not `merged`.
pub(super) fn fill_in(field: &Field, merged: &Value, stored: &mut Value, live: &Value) {
    let missing: Vec<_> = live.entries().filter(|(name, _)| stored.get(name).is_null()).collect();
    // A map's default can depend on the `type` beside it, so scalars come first.
    let (scalars, others): (Vec<_>, Vec<_>) = missing.into_iter().partition(|(_, was)| was.is_scalar());
    for (name, was) in scalars.into_iter().chain(others) {
        let child = field.child(name);
        let is_filled_in = field.object.is_built_in() && is_created(&child, merged, stored);
        let filled = if is_filled_in {
            storing::map(&child, &Value::Null, was)
        } else {
            default(&child, was, stored)
        };
        match stored.as_map_mut() {
            // Old servers print some unset times as null.
            Some(stored) if was.is_null() => stored.insert(name, Value::Null),
            _ => set(stored, name, filled),
        }
    }
    if field.object.is_built_in() && !live.is_null() {
        fill_in_for_a_new_type(field, merged, stored, live);
    }
}

/// Adds the defaults that come with another `type`, `sessionAffinity` or subject's `kind` than the live one.
fn fill_in_for_a_new_type(field: &Field, merged: &Value, stored: &mut Value, live: &Value) {
    if field.path.is("subjects") && stored.get("apiGroup").is_null() {
        let default = diff::default_of(field.object, &field.path.field("apiGroup"), field.schema, stored);
        set(stored, "apiGroup", default.unwrap_or_default());
    }
    if ["type", "sessionAffinity"]
        .iter()
        .all(|name| stored.get(name) == live.get(name))
    {
        return;
    }
    let defaults = DEFAULTS_OF_A_TYPE
        .iter()
        .filter(|(kind, place, ..)| field.object.kind == *kind && field.path.is(place));
    for (_, _, name, json) in defaults {
        let child = field.child(name);
        let is_due = if field.object.is("", "Service") {
            !services::lacks(name, stored)
        } else {
            is_created(&child, merged, stored)
        };
        if !is_due || field.schema.lacks(name) {
            continue;
        }
        let default: Value = serde_json::from_str(json).unwrap_or_default();
        let filled = match stored.get(name) {
            Value::Null => default,
            own @ Value::Map(_) => {
                let known = default.entries().filter(|(name, _)| !child.schema.lacks(name));
                known
                    .chain(own.entries())
                    .map(|(name, value)| (name.clone(), value.clone()))
                    .collect()
            }
            own => own.clone(),
        };
        set(stored, name, filled);
    }
}

/// Whether the server creates the map here. `sent` and `stored` are the map around it.
fn is_created(field: &Field, sent: &Value, stored: &Value) -> bool {
    match field.path.last_field() {
        "rollingUpdate" if field.object.is("apps", "StatefulSet") => sent.get("type").is_zero(),
        "rollingUpdate" => stored.get("type").text() == "RollingUpdate",
        "emptyDir" => stored.entries().all(|(name, _)| name == "name"),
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
    if field.object.is("", "Service") && services::lacks(name, siblings) {
        return Value::Null;
    }
    if let Some(default) = diff::default_of(field.object, &field.path, field.schema, siblings) {
        if !is_built_in && default.as_map().is_some() {
            return storing::map(field, &default, was);
        }
        // The table of defaults does not tell the quantity "0" from the number.
        return if is_built_in && default.to_string() == was.to_string() {
            was.clone()
        } else {
            default
        };
    }
    match was {
        _ if !is_built_in || field.object.is_definition() || !was.is_zero() => Value::Null,
        Value::Str(_) if name != "storageClassName" => was.clone(),
        Value::List(_) => was.clone(),
        Value::Int(_) if name == "partition" => was.clone(),
        _ if STORED_ZEROS.contains(&name) => was.clone(),
        _ => Value::Null,
    }
}
