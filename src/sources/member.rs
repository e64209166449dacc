//! One object of a source: as it is declared, and as it is live.

use std::borrow::Cow;
use std::cell::OnceCell;

use super::applier::Applier;
use super::{Cluster, Via, managers};
use crate::apply::Prediction;
use crate::diff::{self, Difference};
use crate::model::{
    Cause, Declared, LAST_APPLIED, Lookup, Object, ObjectKey, Origin, Path, Resource, Schema, Shape, Str, Value,
    split_api_version,
};

pub struct Member<'c> {
    pub key: ObjectKey,
    pub api_version: Str,
    /// The object's manifest, or `None` if the source names the object but keeps no manifest of it.
    pub declared: Option<Cow<'c, Declared>>,
    pub live: Lookup<&'c Object>,
    /// This is false if the server is known not to serve `api_version`. `live` is then at another version, if any.
    pub is_served: bool,
    /// Whether the live object came without its managedFields, so that it may have had any writer.
    pub has_unknown_writers: bool,
    pub applied: Applied<'c>,
    pub schema: Schema<'c>,
    /// What applies the member, where that is not its own source's tool.
    pub applier: Option<Applier>,
    /// What applying the member would do. `Source::predict` fills it in.
    pub(super) prediction: OnceCell<Option<Box<Prediction>>>,
}

/// What the source's applier last sent for the object.
pub enum Applied<'c> {
    AsDeclared,
    Earlier(Cow<'c, Declared>),
    Unknown,
}

impl<'c> Member<'c> {
    pub fn declared(cluster: &'c dyn Cluster, declared: Cow<'c, Declared>, default_namespace: &str, via: Via) -> Self {
        let named = Member::named(cluster, declared.key(default_namespace), declared.api_version(), via);
        Member {
            declared: Some(declared),
            ..named
        }
    }

    /// Makes a member for an object whose manifest is unknown.
    pub fn named(cluster: &'c dyn Cluster, mut key: ObjectKey, api_version: &str, via: Via) -> Self {
        let mut is_served = true;
        let resource = match cluster.discovery() {
            Lookup::Absent => Lookup::unavailable(Cause::NotRecorded, "there is no cluster to ask"),
            discovery => discovery.and_then(|discovery| {
                let group = split_api_version(api_version).0;
                let broken = discovery
                    .broken_groups
                    .iter()
                    .find(|(broken, _)| broken == group || broken == api_version);
                match (discovery.exact(api_version, &key.kind), broken) {
                    (Some(resource), _) => Lookup::Present(resource),
                    (None, Some((_, reason))) => Lookup::unavailable(Cause::Unreachable, reason),
                    (None, None) if discovery.partial => Lookup::unavailable(
                        Cause::NotRecorded,
                        format!("the dump holds no {} of {api_version}", key.kind),
                    ),
                    (None, None) => {
                        if cluster.confirm_not_served(api_version, &key.kind).is_pending() {
                            return Lookup::Pending;
                        }
                        is_served = false;
                        discovery.preferred(&key.group, &key.kind).into()
                    }
                }
            }),
        };
        if resource
            .as_ref()
            .present()
            .map_or_else(|| key.looks_cluster_scoped(), |resource| !resource.namespaced)
        {
            key.namespace = Str::default();
        }
        let live = resource
            .clone()
            .and_then(|resource| cluster.object(resource, &key.namespace, &key.name, via));
        let schema = match resource {
            Lookup::Present(resource) if is_served => schema(cluster, resource, &live),
            _ => Schema::UNKNOWN,
        };
        Member {
            has_unknown_writers: matches!(live, Lookup::Present(live) if live.managers.is_empty()) && cluster.is_dump(),
            live,
            schema,
            key,
            api_version: api_version.into(),
            declared: None,
            is_served,
            applied: Applied::AsDeclared,
            applier: None,
            prediction: OnceCell::new(),
        }
    }

    /// Makes a member for an object that is known by its marks alone.
    pub fn found(cluster: &'c dyn Cluster, marked: &Object, via: Via) -> Self {
        Member::named(cluster, marked.key.clone(), &marked.api_version, via)
    }

    /// Makes a member for a manifest whose live side does not matter.
    pub fn transient(declared: &'c Declared, default_namespace: &str) -> Self {
        Member {
            key: declared.likely_key(default_namespace),
            api_version: declared.api_version().into(),
            declared: Some(Cow::Borrowed(declared)),
            live: Lookup::Absent,
            is_served: true,
            has_unknown_writers: false,
            applied: Applied::Unknown,
            applier: None,
            prediction: OnceCell::new(),
            schema: Schema::UNKNOWN,
        }
    }

