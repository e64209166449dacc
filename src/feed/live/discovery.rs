//! Finds out which kinds the server has, and again whenever they may have changed.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join_all, try_join};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroup, APIResource, APIResourceList};
use kube::core::discovery::v2::{ACCEPT_AGGREGATED_DISCOVERY_V2, APIGroupDiscovery, APIResourceDiscovery};
use serde::Deserialize;
use tokio::select;
use tokio::time::{sleep, timeout};

use super::api_changes::ApiChanges;
use super::client::{Client, Queue};
use super::fault::Fault;
use super::request::{Request, api_path};
use crate::feed::Event;
use crate::model::{Discovery, Lookup, Resource, Str, is_built_in_group, split_api_version};

/// How often a broken group is checked again. A user who may not watch APIServices gets no sign that a broken group is
/// back.
const RECHECK_BROKEN: Duration = Duration::from_mins(1);

pub async fn keep_discovered(client: &Client, api_changes: &ApiChanges, server_version: &Str) {
    let mut known: Option<Arc<Discovery>> = None;
    loop {
        let (refresh, change) = (client.next_refresh(), api_changes.next_change());
        let fail = |fault: &Fault| {
            if known.is_none() {
                client.emit(Event::Discovered(fault.to_lookup()));
            }
        };
        match client
            .keep_trying(Queue::MetadataLists, || discover(client, server_version), fail)
            .await
        {
            Ok(found) if known.as_ref().is_some_and(|known| is_same(known, &found)) => {}
            Ok(found) => {
                let found = Arc::new(found);
                if let Some(earlier) = known.replace(found.clone()) {
                    let added = found
                        .resources()
                        .iter()
                        .filter(|new| earlier.exact(&new.api_version(), &new.kind).is_none());
                    added.for_each(|resource| api_changes.note_group_changed(&resource.group));
                }
                client.emit(Event::Discovered(Lookup::Present(found)));
            }
            Err(fault) => fail(&fault),
        }
        select! {
            () = refresh => {}
            () = change => {}
            () = api_changes.next_discovery_request() => {}
            () = sleep(RECHECK_BROKEN), if known.as_ref().is_some_and(|known| !known.broken_groups.is_empty()) => {}
            () = client.link.next_recovery() => {}
        }
    }
}

fn is_same(one: &Discovery, other: &Discovery) -> bool {
    one.resources() == other.resources() && one.broken_groups == other.broken_groups
}

async fn discover(client: &Client, server_version: &Str) -> Result<Discovery, Fault> {
    let roots = try_join(Root::fetch(client, "/api"), Root::fetch(client, "/apis"));
    let (core, named) = roots.await.map_err(Fault::not_found_as_unreadable)?;
    let versions = [core.into_versions(), named.into_versions()];
    if versions.iter().any(Vec::is_empty) {
        return Err(Fault::Unreadable("the answer names no API group".into()));
    }
    let described = join_all(versions.into_iter().flatten().map(|(api_version, listed)| async move {
        let resources = match listed {
            Listed::Described(resources) => Ok(resources),
            Listed::Stale => Err(Fault::Unreadable("the service behind it does not answer".into())),
            Listed::Named => describe(client, &api_version).await,
        };
        (api_version, resources)
    }));

    let (mut resources, mut broken_groups) = (Vec::new(), Vec::<(Str, String)>::new());
    for (api_version, outcome) in described.await {
        let (group, _) = split_api_version(&api_version);
        match outcome {
            Ok(found) => resources.extend(found),
            // It was removed between the two requests.
            Err(fault) if fault.is_not_found() && !is_built_in_group(group) => {}
            // The core group is never aggregated, and a broken connection says nothing about one group.
            Err(fault) if group.is_empty() || matches!(fault, Fault::Connection(_)) => {
                return Err(fault.not_found_as_unreadable());
            }
            Err(_) if broken_groups.iter().any(|(known, _)| known == group) => {}
            Err(fault) => broken_groups.push((group.into(), fault.to_string())),
        }
    }
    let mut discovery = Discovery::new(server_version.clone(), resources);
    discovery.broken_groups = broken_groups;
    Ok(discovery)
}

/// Fetches the resources of one API version. A broken aggregated API answers 503 or not at all, and is given neither
/// retries nor much time.
async fn describe(client: &Client, api_version: &str) -> Result<Vec<Resource>, Fault> {
    let request = Request::at(format!("/{}", api_path(api_version)));
    let limit = client.stall_timer.timeout() / 5 + Duration::from_secs((client.transport.round_trip() * 20).as_secs());
    let attempt = || async {
        let asked = client.json::<APIResourceList>(&request);
        // Only the server's own groups have no dot in their names.
        if !api_version.contains('.') {
            return asked.await.map(Ok);
        }
        match timeout(limit, asked).await.unwrap_or(Err(Fault::Silent(limit))) {
            Err(fault) if fault.code() == Some(503) => Ok(Err(fault)),
            outcome => outcome.map(Ok),
        }
    };
    Ok(resources_of(
        api_version,
        client.retry(Queue::Urgent, attempt).await??.resources,
    ))
}

