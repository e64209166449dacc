//! Fills in what the server copies from one part of an object to another.

use super::field::{Field, set};
use crate::diff;
use crate::model::Value;

pub(super) fn fill_in(root: &Field, object: &mut Value, live: &Value) {
    match (&*root.object.group, &*root.object.kind) {
        ("", "ReplicationController") => {
            copy_pod_labels(object, "spec", "selector");
            copy_pod_labels(object, "metadata", "labels");
        }
        ("batch", "Job") => copy_pod_labels(object, "metadata", "labels"),
        ("", "LimitRange") => change_each(object, "limits", derive_container_defaults),
        ("", "Pod") => {
            change_each(object, "containers", request_the_limits);
            change_each(object, "initContainers", request_the_limits);
            restore_default_tolerations(root, object, live);
        }
        _ => {}
    }
}

/// Gives the field the labels of the workload's pods, where it has none.
fn copy_pod_labels(workload: &mut Value, map: &str, name: &str) {
    let labels = workload.at("spec.template.metadata.labels").clone();
    if let Some(map) = workload.get_mut(map).filter(|map| map.get(name).is_zero()) {
        set(map, name, labels);
    }
}

fn derive_container_defaults(limit: &mut Value) {
    if limit.get("type").text() == "Container" {
        copy_amounts(limit, "max", "default");
        copy_amounts(limit, "default", "defaultRequest");
        copy_amounts(limit, "min", "defaultRequest");
    }
}

/// Makes a container's missing requests equal its limits. The server does this for a Pod, and not for a pod template.
fn request_the_limits(container: &mut Value) {
    if let Some(resources) = container.get_mut("resources") {
        copy_amounts(resources, "limits", "requests");
    }
}

/// Admission gives a Pod its default tolerations again at each update, and those for the devices that it requests.
fn restore_default_tolerations(root: &Field, pod: &mut Value, live: &Value) {
    let Some(spec) = pod.get_mut("spec") else { return };
    let own = spec.get("tolerations").items();
    let list = root.path.field("spec").field("tolerations");
    // The live Pod shows whether this cluster gives any. Somebody may have changed for how long they hold.
    let as_given = live.at("spec.tolerations").items().iter().cloned().map(|mut item| {
        set(
            &mut item,
            "tolerationSeconds",
            Value::Int(diff::DEFAULT_TOLERATION_SECONDS),
        );
        item
    });
    let mut defaults = Vec::new();
    for item in as_given {
        if diff::is_default_item(root.object, &list, &item, own) && !defaults.contains(&item) {
            defaults.push(item);
        }
    }
    let is_for_a_device = |item: &&Value| {
        let mut containers = spec.get("containers").items().iter();
        !own.contains(item) && containers.any(|it| !it.at("resources.requests").get(item.get("key").text()).is_null())
    };
    let for_devices = live.at("spec.tolerations").items().iter().filter(is_for_a_device);
    let tolerations = own
        .iter()
        .cloned()
        .chain(defaults)
        .chain(for_devices.cloned())
        .collect();
    set(spec, "tolerations", tolerations);
}

/// Gives the map `to` each amount of the map `from` that it lacks.
fn copy_amounts(holder: &mut Value, from: &str, to: &str) {
    if holder.get(from).is_zero() {
        return;
    }
    let amounts = holder.get(from).entries().chain(holder.get(to).entries());
    let amounts = amounts.map(|(name, amount)| (name.clone(), amount.clone())).collect();
    set(holder, to, amounts);
}

/// Changes each item of that list in the object's `spec`.
fn change_each(object: &mut Value, list: &str, change: fn(&mut Value)) {
    if let Some(Value::List(items)) = object.get_mut("spec").and_then(|spec| spec.get_mut(list)) {
        items.iter_mut().for_each(change);
    }
}
