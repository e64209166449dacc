//! Whether an autoscaler accounts for a workload's number of replicas.

use crate::diff::{Difference, Owners};
use crate::model::{Lookup, ObjectKey, Value};
use crate::rules::Check;

pub fn explain(check: &Check, workload: &ObjectKey, difference: &Difference, owners: &Owners) -> Option<String> {
    let replicas = difference.live?.as_int().filter(|_| difference.path.is("spec.replicas"))?;
    let [horizontal, keda] = [("autoscaling", "HorizontalPodAutoscaler"), ("keda.sh", "ScaledObject")]
        .map(|(group, kind)| check.cluster.list(group, kind, &workload.namespace));
    let are_unknown = matches!(horizontal, Lookup::Unavailable(_)) || check.cluster.is_dump();

    let live =
        [horizontal, keda].into_iter().filter_map(Lookup::present).flatten().map(|scaler| (&scaler.key, &scaler.body));
    let unseen = check.source.members.iter().filter(|member| matches!(member.live, Lookup::Unavailable(_)));
    let mut scalers = live.chain(unseen.map(|member| (&member.key, member.body())));
    if let Some((scaler, _)) = scalers.find(|(scaler, body)| allows(scaler, body, workload, replicas)) {
        return Some(format!("{scaler} scales it, and {replicas} is within its range."));
    }
    let is_autoscaler =
        |manager: &crate::model::Manager| manager.subresource == "scale" && !check.source.is_hand_edit(manager);
    let is_nobodys = check.cluster.is_dump() && !owners.any(|manager| check.source.is_hand_edit(manager));
    (are_unknown && (owners.only(is_autoscaler) || is_nobodys))
        .then(|| "No person's tool scaled it, and autoscalers cannot be read.".into())
}

fn allows(scaler: &ObjectKey, body: &Value, workload: &ObjectKey, replicas: i64) -> bool {
    let spec = body.get("spec");
    let target = spec.get("scaleTargetRef");
    if scaler.namespace != workload.namespace
        || target.get("name").text() != workload.name
        || target.get("kind").non_empty().unwrap_or("Deployment") != workload.kind
    {
        return false;
    }
    let number = |field, default| spec.get(field).as_int().unwrap_or(default);
    if scaler.kind != "ScaledObject" {
        return (number("minReplicas", 1)..=number("maxReplicas", 0)).contains(&replicas);
    }
    let paused_at = body.at("metadata.annotations").get("autoscaling.keda.sh/paused-replicas").text().parse().ok();
    (number("minReplicaCount", 0)..=number("maxReplicaCount", 100)).contains(&replicas)
        || [spec.get("idleReplicaCount").as_int(), paused_at].contains(&Some(replicas))
}
