//! The server's rules for a built-in object as a whole, which two valid halves can break once they are merged.

use super::field::Field;
use super::{Apply, Reason, Refusal};
use crate::diff::{self, quantity::Quantity};
use crate::model::{Selector, Step, Value, WORKLOADS, labels};

/// From this version on the server validates a StatefulSet's pod template.
const STATEFUL_PODS_VALIDATED_SINCE: u32 = 34;

/// Lists in which no two items may share the value of a field.
const UNIQUE: &[(&str, &str)] = &[
    ("containers", "name"),
    ("initContainers", "name"),
    ("volumes", "name"),
    ("ports", "name"),
    ("volumeMounts", "mountPath"),
    ("webhooks", "name"),
];

const PROBES: &[&str] = &["livenessProbe", "readinessProbe", "startupProbe"];

/// Returns the faults that only the stored object has. A fault that the live object has too is one that this server
/// accepts.
pub(super) fn new_faults(apply: &Apply, stored: &Value, live: &Value) -> Vec<Refusal> {
    let mut faults = faults(apply, stored);
    if !faults.is_empty() {
        let accepted = self::faults(apply, live);
        faults.retain(|fault| !accepted.contains(fault));
    }
    faults
}

fn faults(apply: &Apply, object: &Value) -> Vec<Refusal> {
    let (root, mut found) = (apply.root(), Faults(Vec::new()));
    found.labels(&root.child("metadata").child("labels"), object.at("metadata.labels"));
    if apply.key.is_definition() {
        let is_defined = |name: &Value| {
            object
                .at("spec.versions")
                .items()
                .iter()
                .any(|it| it.get("name") == name)
        };
        if !object.at("status.storedVersions").items().iter().all(is_defined) {
            let reason = Reason::Invalid("objects may still be stored in a version that the definition drops");
            found.add(&root.child("spec").child("versions"), reason);
        }
    }
    if !apply.key.is_built_in() || apply.key.is_definition() {
        return found.0;
    }
    let (spec, field) = (object.get("spec"), root.child("spec"));
    found.walk(&field, spec);
    found.walk(&root.child("webhooks"), object.get("webhooks"));
    if apply.key.is("apps", "StatefulSet") && apply.is_server_older_than(STATEFUL_PODS_VALIDATED_SINCE) {
        found.0.retain(|fault| !fault.path.is_under("spec.template.spec"));
    }
    if WORKLOADS.iter().any(|(group, kind)| apply.key.is(group, kind)) {
        let selector = if apply.key.is("", "ReplicationController") {
            Selector::from_labels(spec.get("selector"))
        } else {
            Selector::from_spec(spec.get("selector"))
        };
        if let Some(key) = selector.unmet(spec.at("template.metadata.labels")).next() {
            let label = field.child("template").child("metadata").child("labels").child(key);
            found.add(&label, Reason::SelectorMismatch);
        }
    }
    let ports = spec.get("ports").items();
    if apply.key.is("", "Service") && ports.len() > 1 && ports.iter().any(|port| port.get("name").is_zero()) {
        found.add(
            &field.child("ports"),
            Reason::Invalid("each port needs a name where a Service has several"),
        );
    }
    if apply.key.is("policy", "PodDisruptionBudget") {
        found.at_most_one(&field, spec, ["minAvailable", "maxUnavailable"]);
    }
    if let Some(replicas) = spec.get("replicas").as_int()
        && replicas < 0
    {
        found.add(&field.child("replicas"), Reason::Invalid("it cannot be negative"));
    }
    found.0
}

struct Faults(Vec<Refusal>);

impl Faults {
    fn walk(&mut self, field: &Field, value: &Value) {
        match value {
            Value::Map(_) if field.path.ends_with("metadata.labels") => self.labels(field, value),
            Value::Map(_) if field.is_open_map() => {}
            Value::Map(map) => {
                self.map(field, value);
                for (name, child) in map.iter().filter(|(_, child)| !child.is_scalar()) {
                    self.walk(&field.child(name), child);
                }
            }
            Value::List(items) => {
                self.unique(field, items);
                let keys = field.item_keys(value);
                for (index, item) in items.iter().enumerate().filter(|(_, item)| !item.is_scalar()) {
                    self.walk(&field.item(&keys, index, item), item);
                }
            }
            _ => {}
        }
    }

