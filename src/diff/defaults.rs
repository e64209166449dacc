//! What the server fills in and what it drops. The schemas of built-in kinds say neither.

use super::quantity::Quantity;
use crate::model::{ObjectKey, Path, Schema, Value};

/// Each entry is the end of a path, and a value that the server gives it, as `Value` prints.
const DEFAULTS: &[(&str, &str)] = &[
    // Pods
    ("spec.dnsPolicy", "ClusterFirst"),
    ("spec.restartPolicy", "Always"),
    ("schedulerName", "default-scheduler"),
    ("spec.terminationGracePeriodSeconds", "30"),
    ("enableServiceLinks", "true"),
    ("preemptionPolicy", "PreemptLowerPriority"),
    ("terminationMessagePath", "/dev/termination-log"),
    ("terminationMessagePolicy", "File"),
    ("ports.protocol", "TCP"),
    ("livenessProbe.timeoutSeconds", "1"),
    ("readinessProbe.timeoutSeconds", "1"),
    ("startupProbe.timeoutSeconds", "1"),
    ("periodSeconds", "10"),
    ("successThreshold", "1"),
    ("failureThreshold", "3"),
    ("httpGet.scheme", "HTTP"),
    ("httpGet.path", "/"),
    ("fieldRef.apiVersion", "v1"),
    ("resourceFieldRef.divisor", "0"),
    ("defaultMode", "420"),
    ("expirationSeconds", "3600"),
    // Workloads
    ("spec.replicas", "1"),
    ("revisionHistoryLimit", "10"),
    ("progressDeadlineSeconds", "600"),
    ("strategy.type", "RollingUpdate"),
    ("strategy.rollingUpdate.maxSurge", "25%"),
    ("strategy.rollingUpdate.maxUnavailable", "25%"),
    ("updateStrategy.type", "RollingUpdate"),
    ("updateStrategy.rollingUpdate.maxSurge", "0"),
    ("updateStrategy.rollingUpdate.maxUnavailable", "1"),
    ("podManagementPolicy", "OrderedReady"),
    ("whenDeleted", "Retain"),
    ("whenScaled", "Retain"),
    ("completions", "1"),
    ("parallelism", "1"),
    ("backoffLimit", "6"),
    ("completionMode", "NonIndexed"),
    ("podReplacementPolicy", "TerminatingOrFailed"),
    ("concurrencyPolicy", "Allow"),
    ("successfulJobsHistoryLimit", "3"),
    ("failedJobsHistoryLimit", "1"),
    ("minReplicas", "1"),
    ("selectPolicy", "Max"),
    (
        "spec.metrics",
        r#"[{"resource":{"name":"cpu","target":{"averageUtilization":80,"type":"Utilization"}},"type":"Resource"}]"#,
    ),
    ("targetCPUUtilizationPercentage", "80"),
    (
        "scaleUp.policies",
        r#"[{"periodSeconds":15,"type":"Pods","value":4},{"periodSeconds":15,"type":"Percent","value":100}]"#,
    ),
    ("scaleUp.stabilizationWindowSeconds", "0"),
    ("scaleDown.stabilizationWindowSeconds", "300"),
    (
        "scaleDown.policies",
        r#"[{"periodSeconds":15,"type":"Percent","value":100}]"#,
    ),
    // Networking
    ("spec.type", "ClusterIP"),
    ("sessionAffinity", "None"),
    ("clientIP.timeoutSeconds", "10800"),
    ("externalTrafficPolicy", "Cluster"),
    ("internalTrafficPolicy", "Cluster"),
    ("ipFamilyPolicy", "SingleStack"),
    ("allocateLoadBalancerNodePorts", "true"),
    ("pathType", "ImplementationSpecific"),
    // Storage
    ("volumeMode", "Filesystem"),
    ("reclaimPolicy", "Delete"),
    ("volumeBindingMode", "Immediate"),
    ("persistentVolumeReclaimPolicy", "Retain"),
    // Secrets, access and admission
    ("type", "Opaque"),
    ("subjects.apiGroup", "rbac.authorization.k8s.io"),
    ("roleRef.apiGroup", "rbac.authorization.k8s.io"),
    ("failurePolicy", "Fail"),
    ("matchPolicy", "Equivalent"),
    ("reinvocationPolicy", "Never"),
    ("webhooks.timeoutSeconds", "10"),
    ("rules.scope", "*"),
    ("resourceRules.scope", "*"),
    ("service.port", "443"),
    ("conversion.strategy", "None"),
];

