//! Decides which lists come from the server's watch cache, which is cheap and may lag, and which from etcd.

use tokio::sync::OnceCell;

use super::Mode;
use super::client::Client;
use super::fault::Fault;
use super::list::{Envelope, METADATA_LIST};
use super::request::Request;
use crate::model::Resource;

/// The kinds whose objects can be huge, and how many of them one pass can afford to have read from etcd. etcd cannot
/// select by label, so for every list the server decodes them all: each release record, each custom kind's schema.
const BULKY: [(&str, &str, u64); 3] =
    [("", "Secret", 250), ("", "ConfigMap", 250), ("apiextensions.k8s.io", "CustomResourceDefinition", 10)];

#[derive(Default)]
pub struct CachePolicy {
    /// For each bulky kind, whether the cluster has more than that.
    is_crowded: [OnceCell<bool>; BULKY.len()],
}

impl CachePolicy {
    /// Whatever the cache lacks has to be learnt from a watch.
    pub async fn serves(&self, client: &Client, resource: &Resource, namespace: &str) -> Result<bool, Fault> {
        let bulky = BULKY
            .iter()
            .zip(&self.is_crowded)
            .find(|((group, kind, _), _)| resource.group == *group && resource.kind == *kind);
        match (client.mode, bulky) {
            (Mode::Watch, _) => Ok(resource.watchable),
            (Mode::Once, Some((&(.., most), is_crowded))) if namespace.is_empty() => {
                is_crowded.get_or_try_init(|| has_more_than(client, resource, most)).await.copied()
            }
            (Mode::Once, _) => Ok(false),
        }
    }
}

/// A server that can answer a consistent list from its cache also brings the cache up to date for this request.
async fn has_more_than(client: &Client, resource: &Resource, most: u64) -> Result<bool, Fault> {
    let first = Request::collection(resource, "").with("limit", "1").accepting(METADATA_LIST);
    let Envelope { metadata } = client.json(&first).await?;
    Ok(metadata.remaining_item_count.map_or(!metadata.r#continue.is_empty(), |rest| rest >= most))
}
