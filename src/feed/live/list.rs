//! Reads a list, page by page and item by item.

use std::sync::Arc;

use serde::Deserialize;

use super::client::{Client, Queue};
use super::fault::Fault;
use super::request::Request;
use super::split::Splitter;
use super::transport::Answer;
use crate::feed::{Detail, Query};
use crate::model::{Object, Str};
use crate::sources::claims;
use crate::sources::helm::record::Storage;

const PAGE_SIZE: &str = "500";
pub const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

pub struct Listing {
    pub objects: Vec<Arc<Object>>,
    /// Where a watch takes over.
    pub version: Str,
    pub is_cached: bool,
}

pub async fn read(client: &Client, query: &Query) -> Result<Listing, Fault> {
    let mut request = Request::selection(query);
    if query.detail == Detail::Metadata {
        request = request.accepting(METADATA_LIST);
    }
    let is_cached = client.cache.serves(client, &query.resource, &query.namespace).await?;
    let mut pages = Pages::open(client, request, is_cached).await?;
    let mut objects = Vec::new();
    while pages.advance(|item| objects.extend(decode(item, query))).await? {}
    Ok(Listing { objects, version: pages.version, is_cached })
}

/// An object that cannot be read hides no other. If something declares it, the `Get` that confirms its absence
/// says what is wrong.
pub fn decode(json: &[u8], query: &Query) -> Option<Arc<Object>> {
    let object = Object::from_json(json, &query.resource)
        .inspect_err(|error| log::warn!("skipping one of the {}: {}", query.resource.plural, Fault::json(error)))
        .ok()?;
    Some(Arc::new(if query.detail == Detail::Metadata { object.into_metadata() } else { object }))
}

pub fn queue_of(query: &Query) -> Queue {
    let is_of_records = Storage::for_resource(&query.resource).is_some()
        && query.selector.split(',').any(|term| term == claims::HELM_RECORDS);
    match query.detail {
        Detail::Metadata if is_of_records => Queue::Rows,
        Detail::Metadata => Queue::Index,
        Detail::Whole => Queue::Bulk,
    }
}

/// A list that is arriving.
pub struct Pages<'a> {
    client: &'a Client,
    request: Request,
    answer: Answer,
    splitter: Splitter,
    version: Str,
}

#[derive(Deserialize)]
pub struct Envelope {
    pub metadata: ListMetadata,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListMetadata {
    resource_version: Str,
    pub r#continue: String,
    pub remaining_item_count: Option<u64>,
}

impl<'a> Pages<'a> {
    /// The cache ignores the limit, but a server that has none for this kind does not.
    pub async fn open(client: &'a Client, request: Request, is_cached: bool) -> Result<Pages<'a>, Fault> {
        let request = request.with("limit", PAGE_SIZE);
        let first = request.clone().with("resourceVersion", if is_cached { "0" } else { "" });
        let answer = client.transport.get(&first).await?;
        Ok(Pages { client, request, answer, splitter: Splitter::of_list(), version: Str::default() })
    }

    /// Reads a little more, and returns whether the list goes on.
    pub async fn advance(&mut self, on_item: impl FnMut(&[u8])) -> Result<bool, Fault> {
        if let Some(chunk) = self.answer.chunk().await? {
            self.client.patience.note_progress();
            self.splitter.push(&chunk, on_item)?;
            return Ok(true);
        }
        let envelope = serde_json::from_slice(self.splitter.envelope());
        let Envelope { metadata } = envelope.map_err(|error| Fault::json(&error))?;
        self.version = metadata.resource_version;
        if metadata.r#continue.is_empty() {
            return Ok(false);
        }
        self.answer = self.client.transport.get(&self.request.clone().with("continue", &metadata.r#continue)).await?;
        self.splitter = Splitter::of_list();
        Ok(true)
    }
}