pub const DEFAULT_TOLERATION_SECONDS: i64 = 300;

/// Fields that the server or its own controllers choose, where a manifest leaves them empty.
const CHOSEN_BY_SERVER: &[&str] = &[
    "clusterIP",
    "clusterIPs",
    "ipFamilies",
    "nodePort",
    "healthCheckNodePort",
    "volumeName",
];

/// Fields in which `false`, `0`, `""` or `{}` says something other than leaving them out does.
const MEANINGFUL_ZEROS: &[&str] = &[
    "automountServiceAccountToken",
    "allowPrivilegeEscalation",
    "enableServiceLinks",
    "hostUsers",
    "containers.securityContext.runAsNonRoot",
    "initContainers.securityContext.runAsNonRoot",
    "runAsUser",
    "runAsGroup",
    "fsGroup",
    "terminationGracePeriodSeconds",
    "tolerationSeconds",
    "defaultMode",
    "items.mode",
    "spec.replicas",
    "revisionHistoryLimit",
    "maxSurge",
    "maxUnavailable",
    "minAvailable",
    "parallelism",
    "completions",
    "backoffLimit",
    "ttlSecondsAfterFinished",
    "startingDeadlineSeconds",
    "successfulJobsHistoryLimit",
    "failedJobsHistoryLimit",
    "stabilizationWindowSeconds",
    "allocateLoadBalancerNodePorts",
    "storageClassName",
    "from.podSelector",
    "from.namespaceSelector",
    "to.podSelector",
    "to.namespaceSelector",
    "podAffinityTerm.labelSelector",
    "podAffinityTerm.namespaceSelector",
    "requiredDuringSchedulingIgnoredDuringExecution.labelSelector",
    "requiredDuringSchedulingIgnoredDuringExecution.namespaceSelector",
    "topologySpreadConstraints.labelSelector",
];

/// The fields of custom resources, by group, in which an empty map switches something on, or selects everything.
const MEANINGFUL_EMPTY_MAPS: &[(&str, &[&str])] = &[
    (
        "argoproj.io",
        &["automated", "orphanedResources", "canary", "blueGreen"],
    ),
    ("cert-manager.io", &["selfSigned"]),
    (
        "monitoring.coreos.com",
        &[
            "podMonitorNamespaceSelector",
            "podMonitorSelector",
            "probeNamespaceSelector",
            "probeSelector",
            "ruleNamespaceSelector",
            "ruleSelector",
            "serviceMonitorNamespaceSelector",
            "serviceMonitorSelector",
        ],
    ),
];

/// Whether `live` is what the server would put at `path`, among its `siblings`, were the field left out.
pub fn is_default(path: &Path, built_in: bool, schema: Schema, live: &Value, siblings: &Value) -> bool {
    if schema.default_value() == Some(live) {
        return true;
    }
    if !built_in {
        return false;
    }
    match path.last_field() {
        "imagePullPolicy" => live.text() == pull_policy(siblings.get("image").text()),
        "targetPort" => live == siblings.get("port"),
        "default" if path.is("spec.limits.default") => is_copied(live, siblings, &["max"]),
        "defaultRequest" => is_copied(live, siblings, &["default", "max", "min"]),
        "policyTypes" => live
            .items()
            .iter()
            .map(Value::text)
            .eq(policy_types(siblings).iter().copied()),
        field => {
            let mut candidates = DEFAULTS
                .iter()
                .filter(|(place, _)| place.ends_with(field) && path.ends_with(place));
            candidates.any(|(_, default)| live.to_string() == *default)
        }
    }
}

