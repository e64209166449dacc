//! Finds out which kinds the server has, and again whenever they may have changed.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join_all, try_join};
use serde::Deserialize;
use tokio::select;
use tokio::time::{sleep, timeout};

use super::catalog::Catalog;
use super::client::{Client, Queue};
use super::fault::Fault;
use super::request::{Request, api_path};
use crate::feed::Event;
use crate::model::{Discovery, Lookup, Resource, Str, is_built_in_group, split_api_version};

/// A server that knows neither aggregated form answers in the old one.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
    application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

/// A user who may not watch APIServices gets no sign that a broken group is back.
const RECHECK_BROKEN: Duration = Duration::from_mins(1);

pub async fn keep_discovered(client: &Client, catalog: &Catalog, server_version: &Str) {
    let mut known: Option<Arc<Discovery>> = None;
    loop {
        let (refresh, change) = (client.next_refresh(), catalog.next_change());
        let fail = |fault: &Fault| {
            if known.is_none() {
                client.emit(Event::Discovered(fault.to_lookup()));
            }
        };
        match client.persist(Queue::Index, || discover(client, server_version), fail).await {
            Ok(found) if known.as_ref().is_some_and(|known| is_same(known, &found)) => {}
            Ok(found) => {
                let found = Arc::new(found);
                if let Some(earlier) = known.replace(found.clone()) {
                    let added =
                        found.resources().iter().filter(|new| earlier.exact(&new.api_version(), &new.kind).is_none());
                    added.for_each(|resource| catalog.suspect(&resource.group));
                }
                client.emit(Event::Discovered(Lookup::Present(found)));
            }
            Err(fault) => fail(&fault),
        }
        select! {
            () = refresh => {}
            () = change => {}
            () = catalog.next_search() => {}
            () = sleep(RECHECK_BROKEN), if known.as_ref().is_some_and(|known| !known.broken_groups.is_empty()) => {}
            () = client.link.next_recovery() => {}
        }
    }
}

fn is_same(one: &Discovery, other: &Discovery) -> bool {
    one.resources() == other.resources() && one.broken_groups == other.broken_groups
}

async fn discover(client: &Client, server_version: &Str) -> Result<Discovery, Fault> {
    let (core, named) = (Request::at("/api").accepting(AGGREGATED), Request::at("/apis").accepting(AGGREGATED));
    let roots = try_join(client.json::<Root>(&core), client.json::<Root>(&named));
    let (core, named) = roots.await.map_err(Fault::never_absent)?;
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
        let (group, version) = split_api_version(&api_version);
        match outcome {
            Ok(found) => resources.extend(found.into_iter().filter_map(|found| found.into_resource(group, version))),
            // It was removed between the two requests.
            Err(fault) if fault.is_not_found() && !is_built_in_group(group) => {}
            // No other server stands behind the core group, and a broken connection is nobody's fault in particular.
            Err(fault) if group.is_empty() || matches!(fault, Fault::Connection(_)) => return Err(fault.never_absent()),
            Err(_) if broken_groups.iter().any(|(known, _)| known == group) => {}
            Err(fault) => broken_groups.push((group.into(), fault.to_string())),
        }
    }
    let mut discovery = Discovery::new(server_version.clone(), resources);
    discovery.broken_groups = broken_groups;
    Ok(discovery)
}

/// A broken aggregated API answers 503 or not at all, and is given neither retries nor much time.
async fn describe(client: &Client, api_version: &str) -> Result<Vec<WireResource>, Fault> {
    #[derive(Deserialize)]
    struct ResourceList {
        resources: Option<Vec<WireResource>>,
    }

    let request = Request::at(format!("/{}", api_path(api_version)));
    let limit = client.patience.timeout() / 5 + Duration::from_secs((client.transport.round_trip() * 20).as_secs());
    let attempt = || async {
        let asked = client.json::<ResourceList>(&request);
        // Only the server's own groups have no dot in their names.
        if !api_version.contains('.') {
            return asked.await.map(Ok);
        }
        match timeout(limit, asked).await.unwrap_or(Err(Fault::Silent(limit))) {
            Err(fault) if fault.code() == Some(503) => Ok(Err(fault)),
            outcome => outcome.map(Ok),
        }
    };
    Ok(client.retry(Queue::Prompt, attempt).await??.resources.unwrap_or_default())
}

/// `/api` or `/apis`, in either form. Versions come in order of preference.
#[derive(Deserialize)]
struct Root {
    items: Option<Vec<AggregatedGroup>>,
    groups: Option<Vec<NamedGroup>>,
    versions: Option<Vec<Str>>,
}

enum Listed {
    Described(Vec<WireResource>),
    Stale,
    Named,
}

#[derive(Deserialize)]
struct AggregatedGroup {
    #[serde(default)]
    metadata: GroupMetadata,
    versions: Option<Vec<AggregatedVersion>>,
}

#[derive(Default, Deserialize)]
struct GroupMetadata {
    #[serde(default)]
    name: Str,
}

#[derive(Deserialize)]
struct AggregatedVersion {
    version: Str,
    resources: Option<Vec<WireResource>>,
    #[serde(default)]
    freshness: Str,
}

#[derive(Deserialize)]
struct NamedGroup {
    versions: Option<Vec<NamedVersion>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NamedVersion {
    group_version: Str,
}

/// A resource in either form.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireResource {
    #[serde(alias = "resource")]
    name: Str,
    kind: Str,
    response_kind: Option<ResponseKind>,
    namespaced: bool,
    scope: Str,
    verbs: Option<Vec<Str>>,
}

#[derive(Deserialize)]
struct ResponseKind {
    #[serde(default)]
    kind: Str,
}

impl Root {
    fn into_versions(self) -> Vec<(Str, Listed)> {
        let named = self.groups.into_iter().flatten().flat_map(|group| group.versions.unwrap_or_default());
        let named = self.versions.into_iter().flatten().chain(named.map(|version| version.group_version));
        let mut versions: Vec<_> = named.map(|api_version| (api_version, Listed::Named)).collect();
        for AggregatedGroup { metadata, versions: served } in self.items.unwrap_or_default() {
            for AggregatedVersion { version, resources, freshness } in served.unwrap_or_default() {
                let api_version =
                    if metadata.name.is_empty() { version } else { format!("{}/{version}", metadata.name).into() };
                let described = Listed::Described(resources.unwrap_or_default());
                versions.push((api_version, if freshness == "Stale" { Listed::Stale } else { described }));
            }
        }
        versions
    }
}

impl WireResource {
    /// None for a subresource.
    fn into_resource(self, group: &str, version: &str) -> Option<Resource> {
        let kind = self.response_kind.map_or(self.kind, |response| response.kind);
        let verbs = self.verbs.unwrap_or_default();
        (!kind.is_empty() && !self.name.contains('/')).then(|| Resource {
            group: group.into(),
            version: version.into(),
            kind,
            plural: self.name,
            namespaced: self.namespaced || self.scope == "Namespaced",
            watchable: ["list", "watch"].iter().all(|needed| verbs.iter().any(|verb| verb == needed)),
        })
    }
}