    /// The same member at another time.
    pub fn as_it_was<'a>(&'a self, declared: Option<&'a Declared>, live: &'a Object) -> Member<'a> {
        Member {
            key: self.key.clone(),
            api_version: self.api_version.clone(),
            declared: declared.map(Cow::Borrowed),
            live: Lookup::Present(live),
            is_served: self.is_served,
            has_unknown_writers: self.has_unknown_writers,
            applied: Applied::Unknown,
            applier: None,
            prediction: OnceCell::new(),
            schema: self.schema,
        }
    }

    pub fn live(&self) -> Option<&'c Object> {
        self.live.as_ref().present().copied()
    }

    /// The declared body or, where that is unknown, the live one.
    pub fn body(&self) -> &Value {
        self.declared
            .as_ref()
            .map(|declared| &declared.body)
            .or(self.live().map(|live| &live.body))
            .unwrap_or(&Value::Null)
    }

    /// How the live object departs from the declared one. Where that is unknown, all that is live counts as added.
    pub fn differences(&self) -> Vec<Difference<'_>> {
        let declared = self.declared.as_ref().map_or(&Value::Null, |declared| &declared.body);
        match self.live() {
            Some(live) if self.is_served => diff::compare(&self.key, self.schema, declared, &live.body),
            _ => Vec::new(),
        }
    }

    /// Whether the applier has already sent `declared` for this place.
    pub fn was_applied(&self, path: &Path, declared: Option<&Value>) -> bool {
        match &self.applied {
            Applied::AsDeclared => true,
            Applied::Earlier(earlier) => path.find(&earlier.body) == declared,
            Applied::Unknown => false,
        }
    }
}

/// Returns the schema of the kind. A custom resource's defaults are in its definition alone before OpenAPI v3, and
/// until a new kind's schema is published. They matter only to what a person's tool wrote.
fn schema<'c>(cluster: &'c dyn Cluster, resource: &Resource, live: &Lookup<&Object>) -> Schema<'c> {
    let schemas = cluster.schemas(&resource.api_version());
    let schema = schemas
        .clone()
        .present()
        .map_or(Schema::UNKNOWN, |schemas| schemas.of(&resource.kind));
    let is_edited = |live: &Object| {
        live.managers
            .iter()
            .any(|manager| managers::is_persons_tool(&manager.name))
    };
    let lacks_defaults = matches!(live, Lookup::Present(live) if !live.key.is_built_in() && is_edited(live))
        && (cluster.is_older_than(24) || *schema.shape() == Shape::Any && !schemas.is_pending());
    if !lacks_defaults {
        return schema;
    }
    let name = format!("{}.{}", resource.plural, resource.group);
    let definition = cluster
        .get("apiextensions.k8s.io", "CustomResourceDefinition", "", &name)
        .present();
    let mut versions = definition
        .into_iter()
        .flat_map(|definition| definition.body.at("spec.versions").items());
    let version = versions.find(|version| version.get("name").text() == resource.version);
    version.map_or(schema, |version| {
        schema.with_definition(version.at("schema.openAPIV3Schema"))
    })
}

/// The manifest in the object's last-applied annotation, unless that was copied from another object.
pub fn last_applied(object: &Object) -> Option<Declared> {
    let declared = Declared::new(
        serde_json::from_str(object.annotation(LAST_APPLIED)?).ok()?,
        Vec::new(),
        Origin::Unknown,
    );
    let key = declared.key(&object.key.namespace);
    let is_same_namespace = key.namespace == object.key.namespace || object.key.namespace.is_empty();
    (key.is(&object.key.group, &object.key.kind) && key.name == object.key.name && is_same_namespace)
        .then_some(declared)
}

/// Gives a member the manifest that its live object carries. Returns `None` if the object has been deleted meanwhile.
pub(super) fn with_last_applied<'c>(cluster: &'c dyn Cluster, member: Member<'c>, via: Via) -> Option<Member<'c>> {
    let Some(live) = member.live() else {
        return (!matches!(member.live, Lookup::Absent)).then_some(member);
    };
    let declared =
        last_applied(live).map(|declared| Member::declared(cluster, Cow::Owned(declared), &live.key.namespace, via));
    // A manifest of a version that is no longer served has another shape than the live object, so it is as good as unknown.
    Some(declared.filter(|declared| declared.is_served).unwrap_or(member))
}
