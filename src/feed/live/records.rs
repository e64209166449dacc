//! Fetches Helm's release records, and decodes them off the threads that read the network.

use std::borrow::Cow;
use std::num::NonZero;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use foldhash::HashSet;
use serde::Deserialize;
use tokio::sync::Semaphore;
use tokio::task::{JoinHandle, spawn_blocking};

use super::client::{Client, Queue};
use super::fault::Fault;
use super::list::Pages;
use super::request::Request;
use crate::feed::{Detail, Event, RecordQuery, RecordSet};
use crate::model::{Cause, Lookup, Str};
use crate::sources::helm::record::{Depth, Record, RecordKey, Storage};

pub struct Records {
    client: Arc<Client>,
    /// There is a permit for each core. A task that waits here stops reading, which makes the server wait too.
    decoders: Arc<Semaphore>,
}

/// The Secret or ConfigMap around a record.
#[derive(Deserialize)]
struct Stored<'a> {
    metadata: Metadata,
    #[serde(borrow, default)]
    data: Data<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    name: Str,
    namespace: Str,
    resource_version: Str,
}

#[derive(Default, Deserialize)]
struct Data<'a> {
    #[serde(borrow, default)]
    release: Cow<'a, str>,
}

impl Records {
    pub fn new(client: Arc<Client>) -> Records {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Records {
            client,
            decoders: Arc::new(Semaphore::new(cores + 1)),
        }
    }

    pub async fn answer_one(&self, key: RecordKey, seen: Str, depth: Depth) {
        let request = Request::object(&key.storage.resource(), &key.namespace, &key.name, &seen);
        let storage = key.storage;
        let fetch = || async {
            let json = self.client.bytes(&request).await?;
            let decoded = self
                .spawn_decoder(move || Ok(decode(&parse(&json)?, storage, depth)))
                .await;
            decoded
                .await
                .unwrap_or_else(|_| Err(Fault::Unreadable("it cannot be decoded".into())))
        };
        let queue = if depth == Depth::Summary {
            Queue::Background
        } else {
            Queue::Urgent
        };
        let event = |found: Lookup<_>| Event::Record {
            key: key.clone(),
            seen: seen.clone(),
            record: found.and_then(|record| record),
        };
        self.client.answer(queue, fetch, event).await;
    }

    /// This gives up after a lasting fault. The records that are missing at the end are then asked for one by one.
    pub async fn answer_many(&self, query: RecordQuery) {
        let (sent, decoding) = (Mutex::default(), Mutex::default());
        let outcome = tokio::select! {
            outcome = self.client.retry(Queue::WholeLists, || self.read_many(&query, &sent, &decoding)) => outcome,
            silence = self.client.stall_timer.expired() => Err(silence),
        };
        if let Err(fault) = outcome {
            log::info!("cannot list the records: {fault}");
        }
        for decoder in decoding.into_inner().unwrap_or_else(PoisonError::into_inner) {
            decoder.await.unwrap_or_default();
        }
        self.client.emit(Event::RecordsDone(query));
    }

    async fn read_many(
        &self,
        query: &RecordQuery,
        sent: &Mutex<HashSet<(RecordKey, Str)>>,
        decoding: &Mutex<Vec<JoinHandle<()>>>,
    ) -> Result<(), Fault> {
        let (holders, storage, depth) = (query.holders(Detail::Whole), query.storage, query.depth());
        // The cache sends no pages, and over a slow link the server would give up on one answer with all of history.
        let (client, cache) = (&self.client, &self.client.cache);
        let is_cached = query.set == RecordSet::Current
            && cache
                .should_use_cache(client, &holders.resource, &holders.namespace)
                .await?;
        let mut pages = Pages::open(client, &holders, is_cached).await?;
        let mut arrived = Vec::new();
        while pages
            .advance(|item| arrived.extend(parse(item).map(Stored::into_owned)))
            .await?
        {
            for stored in arrived.drain(..) {
                let Metadata {
                    name,
                    namespace,
                    resource_version,
                } = &stored.metadata;
                let key = RecordKey {
                    storage,
                    namespace: namespace.clone(),
                    name: name.clone(),
                };
                let identity = (key, resource_version.clone());
                // A list that broke off starts again from the top.
                if !sent
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert(identity.clone())
                {
                    continue;
                }
                let (client, (key, seen)) = (self.client.clone(), identity);
                let work = move || {
                    client.emit(Event::Record {
                        key,
                        seen,
                        record: decode(&stored, storage, depth),
                    });
                };
                let decoder = self.spawn_decoder(work).await;
                decoding.lock().unwrap_or_else(PoisonError::into_inner).push(decoder);
            }
        }
        Ok(())
    }

    /// Waits for a free core, and starts the work on it.
    async fn spawn_decoder<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
        let core = self.decoders.clone().acquire_owned().await;
        spawn_blocking(move || {
            let _core = core;
            work()
        })
    }
}

impl Stored<'_> {
    fn into_owned(self) -> Stored<'static> {
        Stored {
            metadata: self.metadata,
            data: Data {
                release: self.data.release.into_owned().into(),
            },
        }
    }
}

fn parse(json: &[u8]) -> Result<Stored<'_>, Fault> {
    serde_json::from_slice(json).map_err(|error| Fault::json(&error))
}

fn decode(stored: &Stored, storage: Storage, depth: Depth) -> Lookup<Arc<Record>> {
    match crate::sources::helm::decode(&stored.data.release, storage, depth) {
        Ok(record) => Lookup::Present(Arc::new(record)),
        Err(error) => Lookup::unavailable(Cause::Unreadable, error.to_string()),
    }
}
