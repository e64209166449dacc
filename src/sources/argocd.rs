//! Argo CD's Applications. They list their objects, and each object carries what was last synced.

use super::kubectl::with_last_applied;
use super::{Cluster, Controller, Failure, Member, Source, Tool, Via, managers};
use crate::model::{Lookup, Object, ObjectKey, SourceId, SourceKind, Str, Value};
use crate::yaml;

pub const TRACKING_LABEL: &str = "app.kubernetes.io/instance";
const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";

/// An entry of `status.resources`.
pub struct Resource {
    pub key: ObjectKey,
    api_version: Str,
    /// Live, and no longer in the source.
    is_surplus: bool,
}

pub(super) fn resolve<'c>(cluster: &'c dyn Cluster, source: &mut Source<'c>) {
    let definition = cluster.definition(&source.id);
    let title = format!("Argo CD Application {}", source.id.name);
    source.controller =
        Some(Controller { tool: Tool::ArgoCd, title, definition: definition.clone().present(), is_suspended: false });
    let members: Vec<_> = match definition {
        Lookup::Present(application) => {
            describe(application, source);
            listed_members(cluster, application, source)
        }
        Lookup::Pending => Vec::new(),
        // The Application is on the cluster that Argo CD runs on, or may not be read.
        Lookup::Absent | Lookup::Unavailable(_) => {
            let marked = cluster.marked(&source.id, &source.id.namespace);
            let lasting = marked.into_iter().filter(|object| !is_hook(object.body.at("metadata.annotations")));
            lasting.map(|object| Member::found(cluster, object, Via::Kind)).collect()
        }
    };
    let with_manifest = |member: Member<'c>| match member.live() {
        Some(live) if is_last_applied_current(live) => with_last_applied(cluster, member, Via::Kind),
        _ => Some(member),
    };
    source.members = members.into_iter().filter_map(with_manifest).collect();
}

fn describe(application: &Object, source: &mut Source) {
    let status = application.body.get("status");
    let last_sync = status.get("history").items().last().unwrap_or(&Value::Null);
    source.revision = last_sync.get("id").as_int().and_then(|id| id.try_into().ok());
    source.applied = last_sync.get("deployedAt").time();
    source.status = status.at("sync.status").non_empty().map(Str::from);
    source.chart = repositories(application.body.get("spec")).next().map(chart_name);

    let operation = status.get("operationState");
    let has_failed = ["Failed", "Error"].contains(&operation.get("phase").text());
    let failed_objects =
        operation.at("syncResult.resources").items().iter().filter(|it| it.get("status").text() == "SyncFailed");
    let sync = std::iter::once(operation).chain(failed_objects).filter(|_| has_failed);
    let conditions =
        status.get("conditions").items().iter().filter(|condition| condition.get("type").text().ends_with("Error"));
    let mut said: Vec<(_, String)> = Vec::new();
    for message in sync.chain(conditions.clone()).filter_map(|part| part.get("message").non_empty()) {
        if !said.iter().any(|(_, earlier)| earlier.contains(message) || message.contains(earlier)) {
            said.push(("Argo said", message.into()));
        }
    }
    if has_failed || !said.is_empty() {
        let noticed = conditions.filter_map(|condition| condition.get("lastTransitionTime").time()).max();
        let time = operation.get("finishedAt").time().filter(|_| has_failed).or(noticed);
        source.failure = Some(Failure { revision: None, time, said });
    }
}

fn listed_members<'c>(cluster: &'c dyn Cluster, application: &Object, source: &mut Source<'c>) -> Vec<Member<'c>> {
    if let Some(destination) = other_cluster(cluster, application) {
        source.unchecked = Some(format!("deploys to another cluster, {destination}"));
        return Vec::new();
    }
    let mut members = Vec::new();
    for resource in resources(application) {
        let member = Member::named(cluster, resource.key, &resource.api_version, Via::Kind);
        if resource.is_surplus { source.surplus.extend(member.live()) } else { members.push(member) }
    }
    members
}

