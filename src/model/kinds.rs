//! What is known about particular kinds.

use super::{ObjectKey, Path, Value};

/// The groups that the API server serves by itself. Other `k8s.io` groups are custom resources.
const BUILT_IN_GROUPS: &[&str] = &[
    "",
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "apps",
    "autoscaling",
    "batch",
    "certificates.k8s.io",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "events.k8s.io",
    "extensions",
    "flowcontrol.apiserver.k8s.io",
    "networking.k8s.io",
    "node.k8s.io",
    "policy",
    "rbac.authorization.k8s.io",
    "resource.k8s.io",
    "scheduling.k8s.io",
    "settings.k8s.io",
    "storage.k8s.io",
];

/// The built-in kinds that make pods, as group and kind.
pub const WORKLOADS: &[(&str, &str)] = &[
    ("apps", "Deployment"),
    ("apps", "StatefulSet"),
    ("apps", "DaemonSet"),
    ("apps", "ReplicaSet"),
    ("batch", "Job"),
    ("batch", "CronJob"),
    ("", "ReplicationController"),
];

/// Common kinds that have no namespace, beside those named `Cluster...`. The list is used where no server can be asked.
const CLUSTER_SCOPED: &[&str] = &[
    "APIService",
    "CSIDriver",
    "CustomResourceDefinition",
    "IngressClass",
    "MutatingWebhookConfiguration",
    "Namespace",
    "PersistentVolume",
    "PodSecurityPolicy",
    "PriorityClass",
    "RuntimeClass",
    "StorageClass",
    "ValidatingWebhookConfiguration",
];

type GroupAndKind = (&'static str, &'static str);

/// Kinds that are a second view of another kind's objects: the alias's group and kind, then the original's.
/// An empty kind stands for every kind of the group.
const ALIASES: &[(GroupAndKind, GroupAndKind)] = &[
    (("project.openshift.io", "Project"), ("", "Namespace")),
    (
        ("authorization.openshift.io", "Role"),
        ("rbac.authorization.k8s.io", "Role"),
    ),
    (
        ("authorization.openshift.io", "RoleBinding"),
        ("rbac.authorization.k8s.io", "RoleBinding"),
    ),
    (
        ("authorization.openshift.io", "ClusterRole"),
        ("rbac.authorization.k8s.io", "ClusterRole"),
    ),
    (
        ("authorization.openshift.io", "ClusterRoleBinding"),
        ("rbac.authorization.k8s.io", "ClusterRoleBinding"),
    ),
    (("projectcalico.org", ""), ("crd.projectcalico.org", "")),
];

pub fn is_built_in_group(group: &str) -> bool {
    BUILT_IN_GROUPS.contains(&group)
}

impl ObjectKey {
    pub fn looks_cluster_scoped(&self) -> bool {
        CLUSTER_SCOPED.contains(&&*self.kind) || self.kind.starts_with("Cluster") && self.kind != "Cluster"
    }

    pub fn is_built_in(&self) -> bool {
        is_built_in_group(&self.group)
    }

    pub fn is_definition(&self) -> bool {
        self.is("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    /// Whether deleting the object destroys data, so that no fix may delete it.
    pub fn holds_data(&self) -> bool {
        let key = self.original();
        key.is_definition()
            || key.group.is_empty() && ["PersistentVolumeClaim", "PersistentVolume", "Namespace"].contains(&&*key.kind)
    }

    /// Whether applying its manifest brings all of it back. A Secret may hold the only copy of a key, and an operator
    /// may delete a database along with its custom resource.
    pub fn is_disposable(&self) -> bool {
        self.is_built_in() && !self.holds_data() && !self.is_secret()
    }

    /// The object that this one is an alias of, or else itself. Deleting either deletes both.
    pub fn original(&self) -> ObjectKey {
        let is_this = |(group, kind): (&str, &str)| self.group == group && (kind.is_empty() || self.kind == kind);
        let Some((_, (group, kind))) = ALIASES.iter().find(|(alias, _)| is_this(*alias)) else {
            return self.clone();
        };
        ObjectKey::new(
            group,
            if kind.is_empty() { &self.kind } else { kind },
            &self.namespace,
            &self.name,
        )
    }

    /// The pod or pod template in a body of this kind. Custom workloads, such as a Rollout, keep it where Deployments do.
    pub fn pod_template<'a>(&self, body: &'a Value) -> Option<(Path, &'a Value)> {
        if self.is("", "Pod") {
            return Some((Path::default(), body));
        }
        let place = if self.is("batch", "CronJob") {
            "spec.jobTemplate.spec.template"
        } else {
            "spec.template"
        };
        let template = body.at(place);
        (!template.at("spec.containers").is_null()).then(|| (Path::of(place), template))
    }
}
