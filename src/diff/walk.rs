//! Walks a declared and a live value side by side, with the schema that describes both.

use super::{Difference, Kind, defaults, scalars};
use crate::model::{LAST_APPLIED, ObjectKey, Path, Schema, Shape, Step, Value};

/// Metadata that identifies an object, or that the server keeps. Exported manifests carry it too.
pub const SERVER_METADATA: &[&str] = &[
    "name",
    "namespace",
    "generateName",
    "uid",
    "resourceVersion",
    "generation",
    "selfLink",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "clusterName",
];

/// Annotations that record what was done to an object, and set nothing.
const BOOKKEEPING: &[&str] = &[
    LAST_APPLIED,
    "kubernetes.io/change-cause",
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "meta.helm.sh/release-name",
    "meta.helm.sh/release-namespace",
    "reconcile.fluxcd.io/requestedAt",
    "reconcile.fluxcd.io/forceAt",
    "reconcile.fluxcd.io/resetAt",
    "argocd.argoproj.io/application-set-refresh",
    "argocd.argoproj.io/deletion-approved",
    "argocd.argoproj.io/hydrate",
    "argocd.argoproj.io/refresh",
    "cattle.io/timestamp",
    "kargo.akuity.io/refresh",
    "strimzi.io/manual-rolling-update",
    "strimzi.io/restart",
    "strimzi.io/restart-task",
];

/// The names, under any prefix, of annotations that ask a controller to do something once.
const REQUESTS: &[&str] = &[
    "force-sync",
    "reconcile-requested-at",
    "reloadedAt",
    "restart-at",
    "restarted-at",
    "restartedAt",
];

/// Fields that ask a controller to do something once, by group, kind, the map that holds them and their name.
const REQUEST_FIELDS: &[(&str, &str, &str, &str)] = &[
    ("argoproj.io", "Application", "", "operation"),
    ("argoproj.io", "Rollout", "spec", "restartAt"),
    ("fleet.cattle.io", "GitRepo", "spec", "forceSyncGeneration"),
];

/// Fields that are maps of strings wherever they occur. The server keeps an empty string in those.
pub const STRING_MAPS: &[&str] = &[
    "labels",
    "annotations",
    "data",
    "binaryData",
    "matchLabels",
    "nodeSelector",
];

type IsAlternative = fn(&str) -> bool;

/// Maps in which the server allows only one of certain fields.
const ALTERNATIVES: &[(&[&str], IsAlternative)] = &[
    (&["env", "valueFrom", "volumes"], |field| field != "name"),
    (&["metrics", "target"], |field| field != "type"),
    (
        &[
            "livenessProbe",
            "readinessProbe",
            "startupProbe",
            "preStop",
            "postStart",
        ],
        |field| ["exec", "httpGet", "tcpSocket", "grpc", "sleep"].contains(&field),
    ),
];

pub(super) struct Walk<'k, 'a> {
    pub key: &'k ObjectKey,
    pub built_in: bool,
    pub path: Path,
    pub live_path: Path,
    pub in_atomic_list: bool,
    pub found: Vec<Difference<'a>>,
}

impl<'k, 'a> Walk<'k, 'a> {
    pub fn new(key: &'k ObjectKey) -> Self {
        let (path, live_path) = Default::default();
        Walk {
            key,
            built_in: key.is_built_in(),
            path,
            live_path,
            in_atomic_list: false,
            found: Vec::new(),
        }
    }

    /// Runs `visit` one step further down on each side.
    pub fn descend<T>(&mut self, step: Step, live_step: Step, visit: impl FnOnce(&mut Self) -> T) -> T {
        self.path.0.push(step);
        self.live_path.0.push(live_step);
        let result = visit(self);
        self.path.0.pop();
        self.live_path.0.pop();
        result
    }

    pub fn report(&mut self, kind: Kind, schema: Schema<'a>, declared: Option<&'a Value>, live: Option<&'a Value>) {
        let (path, live_path) = (self.path.clone(), self.live_path.clone());
        self.found.push(Difference {
            kind,
            path,
            live_path,
            declared,
            live,
            in_atomic_list: self.in_atomic_list,
            schema,
        });
    }

