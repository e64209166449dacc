//! Reads Events, which have had two sets of fields over the years.

use jiff::Timestamp;

use crate::model::{Object, ObjectKey, Value, split_api_version};

/// The characters of the hashes and random suffixes in generated names.
const GENERATED: &str = "bcdfghjklmnpqrstvwxz2456789";

/// A controller changed the number of a workload's pods. A StatefulSet's events give no numbers.
pub struct Scaling<'a> {
    pub replica_set: &'a str,
    pub from: Option<i64>,
    pub to: Option<i64>,
}

/// Reads `Scaled down replica set web-7d9f from 3 to 0`, which older versions end with `to 0` or `to 0 from 3`.
pub fn scaling(event: &Object) -> Option<Scaling<'_>> {
    let words: Vec<_> = event.body.get("message").text().split(' ').collect();
    let after = |word| words.windows(2).find(|pair| pair[0] == word).map(|pair| pair[1]);
    let number = |word| after(word)?.parse().ok();
    match (
        event.body.at("involvedObject.kind").text(),
        event.body.get("reason").text(),
    ) {
        ("Deployment", "ScalingReplicaSet") => Some(Scaling {
            replica_set: after("set")?,
            from: number("from"),
            to: number("to"),
        }),
        ("StatefulSet", "SuccessfulDelete") => Some(Scaling {
            replica_set: "",
            from: None,
            to: None,
        }),
        _ => None,
    }
}

/// The object that the event is about.
pub fn subject(event: &Object) -> ObjectKey {
    let about = event.body.get("involvedObject");
    reference(
        about,
        about.get("namespace").non_empty().unwrap_or(&event.key.namespace),
    )
}

pub fn last_seen(event: &Object) -> Option<Timestamp> {
    let fields = [
        "series.lastObservedTime",
        "lastTimestamp",
        "eventTime",
        "firstTimestamp",
    ];
    fields
        .into_iter()
        .find_map(|field| event.body.at(field).time())
        .or(event.created())
}

pub fn reference(to: &Value, namespace: &str) -> ObjectKey {
    ObjectKey::new(
        split_api_version(to.get("apiVersion").text()).0,
        to.get("kind").text(),
        namespace,
        to.get("name").text(),
    )
}

/// Returns the objects that can have made an object of this name. An event outlives its pod, so the name may be all
/// there is.
pub fn makers(key: &ObjectKey) -> Vec<ObjectKey> {
    let Some((name, suffix)) = key.name.rsplit_once('-') else {
        return Vec::new();
    };
    let is_number = suffix.bytes().all(|byte| byte.is_ascii_digit());
    let is_generated = suffix.chars().all(|c| GENERATED.contains(c));
    let kinds: &[_] = match (&*key.group, &*key.kind) {
        ("", "Pod") if is_generated && suffix.len() == 5 => {
            &[("apps", "ReplicaSet"), ("apps", "DaemonSet"), ("batch", "Job")]
        }
        ("", "Pod") if is_number => &[("apps", "StatefulSet")],
        ("apps", "ReplicaSet") if is_generated => &[("apps", "Deployment")],
        ("batch", "Job") if is_number => &[("batch", "CronJob")],
        _ => &[],
    };
    kinds
        .iter()
        .map(|(group, kind)| ObjectKey::new(group, kind, &key.namespace, name))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pod_is_traced_to_its_deployment_and_not_to_one_whose_name_it_only_starts_with() {
        let deployments = |pod| {
            let all = makers(&ObjectKey::new("", "Pod", "shop", pod))
                .iter()
                .flat_map(makers)
                .collect::<Vec<_>>();
            all.into_iter()
                .filter(|key| key.kind == "Deployment")
                .map(|key| key.name)
                .collect::<Vec<_>>()
        };
        assert_eq!(deployments("web-api-7d9f8b6c54-x7k2p"), ["web-api"]);
        assert!(deployments("web-agent-x7k2p").is_empty());
    }
}
