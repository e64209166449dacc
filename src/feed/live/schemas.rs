//! Fetches an API version's schemas: from its own OpenAPI v3 document, or from the one v2 document of an old server.

use std::sync::Arc;

use tokio::select;
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;

use super::api_changes::ApiChanges;
use super::client::{Client, Queue};
use super::fault::Fault;
use super::openapi::Document;
use super::request::{Request, api_path};
use super::schema_cache::{CachedSchemas, SchemaCache};
use crate::feed::Event;
use crate::model::{Discovery, Lookup, Schemas, Str, split_api_version};

/// These are the first version of Kubernetes to serve OpenAPI v3 by default, and the first that cannot turn it off.
const V3_BY_DEFAULT: u32 = 24;
const V3_ALWAYS: u32 = 27;

pub struct SchemaFetcher {
    minor_version: Option<u32>,
    cache: Option<SchemaCache>,
    /// The v2 document is kept with the generation that it was fetched in, so that all who want it share one request.
    v2: Mutex<Option<(u64, Arc<Document>)>>,
}

impl SchemaFetcher {
    pub fn new(server_version: &Str, cache: Option<SchemaCache>) -> SchemaFetcher {
        SchemaFetcher {
            cache,
            minor_version: Discovery::new(server_version.clone(), []).minor_version(),
            v2: Mutex::default(),
        }
    }

    pub async fn keep_answered(&self, client: &Client, api_changes: &ApiChanges, api_version: &Str) {
        let emit = |schemas| client.emit(Event::Schemas(api_version.clone(), schemas));
        let mut is_known = false;
        loop {
            let (refresh, change) = (
                client.next_refresh(),
                api_changes.next_change_in(split_api_version(api_version).0),
            );
            let on_delay = |fault: &Fault| {
                if !is_known {
                    emit(fault.to_lookup());
                }
            };
            let outcome = client
                .keep_trying(
                    Queue::Urgent,
                    || self.fetch(client, api_version, api_changes.generation()),
                    on_delay,
                )
                .await;
            is_known = outcome.as_ref().is_ok_and(Option::is_some);
            emit(outcome.map_or_else(|fault| fault.to_lookup(), Lookup::from));
            select! {
                () = change => {}
                () = client.link.next_recovery() => {}
                () = refresh, if !is_known => {}
            }
        }
    }

    async fn fetch(&self, client: &Client, api_version: &Str, generation: u64) -> Result<Option<Arc<Schemas>>, Fault> {
        if self.minor_version.is_none_or(|minor| minor >= V3_BY_DEFAULT) {
            match self.fetch_v3(client, api_version).await {
                Err(fault) if fault.is_not_found() && self.minor_version.is_none_or(|minor| minor < V3_ALWAYS) => {}
                outcome => return outcome,
            }
        }
        let document = {
            let mut v2 = self.v2.lock().await;
            match &*v2 {
                Some((fetched_in, document)) if *fetched_in >= generation => document.clone(),
                _ => v2
                    .insert((
                        generation,
                        parse(client.bytes(&Request::at("/openapi/v2")).await?).await?,
                    ))
                    .1
                    .clone(),
            }
        };
        extract(document, api_version).await
    }

    async fn fetch_v3(&self, client: &Client, api_version: &Str) -> Result<Option<Arc<Schemas>>, Fault> {
        let cached = self.cache.as_ref().and_then(|cache| cache.read(api_version));
        let request = Request::at(format!("/openapi/v3/{}", api_path(api_version)))
            .unless_still(cached.as_ref().map(|cached| cached.etag.as_str()));
        let answer = match (client.transport.get(&request).await, cached) {
            (Err(fault), Some(cached)) if fault.code() == Some(304) => return Ok(Some(cached.schemas)),
            (answer, _) => answer?,
        };
        let etag = answer.etag();
        let json = answer.bytes(|| client.stall_timer.note_progress()).await?;
        let schemas = extract(parse(json).await?, api_version).await?;
        if let (Some(cache), Some(etag), Some(schemas)) = (&self.cache, etag, schemas.clone()) {
            cache.write(api_version, &CachedSchemas { etag, schemas });
        }
        Ok(schemas)
    }
}

async fn parse(json: Vec<u8>) -> Result<Arc<Document>, Fault> {
    off_thread(move || Document::parse(&json))
        .await?
        .map(Arc::new)
        .map_err(|error| Fault::json(&error))
}

async fn extract(document: Arc<Document>, api_version: &Str) -> Result<Option<Arc<Schemas>>, Fault> {
    let api_version = api_version.clone();
    off_thread(move || document.schemas(&api_version).map(Arc::new)).await
}

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Fault> {
    spawn_blocking(work)
        .await
        .map_err(|_| Fault::Unreadable("the schemas cannot be read".into()))
}
