//! Keeps one list current: lists, watches from the list's version, and lists again when that version is lost.

use std::pin::pin;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::select;
use tokio::time::{Instant, timeout};

use super::Mode;
use super::catalog::Catalog;
use super::client::{Client, Queue};
use super::fault::{Fault, Status};
use super::link::Standing;
use super::list::{self, Listing};
use super::patience::Backoff;
use super::request::Request;
use super::split::Splitter;
use super::transport::Answer;
use crate::feed::{Detail, Event, Query};
use crate::model::{Lookup, Str, is_built_in_group};

const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

/// The server is asked to end a watch after this long, so one that stays silent for longer is known to be lost.
const WATCH_SECONDS: u64 = 600;

/// A watch that ends sooner counts as a failure, and the next one waits.
const STEADY: Duration = Duration::from_secs(2);

/// A longer pause between watches is owned up to.
const NOTICEABLE: Duration = Duration::from_secs(1);

/// `on_answer` is called when the list first has an answer, of whatever kind.
pub async fn keep_listed(client: &Client, catalog: &Catalog, query: &Query, on_answer: impl FnOnce()) {
    let standing = client.link.standing();
    let mut watcher = Watcher { client, catalog, query, standing, backoff: Backoff::default() };
    let mut on_answer = Some(on_answer);
    let mut last = Lookup::Pending;
    loop {
        let (refresh, rediscovery) = (client.next_refresh(), catalog.next_change_in(&query.resource.group));
        let listed_at = Timestamp::now();
        let meanwhile = |fault: &Fault| match last {
            Lookup::Present(()) => watcher.fall_behind(listed_at, fault),
            _ => client.emit(Event::Listed(query.clone(), fault.to_lookup())),
        };
        let outcome = client.persist(list::queue_of(query), || watcher.list(), meanwhile).await;
        if let Some(on_answer) = on_answer.take() {
            on_answer();
        }
        match outcome {
            Ok(listing) => {
                last = Lookup::Present(());
                client.emit(Event::Listed(query.clone(), Lookup::Present(listing.objects)));
                match watcher.follow(listing.version, listing.is_cached, listed_at).await {
                    Next::List => catalog.notice_gap(&query.resource),
                    Next::AwaitRefresh => refresh.await,
                }
            }
            Err(fault) => {
                if fault.is_not_found() && !matches!(last, Lookup::Absent) {
                    catalog.suspect(&query.resource.group);
                }
                last = fault.to_lookup();
                client.emit(Event::Listed(query.clone(), fault.to_lookup()));
                watcher.standing.current();
                select! {
                    () = refresh => {}
                    () = rediscovery, if fault.is_not_found() => {}
                }
            }
        }
    }
}

struct Watcher<'a> {
    client: &'a Client,
    catalog: &'a Catalog,
    query: &'a Query,
    standing: Standing<'a>,
    backoff: Backoff,
}

enum Next {
    List,
    AwaitRefresh,
}

#[derive(Deserialize)]
struct WatchEvent<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

