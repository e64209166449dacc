//! Runs one task for each need.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use foldhash::HashMap;
use tokio::runtime::{self, Handle};
use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio::time::timeout;

use super::api_changes::ApiChanges;
use super::client::{Client, Queue};
use super::discovery::keep_discovered;
use super::error::ConnectError;
use super::fault::Fault;
use super::list;
use super::options::Mode;
use super::records::Records;
use super::request::{Request, is_possible_name};
use super::schema_cache::SchemaCache;
use super::schemas::SchemaFetcher;
use super::watch::keep_listed;
use crate::feed::{Address, Event, Feed, Need, Query};
use crate::model::{Lookup, Object, Str};

/// Other requests wait at most this long for the lists from which the UI's first rows are drawn.
const HEAD_START: Duration = Duration::from_secs(1);

pub struct LiveFeed {
    runtime: Runtime,
    shared: Arc<Shared>,
    /// These tasks go on after their first answer.
    long_running: HashMap<Need, AbortHandle>,
}

struct Shared {
    client: Arc<Client>,
    api_changes: ApiChanges,
    schemas: SchemaFetcher,
    records: Records,
    server_version: Str,
    /// Each list of rows holds a receiver until it is answered.
    rows: watch::Sender<()>,
}

impl LiveFeed {
    pub fn start(runtime: Runtime, client: Client, server_version: Str, cache: Option<SchemaCache>) -> LiveFeed {
        let client = Arc::new(client);
        let shared = Arc::new(Shared {
            api_changes: ApiChanges::new(),
            schemas: SchemaFetcher::new(&server_version, cache),
            records: Records::new(client.clone()),
            rows: watch::Sender::new(()),
            server_version,
            client,
        });
        if shared.client.mode == Mode::Watch {
            let shared = shared.clone();
            runtime.handle.spawn(async move {
                tokio::join!(
                    shared.client.link.run(&shared.client.transport),
                    shared.api_changes.run()
                );
            });
        }
        LiveFeed {
            runtime,
            shared,
            long_running: HashMap::default(),
        }
    }
}

impl Feed for LiveFeed {
    fn ask(&mut self, need: Need) {
        let is_rows = matches!(&need, Need::List(query) if list::queue_of(query) == Queue::RecordMetadata);
        let has_head_start = is_rows && self.shared.client.mode == Mode::Watch;
        let head_start = if has_head_start {
            Some(self.shared.rows.subscribe())
        } else {
            None
        };
        let task = self
            .runtime
            .handle
            .spawn(self.shared.clone().answer(need.clone(), head_start));
        let is_long_running = matches!(need, Need::Discovery | Need::Schemas(_) | Need::List(_));
        if is_long_running && let Some(earlier) = self.long_running.insert(need, task.abort_handle()) {
            earlier.abort();
        }
    }

    fn forget(&mut self, query: &Query) {
        if let Some(task) = self.long_running.remove(&Need::List(query.clone())) {
            task.abort();
        }
    }

    fn refresh(&mut self) {
        self.shared.client.refresh();
    }

    fn look_for_new_kinds(&mut self) {
        self.shared.api_changes.request_discovery();
    }
}

impl Shared {
    async fn answer(self: Arc<Self>, need: Need, head_start: Option<watch::Receiver<()>>) {
        if head_start.is_none() && need != Need::Discovery {
            timeout(HEAD_START, self.rows.closed()).await.unwrap_or_default();
        }
        let Shared {
            client,
            api_changes,
            schemas,
            records,
            server_version,
            ..
        } = &*self;
        // The futures are boxed, or each of a thousand small tasks would be as large as the largest.
        match need {
            Need::Discovery => Box::pin(keep_discovered(client, api_changes, server_version)).await,
            Need::Schemas(api_version) => Box::pin(schemas.keep_answered(client, api_changes, &api_version)).await,
            Need::List(query) => Box::pin(keep_listed(client, api_changes, &query, || drop(head_start))).await,
            Need::Get { address, seen } => Box::pin(get(client, address, seen)).await,
            Need::Records(query) => Box::pin(records.answer_many(query)).await,
            Need::Record { key, seen, depth } => Box::pin(records.answer_one(key, seen, depth)).await,
        }
    }
}

async fn get(client: &Client, address: Address, seen: Str) {
    let event = |object| Event::Got {
        address: address.clone(),
        seen: seen.clone(),
        object,
    };
    let Address {
        resource,
        namespace,
        name,
    } = &address;
    if !is_possible_name(name) || (resource.namespaced && !is_possible_name(namespace)) {
        return client.emit(event(Lookup::Absent));
    }
    let request = Request::object(resource, namespace, name, "");
    let fetch = || async {
        let json = match client.bytes(&request).await {
            // It is not tried again, since its kind may be gone for good. Its list or discovery will tell.
            Err(fault) if fault.is_unknown_path() => return Ok(fault.not_found_as_unreadable().to_lookup()),
            json => json?,
        };
        let object = Object::from_json(&json, resource).map_err(|error| Fault::json(&error))?;
        Ok(Lookup::Present(Arc::new(object)))
    };
    client
        .answer(Queue::Urgent, fetch, |found| event(found.and_then(|object| object)))
        .await;
}

/// These threads stop without being waited for, since one may be stuck in a name look-up.
pub struct Runtime {
    handle: Handle,
    threads: Option<runtime::Runtime>,
}

impl Runtime {
    pub fn start() -> Result<Runtime, ConnectError> {
        let cores = std::thread::available_parallelism().map_or(1, std::num::NonZero::get);
        // Each thread keeps freed memory of its own. The spare blocking one is for a credential plugin, which may wait long.
        let threads = runtime::Builder::new_multi_thread()
            .worker_threads(cores.min(4))
            .max_blocking_threads(cores.min(8) + 1)
            .enable_all()
            .build();
        let threads = threads.map_err(|error| {
            ConnectError::new(
                format!("cannot start threads: {error}"),
                "Raise the limits on processes and open files.",
            )
        })?;
        Ok(Runtime {
            handle: threads.handle().clone(),
            threads: Some(threads),
        })
    }

    /// Waits for the work to end. Unlike `block_on`, this may be called from a thread of another runtime.
    pub fn wait_for<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, ConnectError>> + Send + 'static,
    ) -> Result<T, ConnectError> {
        let (sender, receiver) = mpsc::channel();
        self.handle.spawn(async move { drop(sender.send(work.await)) });
        receiver
            .recv()
            .map_err(|_| ConnectError::new("connecting ended in a panic", "Please report this as a bug."))?
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        if let Some(threads) = self.threads.take() {
            threads.shutdown_background();
        }
    }
}
