//! Argo CD's Applications. They list their objects, and each object carries what was last synced.

mod origin;
mod status;

use std::collections::BTreeSet;

pub use origin::{Origin, short_revision};
pub use status::{has_compared, is_automated};

use super::member::with_last_applied;
use super::{Cluster, Controller, Member, Source, Tool, Via, managers};
use crate::model::{Lookup, Object, ObjectKey, SourceId, SourceKind, SourceStatus, Str, Value};
use crate::yaml;

pub const TRACKING_LABEL: &str = "app.kubernetes.io/instance";
const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";

/// An entry of `status.resources`.
pub struct Resource<'a> {
    pub key: ObjectKey,
    pub api_version: Str,
    /// Argo CD's verdict: `Synced`, `OutOfSync` or `Unknown`. It is empty for an object that Argo CD lists and leaves
    /// alone.
    verdict: &'a str,
    requires_pruning: bool,
}

pub(super) fn resolve<'c>(cluster: &'c dyn Cluster, source: &mut Source<'c>) {
    let definition = cluster.definition(&source.id);
    let application = definition.clone().present();
    let is_suspended = application.is_some_and(|it| it.annotation("argocd.argoproj.io/skip-reconcile") == Some("true"));
    let title = format!("Argo CD Application {}", source.id.name);
    source.controller = Some(Controller {
        tool: Tool::ArgoCd,
        title,
        definition: application,
        is_suspended,
    });
    let members: Vec<_> = match &definition {
        Lookup::Present(application) => {
            describe(application, source);
            listed_members(cluster, application, source)
        }
        Lookup::Pending => Vec::new(),
        // The Application is on the cluster that Argo CD runs on, or may not be read.
        Lookup::Absent | Lookup::Unavailable(_) => {
            source.add_unseen_definition(cluster, "Application", &definition);
            let marked = cluster.marked(&source.id, &source.id.namespace);
            let lasting = marked
                .into_iter()
                .filter(|object| !is_hook(object.body.at("metadata.annotations")));
            lasting
                .map(|object| Member::found(cluster, object, Via::Kind))
                .collect()
        }
    };
    let with_manifest = |member: Member<'c>| match member.live() {
        Some(live) if is_last_applied_current(live) => with_last_applied(cluster, member, Via::Kind),
        _ => Some(member),
    };
    source.members = members.into_iter().filter_map(with_manifest).collect();
    if let Some(application) = application {
        status::add_gaps(cluster, application, source);
    }
}

fn describe(application: &Object, source: &mut Source) {
    let status = application.body.get("status");
    let last_sync = status.get("history").items().last().unwrap_or(&Value::Null);
    source.revision = last_sync.get("id").as_int().and_then(|id| id.try_into().ok());
    source.applied = last_sync.get("deployedAt").time();
    source.status = status.at("sync.status").non_empty().map(|verdict| match verdict {
        "Synced" => SourceStatus::Synced,
        "OutOfSync" => SourceStatus::OutOfSync,
        _ => SourceStatus::Unknown,
    });
    source.chart = Origin::of(last_sync)
        .or_else(|| Origin::of(application.body.get("spec")))
        .map(|origin| origin.to_string());
    source.failure = status::failure(application);
    source.witness = status::witness(application);
}

fn listed_members<'c>(cluster: &'c dyn Cluster, application: &Object, source: &mut Source<'c>) -> Vec<Member<'c>> {
    if let Some(destination) = other_cluster(cluster, application) {
        source.unchecked = Some(format!("deploys to another cluster, {destination}"));
        return Vec::new();
    }
    if application.body.get("status").is_zero() {
        source.unchecked = Some("has no status from Argo CD yet".into());
    }
    let has_verdicts = !application.body.at("status.sync.status").is_zero();
    let has_compared = has_compared(application);
    let mut members = Vec::new();
    for resource in resources(application) {
        let member = Member::named(cluster, resource.key, &resource.api_version, Via::Kind);
        let is_tracked = || member.live().and_then(tracked_by) == Some(&application.key.name);
        if has_verdicts && resource.verdict.is_empty() && !is_tracked() {
            // It is a hook of the type Skip, or another object's copy.
            continue;
        }
        if resource.requires_pruning && has_compared && resource.verdict != "Unknown" {
            source.surplus.extend(member.live());
        } else {
            members.push(member);
        }
    }
    members
}

/// Where the Application deploys to, unless that is here. This cluster may be known to Argo CD by any name.
pub fn other_cluster<'a>(cluster: &dyn Cluster, application: &'a Object) -> Option<&'a str> {
    let destination = application.body.at("spec.destination");
    let name = destination
        .get("server")
        .non_empty()
        .or(destination.get("name").non_empty())?;
    if name == "in-cluster" || name.starts_with("https://kubernetes.default.svc") {
        return None;
    }
    let of_resources = application
        .body
        .at("status.resources")
        .items()
        .iter()
        .map(|it| it.get("namespace").text());
    let namespaces: BTreeSet<_> = of_resources.chain([destination.get("namespace").text()]).collect();
    let has_objects_in = |namespace: &str| {
        let marks = SourceId::new(SourceKind::Argocd, namespace, &application.key.name);
        !cluster.marked(&marks, namespace).is_empty()
    };
    // Every namespace is asked, so that what a snapshot holds does not depend on which list arrives first.
    let found: Vec<_> = namespaces.into_iter().map(has_objects_in).collect();
    if found.contains(&true) { None } else { Some(name) }
}

