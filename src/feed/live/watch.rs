//! Keeps one list current: lists, watches from the list's version, and lists again when that version is lost.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use jiff::Timestamp;
use kube::core::WatchEvent;
use serde_json::value::RawValue;
use tokio::select;
use tokio::time::{Instant, timeout};

use super::api_changes::ApiChanges;
use super::client::{Client, Queue};
use super::fault::Fault;
use super::link::ListFreshness;
use super::list::{self, Listing};
use super::options::Mode;
use super::request::Request;
use super::timing::Backoff;
use super::transport::WatchEvents;
use crate::feed::{Event, Query};
use crate::model::{Lookup, Object, Str, is_built_in_group};

/// A watch that ends sooner counts as a failure, and the next one waits.
const STEADY: Duration = Duration::from_secs(2);

/// A longer pause between watches is reported as stale.
const NOTICEABLE: Duration = Duration::from_secs(1);

/// `on_answer` is called when the list first has an answer, of whatever kind.
pub async fn keep_listed(client: &Client, api_changes: &ApiChanges, query: &Query, on_answer: impl FnOnce()) {
    let freshness = client.link.track_list();
    let mut watcher = Watcher {
        client,
        api_changes,
        query,
        freshness,
        backoff: Backoff::default(),
    };
    let mut on_answer = Some(on_answer);
    let mut last = Lookup::Pending;
    loop {
        let (refresh, rediscovery) = (client.next_refresh(), api_changes.next_change_in(&query.resource.group));
        let listed_at = Timestamp::now();
        let on_delay = |fault: &Fault| match last {
            Lookup::Present(()) => watcher.report_stale(listed_at, fault),
            _ => client.emit(Event::Listed(query.clone(), fault.to_lookup())),
        };
        let outcome = client
            .keep_trying(list::queue_of(query), || watcher.list(), on_delay)
            .await;
        if let Some(on_answer) = on_answer.take() {
            on_answer();
        }
        match outcome {
            Ok(listing) => {
                last = Lookup::Present(());
                client.emit(Event::Listed(query.clone(), Lookup::Present(listing.objects)));
                match watcher.follow(listing.version, listing.is_cached, listed_at).await {
                    Next::List => api_changes.note_missed_events(&query.resource),
                    Next::AwaitRefresh => refresh.await,
                }
            }
            Err(fault) => {
                if fault.is_not_found() && !matches!(last, Lookup::Absent) {
                    api_changes.note_group_changed(&query.resource.group);
                }
                last = fault.to_lookup();
                client.emit(Event::Listed(query.clone(), fault.to_lookup()));
                watcher.freshness.mark_current();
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
    api_changes: &'a ApiChanges,
    query: &'a Query,
    freshness: ListFreshness<'a>,
    backoff: Backoff,
}

enum Next {
    List,
    AwaitRefresh,
}

impl Watcher<'_> {
    /// Only a custom kind can vanish at any moment. A built-in one goes with an upgrade, which discovery tells of.
    async fn list(&self) -> Result<Listing, Fault> {
        let resource = &self.query.resource;
        list::read(self.client, self.query).await.map_err(|fault| {
            if !fault.is_not_found() || !is_built_in_group(&resource.group) {
                return fault;
            }
            self.api_changes.request_discovery();
            fault.not_found_as_unreadable()
        })
    }

    /// A proxy may hold an answer back until the first event, so a slow one is reported as stale and still awaited.
    async fn open(&self, request: &Request, current_at: Timestamp) -> Result<WatchEvents, Fault> {
        let mut opening = pin!(self.client.retry(Queue::Watch, || self.client.transport.watch(request)));
        let limit = self.client.stall_timer.timeout() * 2 / 3;
        if let Ok(outcome) = timeout(limit, &mut opening).await {
            return outcome;
        }
        if self.client.mode == Mode::Watch {
            self.report_stale(current_at, &Fault::Silent(limit));
        }
        opening.await
    }

    async fn follow(&mut self, mut version: Str, is_cached: bool, listed_at: Timestamp) -> Next {
        let resource = &self.query.resource;
        let is_once = self.client.mode == Mode::Once;
        if !is_cached {
            self.freshness.mark_current();
            return Next::AwaitRefresh;
        }
        let mut current_at = listed_at;
        loop {
            let (request, began) = (Request::watch(self.query, &version), Instant::now());
            let ended = match self.open(&request, current_at).await {
                Ok(events) => {
                    self.freshness.mark_current();
                    let ended = select! {
                        ended = self.relay(events, &mut version) => ended,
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
                // A command has its answer already, and watched only to catch what the cache lacked.
                _ if is_once => return Next::AwaitRefresh,
                Ok(()) => Fault::Connection("the watch keeps ending".into()),
                Err(fault) if matches!(fault.code(), Some(403 | 405)) => {
                    self.freshness
                        .mark_unwatched(current_at, format!("cannot watch {}: {fault}", resource.plural));
                    return Next::AwaitRefresh;
                }
                Err(fault) => fault,
            };
            log::debug!("the watch of {} ended: {fault}", resource.plural);
            let (pause, is_outage) = (self.backoff.next_pause(), self.client.link.is_down());
            if is_outage || pause > NOTICEABLE || current_at + NOTICEABLE < Timestamp::now() {
                self.report_stale(current_at, &fault);
            }
            self.client.pause(pause).await;
            // After an outage the server may have another history, where a watch from this version would stay silent.
            let can_resume = matches!(
                fault,
                Fault::Connection(_)
                    | Fault::Status {
                        code: 429 | 502 | 503,
                        ..
                    }
            );
            if is_outage || !can_resume {
                return Next::List;
            }
        }
    }

    /// Passes events on until the watch ends, and keeps `version` at the last one.
    async fn relay(&self, mut events: WatchEvents, version: &mut Str) -> Result<(), Fault> {
        while let Some(event) = events.try_next().await? {
            *version = match event {
                WatchEvent::Added(json) | WatchEvent::Modified(json) => self.emit(&json, Event::Changed)?,
                WatchEvent::Deleted(json) => self.emit(&json, Event::Removed)?,
                WatchEvent::Bookmark(bookmark) => bookmark.metadata.resource_version.into(),
                WatchEvent::Error(status) => return Err(Fault::status(status.code, &status.message, None)),
            };
        }
        Ok(())
    }

    /// Returns the object's resource version.
    fn emit(&self, json: &RawValue, event: fn(Query, Arc<Object>) -> Event) -> Result<Str, Fault> {
        // The error leads to a new list, which drops what was known of an object that can no longer be read.
        let object = list::decode(json.get().as_bytes(), self.query);
        let object = object.ok_or_else(|| Fault::Unreadable("an object cannot be read".into()))?;
        let version = object.resource_version.clone();
        self.api_changes
            .note_object_changed(&self.query.resource, &object.key.name);
        self.client.emit(event(self.query.clone(), object));
        Ok(version)
    }

    fn report_stale(&self, since: Timestamp, fault: &Fault) {
        self.freshness
            .mark_stale(since, format!("cannot follow {}: {fault}", self.query.resource.plural));
    }
}
