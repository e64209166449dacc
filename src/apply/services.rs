//! What the server does with a Service's addresses and node ports when it is updated.

use super::field::set;
use super::{Apply, Reason, Refusal};
use crate::model::{Path, Step, Value};

/// From this version on, the server keeps what it allocated, and drops what a new type has no use for.
const FORGIVING_SINCE: u32 = 20;

/// The fields of a Service's spec that the server fills in, and that only some types have.
const BY_TYPE: &[&str] = &[
    "clusterIP",
    "clusterIPs",
    "ipFamilies",
    "ipFamilyPolicy",
    "internalTrafficPolicy",
    "externalTrafficPolicy",
    "allocateLoadBalancerNodePorts",
    "healthCheckNodePort",
    "sessionAffinityConfig",
];

pub(super) fn allocate(apply: &Apply, merged: &mut Value, live: &Value) -> Vec<Refusal> {
    let Some(spec) = merged.get_mut("spec") else {
        return Vec::new();
    };
    let (was, is_forgiving) = (live.get("spec"), !apply.is_server_older_than(FORGIVING_SINCE));
    for name in BY_TYPE {
        let is_stale = lacks(name, spec) && spec.get(name) == was.get(name);
        let is_allocated = ["clusterIP", "clusterIPs", "ipFamilies", "healthCheckNodePort"].contains(name);
        if is_stale && (is_forgiving || !is_allocated) {
            set(spec, name, Value::Null);
        } else if is_allocated && is_forgiving && spec.get(name).is_zero() && !lacks(name, spec) {
            set(spec, name, was.get(name).clone());
        }
    }
    let has_node_ports = !lacks("nodePort", spec);
    let Some(Value::List(ports)) = spec.get_mut("ports") else {
        return Vec::new();
    };
    let mut refusals = Vec::new();
    for (index, port) in ports.iter_mut().enumerate() {
        let earlier = was
            .get("ports")
            .items()
            .iter()
            .find(|other| other.get("name").text() == port.get("name").text());
        let allocated = earlier.map_or(&Value::Null, |earlier| earlier.get("nodePort"));
        let is_unset = port.get("nodePort").is_zero();
        if has_node_ports && is_unset && is_forgiving {
            set(port, "nodePort", allocated.clone());
        } else if !has_node_ports && !is_unset {
            let is_known = was
                .get("ports")
                .items()
                .iter()
                .any(|other| other.get("nodePort") == port.get("nodePort"));
            if is_forgiving && is_known {
                set(port, "nodePort", Value::Null);
                continue;
            }
            let path = Path::of("spec.ports").then(Step::item(index, port)).field("nodePort");
            refusals.push(Refusal::new(
                path,
                Reason::Invalid("a Service of this type cannot have a node port"),
            ));
        }
    }
    refusals
}

/// Whether a Service with this spec has no such field.
pub(super) fn lacks(name: &str, spec: &Value) -> bool {
    let kind = spec.get("type").non_empty().unwrap_or("ClusterIP");
    let is_exposed = kind == "NodePort" || kind == "LoadBalancer";
    match name {
        "clusterIP" | "clusterIPs" | "ipFamilies" | "ipFamilyPolicy" | "internalTrafficPolicy" => {
            kind == "ExternalName"
        }
        "externalTrafficPolicy" => !is_exposed && spec.get("externalIPs").is_zero(),
        "nodePort" => !is_exposed,
        "allocateLoadBalancerNodePorts" => kind != "LoadBalancer",
        "healthCheckNodePort" => kind != "LoadBalancer" || spec.get("externalTrafficPolicy").text() != "Local",
        "sessionAffinityConfig" => spec.get("sessionAffinity").text() != "ClientIP",
        _ => false,
    }
}