/// The Applications that manage the object on this cluster.
pub fn managing<'c>(cluster: &'c dyn Cluster, key: &ObjectKey) -> Vec<&'c Object> {
    let mut applications = cluster.applications_listing(key);
    applications.retain(|application| other_cluster(cluster, application).is_none());
    applications
}

/// What the Application manages, hooks aside.
pub fn resources(application: &Object) -> impl Iterator<Item = Resource<'_>> {
    let lasting = application
        .body
        .at("status.resources")
        .items()
        .iter()
        .filter(|resource| !resource.get("hook").is_true());
    lasting.map(|resource| {
        let [group, version, kind, namespace, name, verdict] =
            ["group", "version", "kind", "namespace", "name", "status"].map(|field| resource.get(field).text());
        Resource {
            key: ObjectKey::new(group, kind, namespace, name),
            api_version: if group.is_empty() {
                version.into()
            } else {
                format!("{group}/{version}").into()
            },
            verdict,
            requires_pruning: resource.get("requiresPruning").is_true(),
        }
    })
}

/// The `data` of `argocd-cm`, which is kept where the controller runs.
pub fn settings<'c>(cluster: &'c dyn Cluster, application: &Object) -> &'c Value {
    let namespace = application.body.at("status.controllerNamespace").non_empty();
    let settings = cluster.get(
        "",
        "ConfigMap",
        namespace.unwrap_or(&application.key.namespace),
        "argocd-cm",
    );
    settings
        .present()
        .map_or(&Value::Null, |settings| settings.body.get("data"))
}

/// The name of the Application that tracks the object.
pub fn tracked_by(object: &Object) -> Option<&str> {
    let by_annotation = object.annotation(TRACKING_ID).and_then(|id| {
        let (application, rest) = id.split_once(':')?;
        let (group_kind, place) = rest.split_once(':')?;
        let ((group, kind), (namespace, name)) = (group_kind.split_once('/')?, place.split_once('/')?);
        // An id that describes another object is a copy.
        let namespace = if object.key.namespace.is_empty() { "" } else { namespace };
        (ObjectKey::new(group, kind, namespace, name) == object.key).then_some(application)
    });
    let by_label = || {
        // Ordinary charts set this label too.
        if !object.managers.iter().any(|manager| managers::is_argocd(&manager.name)) {
            return None;
        }
        object
            .label("argocd.argoproj.io/instance")
            .or(object.label(TRACKING_LABEL))
    };
    // An Application outside Argo CD's own namespace is written `<namespace>_<name>`.
    by_annotation
        .or_else(by_label)
        .and_then(|application| application.rsplit('_').next())
}

pub fn is_hook(annotations: &Value) -> bool {
    ["helm.sh/hook", "argocd.argoproj.io/hook"]
        .iter()
        .any(|key| !annotations.get(key).is_null())
}

/// The `source`, or each of the `sources`, of a spec or of an entry in the history.
pub fn repositories(spec: &Value) -> impl Iterator<Item = &Value> {
    // Beside several sources, an entry in the history has a `source` with an empty address.
    let several = spec.get("sources").items();
    let only = Some(spec.get("source")).filter(|source| !source.is_null() && several.is_empty());
    only.into_iter().chain(several)
}

/// The values that are written in a sync or a spec, with each parameter under its own name. Files of values are in Git.
pub fn values(sync: &Value) -> Value {
    let mut entries = Vec::new();
    for helm in repositories(sync).map(|repository| repository.get("helm")) {
        let written = yaml::parse(helm.get("values").text()).unwrap_or_default();
        let values = Some(helm.get("valuesObject"))
            .filter(|object| !object.is_null())
            .unwrap_or(&written);
        entries.extend(values.entries().map(|(key, value)| (key.clone(), value.clone())));
        entries.extend(
            helm.get("parameters")
                .items()
                .iter()
                .map(|it| (it.get("name").text().into(), it.get("value").clone())),
        );
    }
    entries.into_iter().collect()
}

/// An Application's successful syncs by their ids, oldest first.
pub fn syncs(application: &Value) -> Vec<(u32, &Value)> {
    // Argo CD leaves out the id 0 in some versions.
    let id = |sync: &Value| {
        sync.get("id")
            .as_int()
            .and_then(|id| id.try_into().ok())
            .unwrap_or_default()
    };
    application
        .at("status.history")
        .items()
        .iter()
        .map(|sync| (id(sync), sync))
        .collect()
}

/// Whether the last-applied annotation can be trusted as Argo CD's. Last-applied is not Argo CD's after a server-side
/// sync, nor after someone's own `kubectl apply`.
fn is_last_applied_current(live: &Object) -> bool {
    !live.managers.iter().any(|manager| {
        managers::is_argocd(&manager.name) && manager.operation == "Apply"
            || managers::is_persons_tool(&manager.name) && managers::owns_last_applied(manager)
    })
}