/// What the server puts at `path`, among its `siblings`, where the field is left out.
pub fn default_of(key: &ObjectKey, path: &Path, schema: Schema, siblings: &Value) -> Option<Value> {
    if !key.is_built_in() {
        return schema.default_value().cloned();
    }
    let field = path.last_field();
    match field {
        "imagePullPolicy" => return Some(pull_policy(siblings.get("image").text()).into()),
        "targetPort" => return Some(siblings.get("port").clone()),
        "policyTypes" => return Some(policy_types(siblings).iter().copied().map(Value::from).collect()),
        "type" if path.is("type") => return key.is_secret().then(|| "Opaque".into()),
        // These are filled in for a Pod, and not for a pod template.
        "enableServiceLinks" | "preemptionPolicy" if path.0.len() > 2 => return None,
        // A CronJob's template gets none of a Job's defaults.
        _ if path.is_under("spec.jobTemplate") && path.0.len() == 4 => return None,
        // The controller waits for 300 seconds where none are stored.
        "stabilizationWindowSeconds" if path.ends_with("scaleDown.stabilizationWindowSeconds") => return None,
        "completions" if siblings.get("parallelism").as_int().is_some() => return None,
        "apiGroup" if siblings.get("kind").text() == "ServiceAccount" => return None,
        _ => {}
    }
    let (_, default) = DEFAULTS
        .iter()
        .find(|(place, _)| *place != "type" && path.ends_with(place))?;
    Some(serde_json::from_str(default).unwrap_or_else(|_| (*default).into()))
}

/// Whether the map here holds defaults that the server gives only to another `type` than the one among `siblings`.
pub(super) fn is_of_another_type(path: &Path, siblings: &Value) -> bool {
    path.ends_with("updateStrategy.rollingUpdate") && siblings.get("type").text() == "OnDelete"
}

fn policy_types(spec: &Value) -> &'static [&'static str] {
    if spec.get("egress").is_zero() {
        &["Ingress"]
    } else {
        &["Ingress", "Egress"]
    }
}

/// Whether the item is one of the tolerations that admission gives a Pod that has none for their taints. Whoever edits
/// the list comes to own them too.
pub fn is_default_item(key: &ObjectKey, list: &Path, item: &Value, declared: &[Value]) -> bool {
    let covers_it = |own: &Value| {
        ["key", "effect"]
            .iter()
            .all(|name| own.get(name).is_zero() || own.get(name) == item.get(name))
    };
    key.is("", "Pod")
        && list.is("spec.tolerations")
        && ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"].contains(&item.get("key").text())
        && item.get("tolerationSeconds").as_int() == Some(DEFAULT_TOLERATION_SECONDS)
        && !declared.iter().any(covers_it)
}

/// Whether every amount in `live` is copied from one of the `origins`. A LimitRange fills each default amount from the
/// first of its other maps that has one.
fn is_copied(live: &Value, siblings: &Value, origins: &[&str]) -> bool {
    live.entries().all(|(resource, amount)| {
        origins
            .iter()
            .find_map(|origin| Quantity::of(siblings.get(origin).get(resource)))
            == Quantity::of(amount)
    })
}

pub fn is_chosen_by_server(path: &Path) -> bool {
    CHOSEN_BY_SERVER.contains(&path.last_field())
}

pub(super) fn zero_has_meaning(key: &ObjectKey, path: &Path, zero: &Value) -> bool {
    let switches_on = |(group, fields): &(&str, &[&str])| key.group == *group && fields.contains(&path.last_field());
    if zero.as_map().is_some() && MEANINGFUL_EMPTY_MAPS.iter().any(switches_on) {
        return true;
    }
    // Templates print "" for a number that nobody set. Only in a claim does an empty class refuse the default one.
    let is_blank = zero.as_str().is_some() && (!path.ends_with("storageClassName") || key.is("", "PersistentVolume"));
    !is_blank && MEANINGFUL_ZEROS.iter().any(|place| path.ends_with(place))
}

fn pull_policy(image: &str) -> &'static str {
    let (name, is_pinned) = image.split_once('@').map_or((image, false), |(name, _)| (name, true));
    match name.rsplit('/').next().and_then(|last| last.split_once(':')) {
        Some((_, "latest")) => "Always",
        None if !is_pinned => "Always",
        _ => "IfNotPresent",
    }
}
