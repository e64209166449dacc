//! Runs one task for each need.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use foldhash::HashMap;
use tokio::runtime::{self, Handle};
use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio::time::timeout;

use super::catalog::Catalog;
use super::client::{Client, Queue};
use super::discovery::keep_discovered;
use super::fault::Fault;
use super::records::Records;
use super::request::{Request, is_possible_name};
use super::schemas::Library;
use super::watch::keep_listed;
use super::{ConnectError, Mode, list};
use crate::feed::{Address, Event, Feed, Need, Query};
use crate::model::{Lookup, Object, Str};

/// The longest that other work stands back for the lists that the first rows are drawn from.
const HEAD_START: Duration = Duration::from_secs(1);

pub struct LiveFeed {
    runtime: Runtime,
    shared: Arc<Shared>,
    /// The tasks that go on after their first answer.
    lasting: HashMap<Need, AbortHandle>,
}

struct Shared {
    client: Arc<Client>,
    catalog: Catalog,
    library: Library,
    records: Records,
    server_version: Str,
    /// Each list of rows holds a receiver until it is answered.
    rows: watch::Sender<()>,
}

impl LiveFeed {
    pub fn start(runtime: Runtime, client: Client, server_version: Str) -> LiveFeed {
        let client = Arc::new(client);
        let shared = Arc::new(Shared {
            catalog: Catalog::new(),
            library: Library::new(&server_version),
            records: Records::new(client.clone()),
            rows: watch::Sender::new(()),
            server_version,
            client,
        });
        if shared.client.mode == Mode::Watch {
            let shared = shared.clone();
            runtime.handle.spawn(async move {
                tokio::join!(shared.client.link.run(&shared.client.transport), shared.catalog.run());
            });
        }
        LiveFeed { runtime, shared, lasting: HashMap::default() }
    }
}

impl Feed for LiveFeed {
    fn ask(&mut self, need: Need) {
        let is_rows = matches!(&need, Need::List(query) if list::queue_of(query) == Queue::Rows);
        let head_start = (is_rows && self.shared.client.mode == Mode::Watch).then(|| self.shared.rows.subscribe());
        let lasting = matches!(need, Need::Discovery | Need::Schemas(_) | Need::List(_)).then(|| need.clone());
        let task = self.runtime.handle.spawn(self.shared.clone().answer(need, head_start));
        if let Some(earlier) = lasting.and_then(|need| self.lasting.insert(need, task.abort_handle())) {
            earlier.abort();
        }
    }

    fn forget(&mut self, query: &Query) {
        if let Some(task) = self.lasting.remove(&Need::List(query.clone())) {
            task.abort();
        }
    }

    fn refresh(&mut self) {
        self.shared.client.refresh();
    }

    fn look_for_new_kinds(&mut self) {
        self.shared.catalog.search();
    }
}

impl Shared {
    async fn answer(self: Arc<Self>, need: Need, head_start: Option<watch::Receiver<()>>) {
        if head_start.is_none() && need != Need::Discovery {
            timeout(HEAD_START, self.rows.closed()).await.unwrap_or_default();
        }
        let Shared { client, catalog, library, records, server_version, .. } = &*self;
        // Boxed, or each of a thousand small tasks would be as large as the largest.
        match need {
            Need::Discovery => Box::pin(keep_discovered(client, catalog, server_version)).await,
            Need::Schemas(api_version) => Box::pin(library.keep_answered(client, catalog, &api_version)).await,
            Need::List(query) => Box::pin(keep_listed(client, catalog, &query, || drop(head_start))).await,
            Need::Get { address, seen } => Box::pin(get(client, address, seen)).await,
            Need::CurrentRecords(query) => Box::pin(records.answer_current(query)).await,
            Need::Record { key, seen, depth } => Box::pin(records.answer_one(key, seen, depth)).await,
        }
    }
}

async fn get(client: &Client, address: Address, seen: Str) {
    let event = |object| Event::Got { address: address.clone(), seen: seen.clone(), object };
    let Address { resource, namespace, name } = &address;
    if !is_possible_name(name) || (resource.namespaced && !is_possible_name(namespace)) {
        return client.emit(event(Lookup::Absent));
    }
    let request = Request::collection(resource, namespace).child(name);
    let fetch = || async {
        let json = match client.bytes(&request).await {
            // Not tried again, since its kind may be gone for good. Its list or discovery will tell.
            Err(fault) if fault.is_unknown_path() => return Ok(fault.never_absent().to_lookup()),
            json => json?,
        };
        let object = Object::from_json(&json, resource).map_err(|error| Fault::json(&error))?;
        Ok(Lookup::Present(Arc::new(object)))
    };
    client.answer(Queue::Prompt, fetch, |found| event(found.and_then(|object| object))).await;
}

/// Threads that stop without being waited for, since one may be stuck in a name look-up.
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
            ConnectError::new(format!("cannot start threads: {error}"), "Raise the limits on processes and open files.")
        })?;
        Ok(Runtime { handle: threads.handle().clone(), threads: Some(threads) })
    }

    /// Unlike `block_on`, this may be called from a thread of another runtime.
    pub fn wait_for<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, ConnectError>> + Send + 'static,
    ) -> Result<T, ConnectError> {
        let (sender, receiver) = mpsc::channel();
        self.handle.spawn(async move { drop(sender.send(work.await)) });
        receiver.recv().map_err(|_| ConnectError::new("connecting ended in a panic", "Please report this as a bug."))?
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        if let Some(threads) = self.threads.take() {
            threads.shutdown_background();
        }
    }
}