    fn map(&mut self, field: &Field, map: &Value) {
        let name = field.path.last_field();
        let alternatives: Vec<_> = diff::alternatives(&field.path, field.schema, map).collect();
        match alternatives[..] {
            // An autoscaler takes a target with several values, and uses the one that its type names.
            [_, _, ..] if name == "target" => {}
            [one, other, ..] => self.add(field, Reason::TwoAlternatives(one.into(), other.into())),
            [] if PROBES.contains(&name) => self.add(field, Reason::Invalid("a probe needs a handler")),
            _ => {}
        }
        if ["httpGet", "tcpSocket"].contains(&name) && map.get("port").is_zero() {
            self.add(field, Reason::Invalid("it is left without a port"));
        }
        let refuses_rolling_update = map.get("type").text() == "Recreate"
            || map.get("type").text() == "OnDelete" && field.object.is("apps", "StatefulSet");
        if refuses_rolling_update && !map.get("rollingUpdate").is_null() {
            let kind = format!("type: {}", map.get("type"));
            self.add(field, Reason::TwoAlternatives(kind.into(), "rollingUpdate".into()));
        }
        if field.path.ends_with("containers.resources") || field.path.ends_with("initContainers.resources") {
            self.requests_within_limits(field, map);
        }
        if !map.get("containers").is_null() {
            self.pod(field, map);
        }
    }

    fn pod(&mut self, field: &Field, pod: &Value) {
        let has_volume = |name: &Value| {
            pod.get("volumes")
                .items()
                .iter()
                .any(|volume| volume.get("name") == name)
        };
        for list in ["containers", "initContainers"] {
            for (index, container) in pod.get(list).items().iter().enumerate() {
                let place = field.child(list).item(&[], index, container);
                if container.get("image").is_zero() {
                    self.add(&place.child("image"), Reason::Invalid("a container needs an image"));
                }
                // A StatefulSet's pods also get a volume for each claim template.
                if field.object.is("apps", "StatefulSet") {
                    continue;
                }
                let (mounts, list) = (container.get("volumeMounts"), place.child("volumeMounts"));
                for (index, mount) in mounts.items().iter().enumerate() {
                    if !has_volume(mount.get("name")) {
                        let place = list.item(&list.item_keys(mounts), index, mount);
                        self.add(&place, Reason::Invalid("it mounts a volume that the pod does not have"));
                    }
                }
            }
        }
    }

    fn requests_within_limits(&mut self, field: &Field, resources: &Value) {
        for (resource, request) in resources.get("requests").entries() {
            let limit = Quantity::of(resources.get("limits").get(resource));
            if limit.is_some() && Quantity::of(request) > limit {
                self.add(
                    &field.child("requests").child(resource),
                    Reason::Invalid("the request is above the limit"),
                );
            }
        }
    }

    fn unique(&mut self, field: &Field, items: &[Value]) {
        let list = field.path.0.last().and_then(Step::field);
        let Some((_, key)) = UNIQUE.iter().find(|(name, _)| Some(*name) == list) else {
            return;
        };
        for (index, item) in items.iter().enumerate() {
            let id = item.get(key);
            if !id.is_zero() && items[..index].iter().any(|other| other.get(key) == id) {
                self.add(field, Reason::RepeatedKey((*key).into(), id.clone()));
            }
        }
    }

    fn at_most_one(&mut self, field: &Field, map: &Value, [one, other]: [&str; 2]) {
        if !map.get(one).is_null() && !map.get(other).is_null() {
            self.add(field, Reason::TwoAlternatives(one.into(), other.into()));
        }
    }

    fn labels(&mut self, field: &Field, map: &Value) {
        for (key, value) in map.entries() {
            if labels::check_key(key).and(labels::check_value(value.text())).is_err() {
                self.add(&field.child(key), Reason::InvalidLabel);
            }
        }
    }

    fn add(&mut self, field: &Field, reason: Reason) {
        self.0.push(Refusal::new(field.path.clone(), reason));
    }
}