impl Watcher<'_> {
    /// Only a custom kind can vanish at any moment. A built-in one goes with an upgrade, which discovery tells of.
    async fn list(&self) -> Result<Listing, Fault> {
        let resource = &self.query.resource;
        list::read(self.client, self.query).await.map_err(|fault| {
            if !fault.is_not_found() || !is_built_in_group(&resource.group) {
                return fault;
            }
            self.catalog.search();
            fault.never_absent()
        })
    }

    /// A proxy may hold an answer back until the first event, so a slow one is owned up to and still waited for.
    async fn open(&self, request: &Request, current_at: Timestamp) -> Result<Answer, Fault> {
        let mut opening = pin!(self.client.retry(Queue::Watch, || self.client.transport.get(request)));
        let limit = self.client.patience.timeout() * 2 / 3;
        if let Ok(outcome) = timeout(limit, &mut opening).await {
            return outcome;
        }
        if self.client.mode == Mode::Watch {
            self.fall_behind(current_at, &Fault::Silent(limit));
        }
        opening.await
    }

    async fn follow(&mut self, mut version: Str, is_cached: bool, listed_at: Timestamp) -> Next {
        let resource = &self.query.resource;
        let is_once = self.client.mode == Mode::Once;
        if !is_cached {
            self.standing.current();
            return Next::AwaitRefresh;
        }
        let mut current_at = listed_at;
        loop {
            let (request, began) = (self.request(&version), Instant::now());
            let ended = match self.open(&request, current_at).await {
                Ok(answer) => {
                    self.standing.current();
                    let ended = select! {
                        ended = self.relay(answer, &mut version) => ended,
                        fault = self.client.link.outage() => Err(fault),
                    };
                    current_at = Timestamp::now();
                    if began.elapsed() > STEADY {
                        self.backoff = Backoff::default();
                    }
                    ended
                }
                Err(fault) => Err(fault),
            };
            let fault = match ended {
                // One pass has its answer, and the watch was only there to improve on it.
                _ if is_once => return Next::AwaitRefresh,
                Ok(()) => Fault::Connection("the watch keeps ending".into()),
                Err(fault) if matches!(fault.code(), Some(403 | 405)) => {
                    self.standing.unwatched(current_at, format!("cannot watch {}: {fault}", resource.plural));
                    return Next::AwaitRefresh;
                }
                Err(fault) => fault,
            };
            log::debug!("the watch of {} ended: {fault}", resource.plural);
            let (pause, is_outage) = (self.backoff.next_pause(), self.client.link.is_down());
            if is_outage || pause > NOTICEABLE || current_at + NOTICEABLE < Timestamp::now() {
                self.fall_behind(current_at, &fault);
            }
            self.client.pause(pause).await;
            // After an outage the server may have another history, where a watch from this version would stay silent.
            let can_resume = matches!(fault, Fault::Connection(_) | Fault::Status { code: 429 | 502 | 503, .. });
            if is_outage || !can_resume {
                return Next::List;
            }
        }
    }

    fn request(&self, version: &str) -> Request {
        let request = Request::selection(self.query)
            .with("watch", "true")
            .with("resourceVersion", version)
            .with("allowWatchBookmarks", "true")
            .with("timeoutSeconds", &WATCH_SECONDS.to_string())
            .incompressible();
        let request = Request { quiet_for: Some(Duration::from_secs(WATCH_SECONDS + 30)), ..request };
        if self.query.detail == Detail::Metadata { request.accepting(METADATA) } else { request }
    }

    /// Passes events on until the watch ends, and keeps `version` at the last one.
    async fn relay(&self, mut answer: Answer, version: &mut Str) -> Result<(), Fault> {
        let mut splitter = Splitter::of_stream();
        while let Some(chunk) = answer.chunk().await? {
            let mut outcome = Ok(());
            splitter.push(&chunk, |event| {
                if outcome.is_ok() {
                    outcome = self.apply(event, version);
                }
            })?;
            outcome?;
        }
        Ok(())
    }

    fn apply(&self, event: &[u8], version: &mut Str) -> Result<(), Fault> {
        let event: WatchEvent = serde_json::from_slice(event).map_err(|error| Fault::json(&error))?;
        if event.r#type == "ERROR" {
            let status: Status = serde_json::from_str(event.object.get()).unwrap_or_default();
            return Err(Fault::status(status.code, &status.message, None));
        }
        // Listing again drops what was known of an object that can no longer be read.
        let object = list::decode(event.object.get().as_bytes(), self.query);
        let object = object.ok_or_else(|| Fault::Unreadable("an object cannot be read".into()))?;
        version.clone_from(&object.resource_version);
        if event.r#type != "BOOKMARK" {
            self.catalog.notice(&self.query.resource, &object.key.name);
            let event = if event.r#type == "DELETED" { Event::Removed } else { Event::Changed };
            self.client.emit(event(self.query.clone(), object));
        }
        Ok(())
    }

    fn fall_behind(&self, since: Timestamp, fault: &Fault) {
        self.standing.stale(since, format!("cannot follow {}: {fault}", self.query.resource.plural));
    }
}