    pub fn values(&mut self, schema: Schema<'a>, declared: &'a Value, live: &'a Value) {
        match (declared, live) {
            (Value::Map(_), Value::Map(_)) if self.is_swapped(schema, declared, live) => {
                self.report(Kind::Changed, schema, Some(declared), Some(live));
            }
            (Value::Map(_), Value::Map(_)) => self.maps(schema, declared, live),
            (Value::List(_), Value::List(_)) => self.lists(schema, declared, live),
            _ if scalars::are_equal(self.key, &self.path, schema, declared, live) => {}
            _ => self.report(Kind::Changed, schema, Some(declared), Some(live)),
        }
    }

    /// Compares two maps. Either side may be null, for a map that it lacks.
    pub fn maps(&mut self, schema: Schema<'a>, declared: &'a Value, live: &'a Value) {
        let live_only = live
            .entries()
            .filter(|(name, _)| declared.as_map().is_none_or(|map| map.get(name).is_none()));
        for (name, _) in declared.entries().chain(live_only) {
            if self.is_no_setting(name, declared, live) {
                continue;
            }
            let is_entry = self.is_map_entry(schema, name);
            let step = Step::Field(name.clone());
            self.descend(step.clone(), step, |walk| {
                walk.field(schema, name, is_entry, declared, live);
            });
        }
    }

    fn field(&mut self, parent: Schema<'a>, name: &str, is_entry: bool, declared_in: &'a Value, live_in: &'a Value) {
        let (schema, declared, live) = (parent.field(name), declared_in.get(name), live_in.get(name));
        // A default stays when the field that it came from is edited.
        let is_default = |walk: &Self| {
            let mut siblings = [live_in, declared_in]
                .into_iter()
                .filter(|siblings| !siblings.is_null());
            siblings.any(|siblings| defaults::is_default(&walk.path, walk.built_in, schema, live, siblings))
        };
        match (declared, live) {
            _ if declared == live => {}
            // The server stores a null in a map of strings as "".
            (Value::Null, _) if live.is_zero() && declared_in.as_map().is_some_and(|map| map.get(name).is_some()) => {}
            (Value::Null, _) if !is_entry && is_default(self) => {}
            (Value::Null, _) if self.built_in && defaults::is_of_another_type(&self.path, live_in) => {
                self.report(Kind::Added, schema, None, Some(live));
            }
            (Value::Null, _) => self.added(schema, live, is_entry),
            (_, Value::Null) if parent.lacks(name) => {
                if !declared.is_zero() || matches!(declared, Value::Bool(_) | Value::Int(_)) {
                    self.report(Kind::Unknown, parent, Some(declared), None);
                }
            }
            (_, Value::Null) => self.removed(schema, declared, is_entry),
            _ if !is_entry && self.is_droppable(declared) && self.built_in && is_default(self) => {}
            _ => self.values(schema, declared, live),
        }
    }

    /// Reports a value that is only live. A map counts as added only if something in it is. The entries of a collection
    /// are reported one by one.
    fn added(&mut self, schema: Schema<'a>, live: &'a Value, is_entry: bool) {
        let before = self.found.len();
        match live {
            Value::Bool(_) | Value::Int(_) if !self.built_in && schema.default_value().is_some() => {}
            _ if live.is_zero() && !(is_entry && live.is_scalar()) && self.is_droppable(live) => return,
            Value::Map(map) if !map.is_empty() => {
                self.maps(schema, &Value::Null, live);
                if self.found.len() == before || self.is_collection(schema) {
                    return;
                }
            }
            Value::List(_) if self.has_granular_items(schema, live) => return self.lists(schema, &Value::Null, live),
            _ => {}
        }
        self.found.truncate(before);
        self.report(Kind::Added, schema, None, Some(live));
    }

    /// Reports a value that is only declared. One removal is one difference, however much it took with it.
    fn removed(&mut self, schema: Schema<'a>, declared: &'a Value, is_entry: bool) {
        let before = self.found.len();
        match declared {
            _ if declared.is_zero() && !(is_entry && declared.is_scalar()) && self.is_droppable(declared) => return,
            Value::Map(map) if !map.is_empty() => {
                self.maps(schema, declared, &Value::Null);
                let inside = &self.found[before..];
                let only_unknown = inside.iter().all(|difference| difference.kind == Kind::Unknown);
                if only_unknown || inside.len() == 1 && self.is_collection(schema) {
                    return;
                }
            }
            Value::List(items) if items.len() == 1 && self.has_granular_items(schema, declared) => {
                return self.lists(schema, declared, &Value::Null);
            }
            _ => {}
        }
        let unknown: Vec<_> = self
            .found
            .drain(before..)
            .filter(|difference| difference.kind == Kind::Unknown)
            .collect();
        self.found.extend(unknown);
        self.report(Kind::Removed, schema, Some(declared), None);
    }