/// This is `/api` or `/apis`. A server that knows no aggregated form answers in the old one, which only names versions.
#[derive(Deserialize)]
struct Root {
    items: Option<Vec<APIGroupDiscovery>>,
    groups: Option<Vec<APIGroup>>,
    versions: Option<Vec<String>>,
}

/// What the root document says of an API version.
enum Listed {
    Described(Vec<Resource>),
    Stale,
    Named,
}

impl Root {
    async fn fetch(client: &Client, path: &str) -> Result<Root, Fault> {
        Root::parse(
            &client
                .bytes(&Request::at(path).accepting(ACCEPT_AGGREGATED_DISCOVERY_V2))
                .await?,
        )
    }

    /// kube's types refuse `"verbs": null`, which the server sends for a resource that has only subresources.
    fn parse(json: &[u8]) -> Result<Root, Fault> {
        let mut document = serde_json::from_slice(json).map_err(|error| Fault::json(&error))?;
        remove_nulls(&mut document);
        serde_json::from_value(document).map_err(|_| Fault::Unreadable("the answer is not a list of API groups".into()))
    }

    /// The versions come in the server's order of preference.
    fn into_versions(self) -> Vec<(Str, Listed)> {
        let mut versions = Vec::new();
        for core_version in self.versions.unwrap_or_default() {
            versions.push((core_version.into(), Listed::Named));
        }
        for group in self.groups.unwrap_or_default() {
            versions.extend(
                group
                    .versions
                    .into_iter()
                    .map(|version| (version.group_version.into(), Listed::Named)),
            );
        }
        for group in self.items.unwrap_or_default() {
            let name = group.metadata.and_then(|metadata| metadata.name).unwrap_or_default();
            for served in group.versions {
                let version = served.version.unwrap_or_default();
                let api_version = if name.is_empty() {
                    version
                } else {
                    format!("{name}/{version}")
                };
                let listed = if served.freshness.as_deref() == Some("Stale") {
                    Listed::Stale
                } else {
                    Listed::Described(resources_of(
                        &api_version,
                        served.resources.into_iter().map(in_old_form),
                    ))
                };
                versions.push((api_version.into(), listed));
            }
        }
        versions
    }
}

fn remove_nulls(value: &mut serde_json::Value) {
    match value {
        serde_json::Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        serde_json::Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(remove_nulls);
        }
        _ => {}
    }
}

fn in_old_form(resource: APIResourceDiscovery) -> APIResource {
    APIResource {
        name: resource.resource.unwrap_or_default(),
        kind: resource
            .response_kind
            .and_then(|response| response.kind)
            .unwrap_or_default(),
        namespaced: resource.scope.as_deref() == Some("Namespaced"),
        verbs: resource.verbs,
        ..APIResource::default()
    }
}

/// Converts the resources that the server lists, and leaves out subresources.
fn resources_of(api_version: &str, served: impl IntoIterator<Item = APIResource>) -> Vec<Resource> {
    let (group, version) = split_api_version(api_version);
    let kinds = served
        .into_iter()
        .filter(|resource| !resource.kind.is_empty() && !resource.name.contains('/'));
    let convert = |resource: APIResource| Resource {
        group: group.into(),
        version: version.into(),
        watchable: ["list", "watch"]
            .iter()
            .all(|needed| resource.verbs.iter().any(|verb| verb == needed)),
        kind: resource.kind.into(),
        plural: resource.name.into(),
        namespaced: resource.namespaced,
    };
    kinds.map(convert).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Go writes an empty list as null where a field has no `omitempty`, as with `verbs`.
    #[test]
    fn resource_with_null_verbs_hides_no_other() {
        let json = r#"{"items": [{"metadata": {"name": "a.example.com"}, "versions": [{"version": "v1", "resources": [
            {"resource": "pods", "responseKind": {"group": "", "version": "", "kind": ""}, "verbs": null},
            {"resource": "things", "responseKind": {"kind": "Thing"}, "scope": "Namespaced", "verbs": ["list", "watch"]}
        ]}]}]}"#;
        let versions = Root::parse(json.as_bytes()).unwrap().into_versions();
        let [(api_version, Listed::Described(resources))] = &versions[..] else {
            panic!("it has not one version")
        };
        assert_eq!(api_version, "a.example.com/v1");
        assert!(matches!(&resources[..], [thing] if thing.plural == "things" && thing.namespaced && thing.watchable));
    }
}