/// Where the Application deploys to, unless that is here. This cluster may be known to Argo CD by any name.
pub fn other_cluster<'a>(cluster: &dyn Cluster, application: &'a Object) -> Option<&'a str> {
    let destination = application.body.at("spec.destination");
    let name = destination.get("server").non_empty().or(destination.get("name").non_empty())?;
    if name == "in-cluster" || name.starts_with("https://kubernetes.default.svc") {
        return None;
    }
    let namespace = destination.get("namespace").text();
    let marks = SourceId::new(SourceKind::Argocd, namespace, &application.key.name);
    cluster.marked(&marks, namespace).is_empty().then_some(name)
}

/// What the Application manages, hooks aside.
pub fn resources(application: &Object) -> impl Iterator<Item = Resource> {
    let lasting =
        application.body.at("status.resources").items().iter().filter(|resource| !resource.get("hook").is_true());
    lasting.map(|resource| {
        let [group, version, kind, namespace, name] =
            ["group", "version", "kind", "namespace", "name"].map(|field| resource.get(field).text());
        Resource {
            key: ObjectKey::new(group, kind, namespace, name),
            api_version: if group.is_empty() { version.into() } else { format!("{group}/{version}").into() },
            is_surplus: resource.get("requiresPruning").is_true(),
        }
    })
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
    // Ordinary charts set this label too.
    let is_synced = || object.managers.iter().any(|manager| managers::is_argocd(&manager.name));
    let by_label =
        || object.label("argocd.argoproj.io/instance").or(object.label(TRACKING_LABEL)).filter(|_| is_synced());
    // An Application outside Argo CD's own namespace is written `<namespace>_<name>`.
    by_annotation.or_else(by_label).and_then(|application| application.rsplit('_').next())
}

pub fn is_hook(annotations: &Value) -> bool {
    ["helm.sh/hook", "argocd.argoproj.io/hook"].iter().any(|key| !annotations.get(key).is_null())
}

/// The `source`, or each of the `sources`, of a spec or of an entry in the history.
pub fn repositories(spec: &Value) -> impl Iterator<Item = &Value> {
    std::iter::once(spec.get("source")).filter(|source| !source.is_null()).chain(spec.get("sources").items())
}

/// The values that are written in a sync or a spec, with each parameter under its own name. Files of values are in Git.
pub fn values(sync: &Value) -> Value {
    let mut entries = Vec::new();
    for helm in repositories(sync).map(|repository| repository.get("helm")) {
        let written = yaml::parse(helm.get("values").text()).unwrap_or_default();
        let values = Some(helm.get("valuesObject")).filter(|object| !object.is_null()).unwrap_or(&written);
        entries.extend(values.entries().map(|(key, value)| (key.clone(), value.clone())));
        entries.extend(
            helm.get("parameters").items().iter().map(|it| (it.get("name").text().into(), it.get("value").clone())),
        );
    }
    entries.into_iter().collect()
}

/// As in `cart-1.2.0` for a chart, and `apps/cart@main` for a folder.
pub fn chart_name(repository: &Value) -> String {
    let version = repository.get("targetRevision").non_empty().unwrap_or("HEAD");
    match repository.get("chart").non_empty() {
        Some(chart) => format!("{chart}-{version}"),
        None => format!("{}@{version}", repository.get("path").non_empty().unwrap_or(".")),
    }
}

/// An Application's successful syncs by their ids, oldest first.
pub fn syncs(application: &Value) -> Vec<(u32, &Value)> {
    // Argo CD leaves out the id 0 in some versions.
    let id = |sync: &Value| sync.get("id").as_int().and_then(|id| id.try_into().ok()).unwrap_or_default();
    application.at("status.history").items().iter().map(|sync| (id(sync), sync)).collect()
}

/// Last-applied is not Argo CD's after a server-side sync, nor after someone's own `kubectl apply`.
fn is_last_applied_current(live: &Object) -> bool {
    !live.managers.iter().any(|manager| {
        managers::is_argocd(&manager.name) && manager.operation == "Apply"
            || managers::is_persons_tool(&manager.name) && managers::owns_last_applied(manager)
    })
}
