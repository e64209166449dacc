//! How two live objects differ, apart from what differs between any two clusters.

use crate::diff::edits::Edit;
use crate::diff::{self, Difference, Kind, Ownership};
use crate::model::{Object, Path, Schema, Step, Value};
use crate::sources::managers;

/// Fields that each cluster fills in by itself, beside the addresses, ports and volumes that its server chooses.
const OWN_TO_A_CLUSTER: &[&str] = &[
    "caBundle",
    "ownerReferences",
    "claimRef",
    "nodeName",
    "subsets",
    "controller-uid",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
    "kubernetes.io/service-account.uid",
];

/// The prefixes of annotations and finalizers that the control plane sets. They are used where no managedFields say so.
const CONTROL_PLANE: &[&str] = &[
    "pv.kubernetes.io/",
    "volume.kubernetes.io/",
    "volume.beta.kubernetes.io/",
    "autoscaling.alpha.kubernetes.io/",
];

/// Compares two live objects. What one side has in addition is no difference where it is a default, since servers
/// differ in which they spell out.
pub fn differences(left: &Object, right: &Object) -> Vec<Edit> {
    let compare = |ours, theirs| diff::compare(&left.key, Schema::UNKNOWN, ours, theirs).into_iter();
    let owners = [left, right].map(Ownership::of);
    let earlier = earlier_side(left, right);
    let by_hand = |side: usize, path: &Path| {
        // Whoever wrote the earlier value of one object did not make the change from it.
        if earlier == Some(side) {
            return None;
        }
        owners[side]
            .owners(path)
            .actor(|it| managers::is_persons_tool(&it.name) && !managers::is_kubectl_apply(it))
    };
    let is_only_left = |difference: &Difference| difference.kind == Kind::Added && difference.declared.is_none();
    let onward = compare(&left.body, &right.body)
        .filter(|difference| difference.kind != Kind::Removed)
        .map(|it| {
            let actor = by_hand(1, &it.live_path).or_else(|| it.declared.and_then(|_| by_hand(0, &it.path)));
            Edit {
                actor,
                ..Edit::from(&it)
            }
        });
    let back = compare(&right.body, &left.body).filter(is_only_left);
    let back = back.map(|it| Edit {
        actor: by_hand(0, &it.live_path),
        ..Edit::from(&it).reversed()
    });
    onward.chain(back).filter(|edit| !always_differs(left, edit)).collect()
}

/// The position of the older side, where both are versions of one object.
fn earlier_side(left: &Object, right: &Object) -> Option<usize> {
    if !is_same_object(left, right) {
        return None;
    }
    let [left, right] = [left, right].map(|object| object.resource_version.parse::<u64>().ok());
    Some(usize::from(right? < left?))
}

pub fn is_same_object(left: &Object, right: &Object) -> bool {
    let uid = left.body.at("metadata.uid");
    !uid.is_null() && uid == right.body.at("metadata.uid")
}

fn always_differs(object: &Object, edit: &Edit) -> bool {
    let path = &edit.path;
    let is_headless = |side: &Option<Value>| side.as_ref().is_some_and(|it| it.text() == "None");
    let is_token_volume = |step: &Step| match step {
        Step::Item { keys, .. } => keys.iter().any(|(_, id)| {
            id.text().starts_with("kube-api-access-") || id.text().starts_with("/var/run/secrets/kubernetes.io/")
        }),
        Step::Field(_) => false,
    };
    diff::is_chosen_by_server(path) && !is_headless(&edit.before) && !is_headless(&edit.after)
        || path.fields().any(|field| OWN_TO_A_CLUSTER.contains(&field))
        || CONTROL_PLANE.iter().any(|prefix| path.last_field().starts_with(prefix))
        || object.key.is("", "ServiceAccount") && path.is_under("secrets")
        || object.key.is("", "Pod") && path.0.iter().any(is_token_volume)
        || object.body.get("type").text() == "kubernetes.io/service-account-token" && path.is_under("data")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(kind: &str, left: &str, right: &str, expected: &[&str]) {
        let [left, right] =
            [left, right].map(|body| Object::new("v1", kind, crate::yaml::parse(body).unwrap(), Box::default()));
        for (left, right) in [(&left, &right), (&right, &left)] {
            let paths: Vec<_> = differences(left, right)
                .iter()
                .map(|edit| edit.path.to_string())
                .collect();
            assert_eq!(paths, expected);
        }
    }

    #[test]
    fn addresses_and_a_newer_servers_defaults_are_no_difference() {
        let old = "{metadata: {uid: a}, spec: {clusterIP: 10.0.0.1, ports: [{port: 80, nodePort: 30001}]}}";
        let new = "{metadata: {uid: b}, status: {x: 1}, spec: {clusterIP: 10.0.0.2, clusterIPs: [10.0.0.2], ipFamilies: [IPv4], \
            ipFamilyPolicy: SingleStack, internalTrafficPolicy: Cluster, ports: [{port: 80, nodePort: 30002}]}}";
        check("Service", old, new, &[]);
    }

    #[test]
    fn headless_service_differs_from_one_with_an_address() {
        check(
            "Service",
            "spec: {clusterIP: None}",
            "spec: {clusterIP: 10.0.0.2}",
            &["spec.clusterIP"],
        );
    }

    #[test]
    fn key_on_one_side_only_is_found_either_way() {
        check("ConfigMap", "data: {a: x}", "data: {a: x, b: z}", &["data.b"]);
    }
}
