//! Knows whether the answers are current, and says so when that changes.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use foldhash::HashMap;
use jiff::Timestamp;
use tokio::select;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::fault::Fault;
use super::request::Request;
use super::timing::Backoff;
use super::transport::Transport;
use crate::feed::{Event, Link, Sink};

/// How long the server may be quiet before it is probed. With the probe's own time, silence shows in 11 seconds.
const QUIET: Duration = Duration::from_secs(5);
const SHORTEST_PROBE_TIMEOUT: Duration = Duration::from_secs(6);

/// This pause keeps many failing requests from causing as many probes.
const BETWEEN_PROBES: Duration = Duration::from_millis(250);

pub struct LinkMonitor {
    sink: Sink,
    probe_timeout: Duration,
    probe_requested: Notify,
    outage: watch::Sender<Option<Outage>>,
    state: Mutex<State>,
}

#[derive(Clone, PartialEq)]
struct Outage {
    since: Timestamp,
    fault: Fault,
}

#[derive(Default)]
struct State {
    /// This holds the lists that are not current, by the number of their `ListFreshness`.
    behind: HashMap<u64, Link>,
    lists_tracked: u64,
    announced: Option<Link>,
}

/// Tells the monitor whether one list is current. Dropping it withdraws what it said.
pub struct ListFreshness<'a> {
    monitor: &'a LinkMonitor,
    number: u64,
}

impl LinkMonitor {
    pub fn new(sink: Sink, request_timeout: Duration) -> LinkMonitor {
        LinkMonitor {
            sink,
            probe_timeout: (request_timeout * 2 / 5).max(SHORTEST_PROBE_TIMEOUT),
            probe_requested: Notify::new(),
            outage: watch::Sender::new(None),
            state: Mutex::default(),
        }
    }

    /// Probes a server that has gone quiet or that a request has failed to reach, for as long as the feed lasts.
    pub async fn run(&self, transport: &Transport) {
        self.announce(&mut self.state());
        let mut probed = Instant::now();
        loop {
            let due = transport.last_heard().max(probed) + QUIET;
            select! {
                () = self.probe_requested.notified() => {}
                () = sleep_until(due) => if transport.last_heard().elapsed() < QUIET { continue },
            }
            let sent = Instant::now();
            let mut outcome = self.probe(transport).await;
            if outcome.is_err() && sent.elapsed() < QUIET / 2 {
                // One connection can break, or one of several servers restart, with nothing else amiss.
                sleep(BETWEEN_PROBES).await;
                outcome = self.probe(transport).await;
            }
            if let Err(fault) = outcome {
                self.probe_until_back(fault, transport).await;
            }
            probed = Instant::now();
            sleep(BETWEEN_PROBES).await;
        }
    }

    pub fn probe_now(&self) {
        self.probe_requested.notify_one();
    }

    /// Ends when the server is out of reach, which may be at once.
    pub async fn outage(&self) -> Fault {
        let mut outages = self.outage.subscribe();
        loop {
            if let Some(outage) = &*outages.borrow_and_update() {
                return outage.fault.clone();
            }
            outages.changed().await.unwrap_or_default();
        }
    }

    pub async fn recovery(&self) {
        drop(self.outage.subscribe().wait_for(Option::is_none).await);
    }

    /// Ends when an outage does. What changed during one has left no event.
    pub async fn next_recovery(&self) {
        self.outage().await;
        self.recovery().await;
    }

    pub fn is_down(&self) -> bool {
        self.outage.borrow().is_some()
    }

    pub fn track_list(&self) -> ListFreshness<'_> {
        let mut state = self.state();
        state.lists_tracked += 1;
        ListFreshness {
            monitor: self,
            number: state.lists_tracked,
        }
    }

    async fn probe_until_back(&self, mut fault: Fault, transport: &Transport) {
        let since = Timestamp::now() - transport.last_heard().elapsed();
        let mut backoff = Backoff::default();
        loop {
            log::warn!("the server is out of reach: {fault}");
            transport.abandon_connections();
            self.set_outage(Some(Outage { since, fault }));
            sleep(BETWEEN_PROBES).await;
            select! {
                () = self.probe_requested.notified() => {}
                () = sleep(backoff.next_pause().min(QUIET)) => {}
            }
            match self.probe(transport).await {
                Ok(()) => break,
                Err(latest) => fault = latest,
            }
        }
        log::info!("the server is back");
        self.set_outage(None);
    }

    async fn probe(&self, transport: &Transport) -> Result<(), Fault> {
        let sent = Instant::now();
        let asked = async { transport.get(&Request::at("/version")).await?.bytes(|| ()).await };
        match timeout(self.probe_timeout, asked).await {
            Ok(Err(fault)) if fault.is_recoverable() && fault.code() != Some(429) => Err(fault),
            // On a slow link the probe can be stuck behind other answers.
            Err(_) if transport.last_heard() < sent => Err(Fault::Connection("the server does not answer".into())),
            _ => Ok(()),
        }
    }

    fn set_outage(&self, outage: Option<Outage>) {
        self.outage.send_replace(outage);
        self.announce(&mut self.state());
    }

    /// Reports the worst state of any list, and the oldest among equals.
    fn announce(&self, state: &mut State) {
        let rank = |link: &&Link| match link {
            Link::Stale { since, .. } => (0, *since),
            Link::Unwatched { since, .. } => (1, *since),
            Link::Live => (2, Timestamp::MAX),
        };
        let link = self
            .outage_as_link()
            .or_else(|| state.behind.values().min_by_key(rank).cloned());
        let link = link.unwrap_or(Link::Live);
        if state.announced.as_ref() != Some(&link) {
            state.announced = Some(link.clone());
            (self.sink)(Event::Link(link));
        }
    }

    fn outage_as_link(&self) -> Option<Link> {
        let outage = self.outage.borrow();
        outage.as_ref().map(|outage| Link::Stale {
            since: outage.since,
            reason: outage.fault.to_string(),
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ListFreshness<'_> {
    /// A list that is stale already stays so since the earlier time.
    pub fn mark_stale(&self, since: Timestamp, reason: String) {
        let mut state = self.monitor.state();
        let since = match state.behind.get(&self.number) {
            Some(Link::Stale { since, .. } | Link::Unwatched { since, .. }) => *since,
            _ => since,
        };
        state.behind.insert(
            self.number,
            self.monitor.outage_as_link().unwrap_or(Link::Stale { since, reason }),
        );
        self.monitor.announce(&mut state);
    }

    pub fn mark_unwatched(&self, since: Timestamp, reason: String) {
        let mut state = self.monitor.state();
        state.behind.insert(self.number, Link::Unwatched { since, reason });
        self.monitor.announce(&mut state);
    }

    pub fn mark_current(&self) {
        let mut state = self.monitor.state();
        if state.behind.remove(&self.number).is_some() {
            self.monitor.announce(&mut state);
        }
    }
}

impl Drop for ListFreshness<'_> {
    fn drop(&mut self) {
        self.mark_current();
    }
}
