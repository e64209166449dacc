//! Decides which lists come from the server's watch cache, which is cheap and may lag, and which from etcd.

use tokio::sync::OnceCell;

use super::client::Client;
use super::fault::Fault;
use super::options::Mode;
use super::request::{PageStart, Request};
use super::split::Envelope;
use crate::feed::{Detail, Query};
use crate::model::{Resource, Str};

/// Objects of these kinds can be huge or very many, so a command has at most this many of them read from etcd. etcd
/// cannot select by label, so for every list the server decodes them all: each release record, each pod, each schema.
const BULKY: [(&str, &str, i64); 4] = [
    ("", "Secret", 250),
    ("", "ConfigMap", 250),
    ("", "Pod", 500),
    ("apiextensions.k8s.io", "CustomResourceDefinition", 10),
];

#[derive(Default)]
pub struct CachePolicy {
    /// For each bulky kind, this says whether the cluster has more objects than its limit.
    has_many: [OnceCell<bool>; BULKY.len()],
}

impl CachePolicy {
    /// Whether the list should come from the cache. A watch must then bring whatever the cache lacks.
    pub async fn should_use_cache(&self, client: &Client, resource: &Resource, namespace: &str) -> Result<bool, Fault> {
        let bulky = BULKY
            .iter()
            .zip(&self.has_many)
            .find(|((group, kind, _), _)| resource.group == *group && resource.kind == *kind);
        match (client.mode, bulky) {
            (Mode::Watch, _) => Ok(resource.watchable),
            (Mode::Once, Some((&(.., most), has_many))) if namespace.is_empty() => has_many
                .get_or_try_init(|| has_more_than(client, resource, most))
                .await
                .copied(),
            (Mode::Once, _) => Ok(false),
        }
    }
}

/// A server that can answer a consistent list from its cache also brings the cache up to date for this request.
async fn has_more_than(client: &Client, resource: &Resource, most: i64) -> Result<bool, Fault> {
    let (namespace, selector) = (Str::default(), Str::default());
    let all = Query {
        resource: resource.clone().into(),
        namespace,
        selector,
        detail: Detail::Metadata,
    };
    let first = Request::page(&all, 1, PageStart::FirstFromEtcd);
    let Envelope { metadata } = client.json(&first).await?;
    Ok(match metadata.remaining_item_count {
        Some(remaining) => remaining >= most,
        None => metadata.continue_.is_some_and(|token| !token.is_empty()),
    })
}
