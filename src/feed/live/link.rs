//! Knows whether the answers are current, and says so when that changes.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use foldhash::HashMap;
use jiff::Timestamp;
use tokio::select;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::fault::Fault;
use super::patience::Backoff;
use super::request::Request;
use super::transport::Transport;
use crate::feed::{Event, Link, Sink};

/// How long the server may be quiet before it is probed. With the probe's own time, silence shows in 11 seconds.
const QUIET: Duration = Duration::from_secs(5);
const SHORTEST_PROBE_TIMEOUT: Duration = Duration::from_secs(6);

/// Keeps a crowd of failing requests from becoming a crowd of probes.
const BETWEEN_PROBES: Duration = Duration::from_millis(250);

pub struct Monitor {
    sink: Sink,
    probe_timeout: Duration,
    suspicion: Notify,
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
    /// The lists that are not current, by the number of their `Standing`.
    behind: HashMap<u64, Link>,
    standings: u64,
    announced: Option<Link>,
}

/// One list's part in the verdict, which ends when it is dropped.
pub struct Standing<'a> {
    monitor: &'a Monitor,
    number: u64,
}

impl Monitor {
    pub fn new(sink: Sink, patience: Duration) -> Monitor {
        Monitor {
            sink,
            probe_timeout: (patience * 2 / 5).max(SHORTEST_PROBE_TIMEOUT),
            suspicion: Notify::new(),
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
                () = self.suspicion.notified() => {}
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
                self.outlast(fault, transport).await;
            }
            probed = Instant::now();
            sleep(BETWEEN_PROBES).await;
        }
    }

    pub fn probe_now(&self) {
        self.suspicion.notify_one();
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

    pub fn standing(&self) -> Standing<'_> {
        let mut state = self.state();
        state.standings += 1;
        Standing { monitor: self, number: state.standings }
    }

    async fn outlast(&self, mut fault: Fault, transport: &Transport) {
        let since = Timestamp::now() - transport.last_heard().elapsed();
        let mut backoff = Backoff::default();
        loop {
            log::warn!("the server is out of reach: {fault}");
            transport.abandon_connections();
            self.set_outage(Some(Outage { since, fault }));
            sleep(BETWEEN_PROBES).await;
            select! {
                () = self.suspicion.notified() => {}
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
        let asked = async { transport.get(&Request::version()).await?.bytes(|| ()).await };
        match timeout(self.probe_timeout, asked).await {
            Ok(Err(fault)) if fault.is_passing() && fault.code() != Some(429) => Err(fault),
            // On a slow link the probe can be stuck behind other answers.
            Err(_) if transport.last_heard() < sent => Err(Fault::Connection("the server does not answer".into())),
            _ => Ok(()),
        }
    }

    fn set_outage(&self, outage: Option<Outage>) {
        self.outage.send_replace(outage);
        self.announce(&mut self.state());
    }

    /// The worst and oldest trouble speaks for all.
    fn announce(&self, state: &mut State) {
        let rank = |link: &&Link| match link {
            Link::Stale { since, .. } => (0, *since),
            Link::Unwatched { since, .. } => (1, *since),
            Link::Live => (2, Timestamp::MAX),
        };
        let link = self.outage_as_link().or_else(|| state.behind.values().min_by_key(rank).cloned());
        let link = link.unwrap_or(Link::Live);
        if state.announced.as_ref() != Some(&link) {
            state.announced = Some(link.clone());
            (self.sink)(Event::Link(link));
        }
    }

    fn outage_as_link(&self) -> Option<Link> {
        let outage = self.outage.borrow();
        outage.as_ref().map(|outage| Link::Stale { since: outage.since, reason: outage.fault.to_string() })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Standing<'_> {
    /// A list that is stale already stays so since the earlier time.
    pub fn stale(&self, since: Timestamp, reason: String) {
        let mut state = self.monitor.state();
        let since = match state.behind.get(&self.number) {
            Some(Link::Stale { since, .. } | Link::Unwatched { since, .. }) => *since,
            _ => since,
        };
        state.behind.insert(self.number, self.monitor.outage_as_link().unwrap_or(Link::Stale { since, reason }));
        self.monitor.announce(&mut state);
    }

    pub fn unwatched(&self, since: Timestamp, reason: String) {
        let mut state = self.monitor.state();
        state.behind.insert(self.number, Link::Unwatched { since, reason });
        self.monitor.announce(&mut state);
    }

    pub fn current(&self) {
        let mut state = self.monitor.state();
        if state.behind.remove(&self.number).is_some() {
            self.monitor.announce(&mut state);
        }
    }
}

impl Drop for Standing<'_> {
    fn drop(&mut self) {
        self.current();
    }
}
