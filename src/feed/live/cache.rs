//! Decides which lists come from the server's watch cache, which is cheap and may lag, and which from etcd.

use tokio::sync::OnceCell;

use super::Mode;
use super::client::Client;
use super::fault::Fault;
use super::list::{Envelope, METADATA_LIST};
use super::request::Request;
use crate::model::Resource;
use crate::sources::helm::record::Storage;

/// etcd cannot select by label, so each list of Secrets or ConfigMaps makes the server read every release record.
/// That is affordable up to this many.
const MOST_READ_FROM_ETCD: u64 = 250;

#[derive(Default)]
pub struct CachePolicy {
    /// For each of Helm's storages, whether the cluster has too many objects of its kind.
    is_crowded: [OnceCell<bool>; Storage::ALL.len()],
}

impl CachePolicy {
    /// A watch must follow a list that the cache serves.
    pub async fn serves(&self, client: &Client, resource: &Resource, namespace: &str) -> Result<bool, Fault> {
        match (client.mode, Storage::for_resource(resource)) {
            (Mode::Watch, _) => Ok(resource.watchable),
            (Mode::Once, Some(storage)) if namespace.is_empty() => {
                self.is_crowded[storage as usize].get_or_try_init(|| is_crowded(client, resource)).await.copied()
            }
            (Mode::Once, _) => Ok(false),
        }
    }
}

/// A server that can answer a consistent list from its cache also brings the cache up to date for this one.
async fn is_crowded(client: &Client, resource: &Resource) -> Result<bool, Fault> {
    let first = Request::collection(resource, "").with("limit", "1").accepting(METADATA_LIST);
    let Envelope { metadata } = client.json(&first).await?;
    Ok(metadata.remaining_item_count.map_or(!metadata.r#continue.is_empty(), |rest| rest >= MOST_READ_FROM_ETCD))
}
