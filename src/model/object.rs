//! A live object, its identity, and the record of which tool wrote which of its fields.

use std::fmt;

use jiff::Timestamp;
use serde::de::{self, MapAccess};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::{Resource, Str, Value};

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The annotation that `kubectl rollout restart` puts in a pod template.
pub const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

#[derive(Clone, Debug)]
pub struct Object {
    pub key: ObjectKey,
    pub api_version: Str,
    pub resource_version: Str,
    /// Everything but `apiVersion`, `kind` and `metadata.managedFields`.
    pub body: Value,
    pub managers: Box<[Manager]>,
}

/// What stays the same about an object across API versions and revisions.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectKey {
    pub kind: Str,
    pub group: Str,
    /// The namespace, which is empty for a cluster-scoped object.
    pub namespace: Str,
    pub name: Str,
}

/// One entry of `metadata.managedFields`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manager {
    #[serde(default, rename = "manager")]
    pub name: Str,
    #[serde(default)]
    pub operation: Str,
    #[serde(default, skip_serializing_if = "Str::is_empty")]
    pub subresource: Str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timestamp>,
    /// The fields that the manager owns. Their JSON is left as text, since it is large and matters only where something
    /// differs.
    #[serde(rename = "fieldsV1", skip_serializing_if = "Option::is_none")]
    pub fields: Option<Box<RawValue>>,
}

impl Object {
    /// Reads what the server sent. List items name no kind, so the resource supplies it.
    pub fn from_json(json: &[u8], resource: &Resource) -> serde_json::Result<Object> {
        let Wire { body, managers } = serde_json::from_slice(json)?;
        Ok(Object::new(&resource.api_version(), &resource.kind, body, managers))
    }

    pub fn new(api_version: &str, kind: &str, body: Value, managers: Box<[Manager]>) -> Object {
        let metadata = body.get("metadata");
        let group = split_api_version(api_version).0;
        Object {
            key: ObjectKey::new(
                group,
                kind,
                metadata.get("namespace").text(),
                metadata.get("name").text(),
            ),
            api_version: api_version.into(),
            resource_version: metadata.get("resourceVersion").text().into(),
            body,
            managers,
        }
    }

    /// Keeps only what an index of a whole kind is read for.
    pub fn into_metadata(mut self) -> Object {
        const KEPT: [&str; 5] = [
            "deletionTimestamp",
            "labels",
            "annotations",
            "ownerReferences",
            "creationTimestamp",
        ];
        if let Some(body) = self.body.as_map_mut() {
            body.retain(|key, _| key == "metadata");
        }
        if let Some(metadata) = self.body.get_mut("metadata").and_then(Value::as_map_mut) {
            metadata.retain(|key, _| KEPT.contains(&key));
        }
        // The fields of a Secret or a ConfigMap name its keys, which spares a request for each that a pod refers to.
        if !self.key.is_config() || self.label("owner") == Some("helm") {
            self.managers.iter_mut().for_each(|manager| manager.fields = None);
        }
        self
    }

    pub fn labels(&self) -> &Value {
        self.body.get("metadata").get("labels")
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels().get(key).as_str()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.body.get("metadata").get("annotations").get(key).as_str()
    }

    pub fn owners(&self) -> &[Value] {
        self.body.get("metadata").get("ownerReferences").items()
    }

    /// The reference to the owner that manages it.
    pub fn controller(&self) -> Option<&Value> {
        self.owners().iter().find(|owner| owner.get("controller").is_true())
    }

    /// The condition of that type in its status, or null.
    pub fn condition(&self, name: &str) -> &Value {
        let conditions = self.body.get("status").get("conditions").items();
        conditions
            .iter()
            .find(|condition| condition.get("type").text() == name)
            .unwrap_or(&Value::Null)
    }

    pub fn is_being_deleted(&self) -> bool {
        !self.body.get("metadata").get("deletionTimestamp").is_null()
    }

    pub fn created(&self) -> Option<Timestamp> {
        self.body.get("metadata").get("creationTimestamp").time()
    }
}

impl ObjectKey {
    pub fn new(group: &str, kind: &str, namespace: &str, name: &str) -> ObjectKey {
        // Old servers show the same objects under `extensions` and under the group that they moved to.
        let group = match (group, kind) {
            ("extensions", "Ingress" | "NetworkPolicy") => "networking.k8s.io",
            ("extensions", "Deployment" | "DaemonSet" | "ReplicaSet") => "apps",
            ("extensions", "PodSecurityPolicy") => "policy",
            _ => group,
        };
        ObjectKey {
            kind: kind.into(),
            group: group.into(),
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group == group
    }

    pub fn is_secret(&self) -> bool {
        self.is("", "Secret")
    }

    /// Whether the object is of one of the two kinds that pods read their settings from.
    pub fn is_config(&self) -> bool {
        self.is_secret() || self.is("", "ConfigMap")
    }
}

impl fmt::Display for ObjectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

/// Splits `apps/v1` into group and version. The core group is empty.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

/// An object, or its metadata, with the managers set aside in the same pass over the bytes.
struct Wire {
    body: Value,
    managers: Box<[Manager]>,
}

impl<'de> Deserialize<'de> for Wire {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(WireVisitor { in_metadata: false })
    }
}

struct WireVisitor {
    in_metadata: bool,
}

impl<'de> de::DeserializeSeed<'de> for WireVisitor {
    type Value = Wire;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Wire, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> de::Visitor<'de> for WireVisitor {
    type Value = Wire;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a Kubernetes object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Wire, A::Error> {
        let (mut entries, mut managers) = (Vec::new(), Box::default());
        while let Some(key) = access.next_key::<Str>()? {
            match (self.in_metadata, key.as_str()) {
                (false, "apiVersion" | "kind") => drop(access.next_value::<de::IgnoredAny>()?),
                (false, "metadata") => {
                    let metadata = access.next_value_seed(WireVisitor { in_metadata: true })?;
                    managers = metadata.managers;
                    entries.push((key, metadata.body));
                }
                (true, "managedFields") => managers = access.next_value::<Option<_>>()?.unwrap_or_default(),
                _ => entries.push((key, access.next_value()?)),
            }
        }
        Ok(Wire {
            body: Value::Map(entries.into()),
            managers,
        })
    }
}
