//! How times, counts and objects are written, alike in the UI and in reports.

use jiff::Timestamp;

use super::ObjectName;

/// Each kind's group, kind, and the short name that `kubectl api-resources` gives.
const SHORT_KINDS: &[(&str, &str, &str)] = &[
    ("", "ConfigMap", "cm"),
    ("", "Endpoints", "ep"),
    ("", "LimitRange", "limits"),
    ("", "Namespace", "ns"),
    ("", "PersistentVolume", "pv"),
    ("", "PersistentVolumeClaim", "pvc"),
    ("", "ResourceQuota", "quota"),
    ("", "Service", "svc"),
    ("", "ServiceAccount", "sa"),
    ("apiextensions.k8s.io", "CustomResourceDefinition", "crd"),
    ("apps", "DaemonSet", "ds"),
    ("apps", "Deployment", "deploy"),
    ("apps", "ReplicaSet", "rs"),
    ("apps", "StatefulSet", "sts"),
    ("autoscaling", "HorizontalPodAutoscaler", "hpa"),
    ("batch", "CronJob", "cj"),
    ("networking.k8s.io", "Ingress", "ing"),
    ("networking.k8s.io", "NetworkPolicy", "netpol"),
    ("policy", "PodDisruptionBudget", "pdb"),
    ("scheduling.k8s.io", "PriorityClass", "pc"),
    ("storage.k8s.io", "StorageClass", "sc"),
];

/// The time from `then` to `now` in its largest whole unit, as in `48s` or `3h`. A clock that runs ahead gives `0s`.
pub fn age(then: Timestamp, now: Timestamp) -> String {
    const MINUTE: i64 = 60;
    const HOUR: i64 = 60 * MINUTE;
    const DAY: i64 = 24 * HOUR;
    const YEAR: i64 = 365 * DAY;
    match now.duration_since(then).as_secs().max(0) {
        seconds @ ..MINUTE => format!("{seconds}s"),
        seconds @ ..HOUR => format!("{}m", seconds / MINUTE),
        seconds if seconds < 2 * DAY => format!("{}h", seconds / HOUR),
        seconds if seconds < 2 * YEAR => format!("{}d", seconds / DAY),
        seconds => format!("{}y", seconds / YEAR),
    }
}

/// Formats a time, as in `2027-01-02 10:28:00Z`.
pub fn utc(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%SZ").to_string()
}

/// Formats a time briefly, as in `01-02 10:28`, for a column whose heading says UTC.
pub fn utc_short(time: Timestamp) -> String {
    time.strftime("%m-%d %H:%M").to_string()
}

/// Formats a time with its age, as in `2027-01-02 10:28:00Z, 14m ago`.
pub fn utc_with_age(time: Timestamp, now: Timestamp) -> String {
    format!("{}, {} ago", utc(time), age(time, now))
}

/// Puts a number before its noun, as in `1 object` and `5 objects`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Names an object briefly, as in `deploy/cart`, which kubectl understands too.
pub fn short_object(object: &ObjectName) -> String {
    let short = SHORT_KINDS
        .iter()
        .find(|(group, kind, _)| object.key.group == *group && object.key.kind == *kind);
    match short {
        Some((_, _, short)) => format!("{short}/{}", object.name),
        None => format!("{}/{}", object.kind.to_lowercase(), object.name),
    }
}

/// Names an object in full, as in `Deployment shop/cart`.
pub fn long_object(object: &ObjectName) -> String {
    match &object.namespace {
        Some(namespace) => format!("{} {namespace}/{}", object.kind, object.name),
        None => format!("{} {}", object.kind, object.name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ObjectKey;

    #[test]
    fn age_takes_the_largest_whole_unit() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let ages = [-5, 59, 60, 3599, 3600, 172_799, 172_800, 63_072_000].map(|seconds| age(at(0), at(seconds)));
        assert_eq!(ages, ["0s", "59s", "1m", "59m", "1h", "47h", "2d", "2y"]);
    }

    #[test]
    fn custom_kind_does_not_borrow_a_built_in_short_name() {
        let short = |group| {
            short_object(&ObjectName::new(
                &ObjectKey::new(group, "Service", "shop", "cart"),
                "v1",
            ))
        };
        assert_eq!([short(""), short("serving.knative.dev")], ["svc/cart", "service/cart"]);
    }
}
