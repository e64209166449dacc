//! Holds a plan's JSON against the objects that the server had before the real apply, and after it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

/// Live objects by `Kind/name`, without what changes at every write.
pub type Objects = BTreeMap<String, Value>;

/// Fields whose amounts the server respells, so that a plan may have them as they were written.
const AMOUNTS: [&str; 10] = [
    "limits",
    "requests",
    "hard",
    "capacity",
    "sizeLimit",
    "divisor",
    "max",
    "min",
    "default",
    "target",
];

/// Fields whose value the server picks, so that no plan can name it.
const ALLOCATED: [&str; 6] = [
    "nodePort",
    "healthCheckNodePort",
    "clusterIP",
    "clusterIPs",
    "ipFamilies",
    "ipFamilyPolicy",
];

pub fn objects(list: &Value) -> Objects {
    let items = list["items"]
        .as_array()
        .map_or(std::slice::from_ref(list), Vec::as_slice);
    let existing = items
        .iter()
        .filter(|item| item["metadata"]["deletionTimestamp"].is_null());
    existing
        .map(|item| {
            (
                name_of(&item["kind"], &item["metadata"]["name"]),
                settings(item.clone()),
            )
        })
        .collect()
}

/// What the plan says wrongly, by object. An object that the apply is not to reach must stay as it was.
pub fn faults(plan: &Value, before: &Objects, after: &Objects) -> Vec<(String, String)> {
    let planned = plan["objects"].as_array().expect("the plan's objects").iter();
    let planned: BTreeMap<_, _> = planned
        .map(|it| (name_of(&it["object"]["kind"], &it["object"]["name"]), it))
        .collect();
    let untouched = json!({"action": "none", "restarts": false, "fields": []});
    let names: BTreeSet<_> = before.keys().chain(after.keys()).chain(planned.keys()).collect();
    let fault = |name: &String| {
        let entry = planned
            .get(name)
            .copied()
            .filter(|entry| entry["happens"] == true)
            .unwrap_or(&untouched);
        Some((name.clone(), fault_in(entry, before.get(name), after.get(name))?))
    };
    names.into_iter().filter_map(fault).collect()
}

fn fault_in(entry: &Value, before: Option<&Value>, after: Option<&Value>) -> Option<String> {
    let action = match (before, after) {
        (None, Some(_)) => "create",
        (Some(_), None) => "delete",
        _ if before == after => "none",
        _ => "update",
    };
    let (Some(before), Some(after)) = (before, after) else {
        return (entry["action"] != action).then(|| format!("planned {}, and it was {action}", entry["action"]));
    };
    let fields = entry["fields"].as_array().expect("fields");
    let places: Vec<_> = fields
        .iter()
        .map(|field| field_names(field["path"].as_str().expect("a path")))
        .collect();
    let [old, new] = [before, after].map(leaves);
    let count = |leaves: &[Leaf], leaf: &Leaf| leaves.iter().filter(|other| *other == leaf).count();
    let differing: Vec<_> = old
        .iter()
        .chain(&new)
        .filter(|leaf| count(&old, leaf) != count(&new, leaf))
        .collect();
    let is_foreseen = |(place, value): &&Leaf| {
        // An empty map or list is a leaf only until something is put in it.
        let is_parent = |planned: &[String]| planned.starts_with(place) && (value.is_object() || value.is_array());
        let is_allocated = place.last().is_some_and(|name| ALLOCATED.contains(&&**name));
        is_allocated
            || places
                .iter()
                .any(|planned| place.starts_with(planned) || is_parent(planned))
    };
    if let Some((place, value)) = differing.iter().find(|leaf| !is_foreseen(leaf)) {
        let side = if count(&old, &(place.clone(), value.clone())) > count(&new, &(place.clone(), value.clone())) {
            "went"
        } else {
            "came"
        };
        return Some(format!(
            "did not foresee that {} = {value:.200} {side}",
            place.join(".")
        ));
    }
    for (field, place) in fields.iter().zip(&places) {
        let [was, is] = [before, after].map(|object| values_at(object, place));
        let to = &field["to"];
        let is_spelt_alike = !place.iter().any(|name| AMOUNTS.contains(&&**name)) && before["kind"] != "Secret";
        let is_scalar = !to.is_null() && !to.is_object() && !to.is_array();
        if was == is || is_scalar && is_spelt_alike && !is.contains(&to) {
            return Some(format!(
                "planned {:.400}, and it became {:.300}",
                field.to_string(),
                json!(is).to_string()
            ));
        }
    }
    let restarts = before["spec"]["template"] != after["spec"]["template"];
    (entry["action"] != action || entry["restarts"] != restarts).then(|| {
        format!(
            "planned {:.400}, and it was {action}, restarts: {restarts}",
            entry.to_string()
        )
    })
}

/// A scalar, or an empty map or list, after the names of the fields that lead to it.
type Leaf = (Vec<String>, Value);

fn leaves(value: &Value) -> Vec<Leaf> {
    let below = |name: &String, child| {
        leaves(child)
            .into_iter()
            .map(|(rest, leaf)| ([vec![name.clone()], rest].concat(), leaf))
            .collect::<Vec<_>>()
    };
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            fields.iter().flat_map(|(name, child)| below(name, child)).collect()
        }
        Value::Array(items) if !items.is_empty() => items.iter().flat_map(leaves).collect(),
        leaf => vec![(Vec::new(), leaf.clone())],
    }
}

/// The values of the field in each item of the lists on the way to it. Null stands for an item that lacks it.
fn values_at<'v>(value: &'v Value, names: &[String]) -> Vec<&'v Value> {
    match (value, names) {
        (_, []) => vec![value],
        (Value::Array(items), _) => items.iter().flat_map(|item| values_at(item, names)).collect(),
        (_, [name, rest @ ..]) => values_at(&value[name], rest),
    }
}

/// `spec.env[A].value` gives spec, env and value, and `labels["a.b"]` gives labels and a.b.
fn field_names(path: &str) -> Vec<String> {
    let step = regex::Regex::new(r#"\["([^"]*)"\]|\[[^\]]*\]|([^.\[]+)"#).expect("a valid pattern");
    step.captures_iter(path)
        .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().to_owned()))
        .collect()
}

fn name_of(kind: &Value, name: &Value) -> String {
    format!("{}/{}", kind.as_str().expect("a kind"), name.as_str().expect("a name"))
}

fn settings(mut object: Value) -> Value {
    let mut metadata = json!({});
    for name in ["labels", "annotations"] {
        let mut entries = object["metadata"][name].as_object().cloned().unwrap_or_default();
        entries.remove("deprecated.daemonset.template.generation");
        entries.remove("kubectl.kubernetes.io/last-applied-configuration");
        if !entries.is_empty() {
            metadata[name] = entries.into();
        }
    }
    if !object["metadata"]["finalizers"].is_null() {
        metadata["finalizers"] = object["metadata"]["finalizers"].clone();
    }
    (object["metadata"], object["status"]) = (metadata, Value::Null);
    object
}