    /// Whether the map here holds one of several alternatives, and another than is declared. Neither half of that
    /// change can be undone alone.
    fn is_swapped(&self, schema: Schema, declared: &Value, live: &Value) -> bool {
        let has_its_own =
            |one: &Value, other: &Value| alternatives(&self.path, schema, one).any(|name| other.get(name).is_null());
        self.built_in && has_its_own(declared, live) && has_its_own(live, declared)
    }

    /// Whether the value here means the same as none.
    fn is_droppable(&self, value: &Value) -> bool {
        value.is_zero() && !defaults::zero_has_meaning(self.key, &self.path, value)
    }

    /// Whether the map here is a bag of independent entries, and not one setting with several parts.
    fn is_collection(&self, schema: Schema) -> bool {
        let name = self.path.0.last().and_then(Step::field).unwrap_or_default();
        name == "metadata" || self.path.is("spec") || STRING_MAPS.contains(&name) || is_open_map(schema)
    }

    fn is_map_entry(&self, schema: Schema, name: &str) -> bool {
        let parent = self.path.0.last().and_then(Step::field).unwrap_or_default();
        match schema.shape() {
            Shape::Object { .. } => is_open_map(schema) && *schema.field(name).shape() != Shape::Any,
            _ => STRING_MAPS.contains(&parent),
        }
    }

    /// Whether the field of the map here is identity, status or bookkeeping.
    fn is_no_setting(&self, name: &str, declared: &Value, live: &Value) -> bool {
        let is_alias =
            |alias, other| name == alias && declared.get(alias).is_null() && live.get(other) == live.get(alias);
        let is_request = |&(group, kind, map, field): &(&str, &str, &str, &str)| {
            name == field && self.key.is(group, kind) && self.path == Path::of(map)
        };
        if !self.built_in && REQUEST_FIELDS.iter().any(is_request) {
            return true;
        }
        match self.path.0.last().and_then(Step::field) {
            None if self.path.0.is_empty() => ["apiVersion", "kind", "status"].contains(&name),
            None => {
                self.built_in
                    && self.path.ends_with("volumeClaimTemplates")
                    && ["apiVersion", "kind", "status"].contains(&name)
            }
            Some("metadata") if self.path.0.len() == 1 => SERVER_METADATA.contains(&name),
            Some("metadata") => name == "creationTimestamp",
            Some("annotations") => {
                BOOKKEEPING.contains(&name) || REQUESTS.contains(&name.rsplit('/').next().unwrap_or(name))
            }
            // Helm overwrites whatever the chart declares here.
            Some("labels") => {
                self.path.0.len() == 2 && name == "app.kubernetes.io/managed-by" && live.get(name).text() == "Helm"
            }
            // The server keeps the old and the new name of this field in step.
            Some("spec") if self.built_in => {
                is_alias("serviceAccount", "serviceAccountName")
                    || is_alias("serviceAccountName", "serviceAccount") && !declared.get("serviceAccount").is_zero()
                    || name == "serviceAccount" && !declared.get("serviceAccountName").is_zero()
            }
            Some(_) => false,
        }
    }
}

/// The fields of the built-in map at `path` that are set, among those of which the server allows only one.
pub fn alternatives<'v>(path: &Path, schema: Schema<'v>, map: &'v Value) -> impl Iterator<Item = &'v str> + use<'v> {
    let place = path.last_field();
    let group = ALTERNATIVES.iter().find(|(places, _)| places.contains(&place));
    let set = map
        .entries()
        .filter(|(_, value)| value.as_map().is_some() || !value.is_zero());
    set.map(|(name, _)| name.as_str())
        .filter(move |name| group.is_some_and(|(_, is_alternative)| is_alternative(name)) && !schema.lacks(name))
}

fn is_open_map(schema: Schema) -> bool {
    matches!(schema.shape(), Shape::Object { fields, others: Some(_) } if fields.is_empty())
}
