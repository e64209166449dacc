//! Reads a list, page by page and item by item.

use std::sync::Arc;

use super::client::{Client, Queue};
use super::fault::Fault;
use super::request::{PageStart, Request};
use super::split::{Envelope, Splitter};
use super::transport::Answer;
use crate::feed::{Detail, Query};
use crate::model::{Object, Str};
use crate::sources::helm::record::Storage;
use crate::sources::selectors;

const PAGE_SIZE: u32 = 500;

pub struct Listing {
    pub objects: Vec<Arc<Object>>,
    /// A watch continues from this resource version.
    pub version: Str,
    pub is_cached: bool,
}

pub async fn read(client: &Client, query: &Query) -> Result<Listing, Fault> {
    let is_cached = client
        .cache
        .should_use_cache(client, &query.resource, &query.namespace)
        .await?;
    let mut pages = Pages::open(client, query, is_cached).await?;
    let mut objects = Vec::new();
    while pages.advance(|item| objects.extend(decode(item, query))).await? {}
    Ok(Listing {
        objects,
        version: pages.version,
        is_cached,
    })
}

/// Decodes one item of a list. An object that cannot be read hides no other. If something declares it, the `Get` that
/// confirms its absence says what is wrong.
pub fn decode(json: &[u8], query: &Query) -> Option<Arc<Object>> {
    let object = Object::from_json(json, &query.resource)
        .inspect_err(|error| log::warn!("skipping one of the {}: {}", query.resource.plural, Fault::json(error)))
        .ok()?;
    Some(Arc::new(if query.detail == Detail::Metadata {
        object.into_metadata()
    } else {
        object
    }))
}

pub fn queue_of(query: &Query) -> Queue {
    let is_of_records = Storage::for_resource(&query.resource).is_some()
        && query.selector.split(',').any(|term| term == selectors::HELM_RECORDS);
    match query.detail {
        Detail::Metadata if is_of_records => Queue::RecordMetadata,
        Detail::Metadata => Queue::MetadataLists,
        Detail::Whole => Queue::WholeLists,
    }
}

/// A list that is arriving.
pub struct Pages<'a> {
    client: &'a Client,
    query: &'a Query,
    answer: Answer,
    splitter: Splitter,
    version: Str,
}

impl<'a> Pages<'a> {
    /// Starts to read a list. The server's cache ignores the limit, but a server that has no cache for this kind does
    /// not.
    pub async fn open(client: &'a Client, query: &'a Query, is_cached: bool) -> Result<Pages<'a>, Fault> {
        let start = if is_cached {
            PageStart::FirstFromCache
        } else {
            PageStart::FirstFromEtcd
        };
        let answer = client.transport.get(&Request::page(query, PAGE_SIZE, start)).await?;
        Ok(Pages {
            client,
            query,
            answer,
            splitter: Splitter::default(),
            version: Str::default(),
        })
    }

    /// Reads a little more, and returns whether the list goes on.
    pub async fn advance(&mut self, on_item: impl FnMut(&[u8])) -> Result<bool, Fault> {
        if let Some(chunk) = self.answer.chunk().await? {
            self.client.stall_timer.note_progress();
            self.splitter.push(&chunk, on_item)?;
            return Ok(true);
        }
        let envelope = serde_json::from_slice(self.splitter.envelope());
        let Envelope { metadata } = envelope.map_err(|error| Fault::json(&error))?;
        self.version = metadata.resource_version.unwrap_or_default().into();
        let token = metadata.continue_.unwrap_or_default();
        if token.is_empty() {
            return Ok(false);
        }
        let next_page = Request::page(self.query, PAGE_SIZE, PageStart::Continue(&token));
        self.answer = self.client.transport.get(&next_page).await?;
        self.splitter = Splitter::default();
        Ok(true)
    }
}
