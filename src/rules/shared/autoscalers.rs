//! Whether an autoscaler accounts for a workload's number of replicas.

use crate::diff::{Difference, Owners};
use crate::model::{Cause, Gap, Lookup, Manager, ObjectKey, Value};
use crate::rules::Check;
use crate::sources::Member;

pub(super) fn explain(check: &Check, workload: &ObjectKey, difference: &Difference, owners: &Owners) -> Option<String> {
    if !difference.path.is("spec.replicas") {
        return None;
    }
    let replicas = difference.live?.as_int()?;
    let [horizontal, keda] = [("autoscaling", "HorizontalPodAutoscaler"), ("keda.sh", "ScaledObject")]
        .map(|(group, kind)| check.cluster.list(group, kind, &workload.namespace));

    let live = [horizontal.clone(), keda]
        .into_iter()
        .filter_map(Lookup::present)
        .flatten();
    let unseen = check
        .source
        .members
        .iter()
        .filter(|member| matches!(member.live, Lookup::Unavailable(_)));
    let mut scalers = live
        .map(|it| (&it.key, &it.body))
        .chain(unseen.map(|member| (&member.key, member.body())));
    if let Some((scaler, _)) = scalers.find(|(scaler, body)| allows(scaler, body, workload, replicas)) {
        return Some(format!("{scaler} scales it, and {replicas} is within its range."));
    }
    if owners.any(|manager| check.source.is_hand_edit(manager)) {
        return None;
    }
    // No autoscaler but KEDA takes a workload to 0.
    if replicas > 0
        && let Some(scaler) = check
            .source
            .members
            .iter()
            .find(|member| is_other_scaler(member, workload))
    {
        return Some(format!("{} scales it.", scaler.key));
    }

    let reason = "Nobody is recorded as having scaled it by hand, and the autoscalers cannot be read.".to_owned();
    if check
        .cluster
        .confirm_whole_list("HorizontalPodAutoscaler")
        .present()
        .is_none()
    {
        return Some(reason);
    }
    let Lookup::Unavailable(why) = horizontal else {
        return None;
    };
    if owners.only(|manager: &Manager| manager.subresource == "scale") {
        return Some(reason);
    }
    if replicas == 0 || !owners.managers.is_empty() {
        return None;
    }
    if why.cause == Cause::Forbidden {
        let advice = format!(
            "Nobody is recorded as having scaled {workload}, so only the autoscalers can tell whether that is drift."
        );
        let what = format!("HorizontalPodAutoscalers in namespace \"{}\"", workload.namespace);
        check.cluster.report_gap(
            &why,
            Gap {
                what,
                reason: why.reason.clone(),
                advice: Some(advice),
            },
        );
    }
    Some(reason)
}

fn allows(scaler: &ObjectKey, body: &Value, workload: &ObjectKey, replicas: i64) -> bool {
    let spec = body.get("spec");
    if scaler.namespace != workload.namespace || !names(spec.get("scaleTargetRef"), workload) {
        return false;
    }
    let number = |field, default| spec.get(field).as_int().unwrap_or(default);
    if scaler.kind != "ScaledObject" {
        return (number("minReplicas", 1)..=number("maxReplicas", 0)).contains(&replicas);
    }
    let paused_at = body
        .at("metadata.annotations")
        .get("autoscaling.keda.sh/paused-replicas")
        .text()
        .parse()
        .ok();
    (number("minReplicaCount", 0)..=number("maxReplicaCount", 100)).contains(&replicas)
        || [spec.get("idleReplicaCount").as_int(), paused_at].contains(&Some(replicas))
}

/// Whether the member is a custom autoscaler that the source declares, or the cluster-proportional-autoscaler, which
/// takes a flag.
fn is_other_scaler(member: &Member, workload: &ObjectKey) -> bool {
    if member.key.namespace != workload.namespace || member.live().is_none() {
        return false;
    }
    if let Some((_, pod)) = member.key.pod_template(member.body()) {
        let flag = format!("--target={}/{}", workload.kind, workload.name);
        let containers = pod.at("spec.containers").items().iter();
        let mut words = containers.flat_map(|it| it.get("command").items().iter().chain(it.get("args").items()));
        return words.any(|word| word.text().eq_ignore_ascii_case(&flag));
    }
    let is_known = ["HorizontalPodAutoscaler", "ScaledObject"].contains(&&*member.key.kind);
    !is_known && names(member.body().at("spec.scaleTargetRef"), workload)
}

fn names(target: &Value, workload: &ObjectKey) -> bool {
    target.get("name").text() == workload.name
        && target.get("kind").non_empty().unwrap_or("Deployment") == workload.kind
}
