//! Adds what every request shares: a bound on the requests in flight, retries, and the time-out.

use std::pin::pin;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde::de::DeserializeOwned;
use tokio::select;
use tokio::sync::{Semaphore, watch};
use tokio::time::sleep;

use super::cache::CachePolicy;
use super::fault::Fault;
use super::link::LinkMonitor;
use super::options::Mode;
use super::request::Request;
use super::timing::{Backoff, StallTimer};
use super::transport::Transport;
use crate::feed::{Event, Sink};
use crate::model::Lookup;

pub struct Client {
    pub transport: Transport,
    pub link: LinkMonitor,
    pub stall_timer: StallTimer,
    pub cache: CachePolicy,
    pub mode: Mode,
    sink: Sink,
    queues: [Semaphore; Queue::ALL.len()],
    refreshes: watch::Sender<()>,
}

/// Each kind of request waits in a queue of its own, so that none is held up behind a thousand of another kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    /// The UI's first rows are drawn from the metadata of release records.
    RecordMetadata,
    /// Lists of whole objects cost the server most.
    WholeLists,
    /// Most lists of metadata are empty.
    MetadataLists,
    /// Each earlier revision takes one small request.
    Background,
    /// This queue is for what somebody is waiting for: discovery, schemas and single objects.
    Urgent,
    /// A watch takes a turn only until its answer starts.
    Watch,
}

impl Queue {
    const ALL: [Queue; 6] = [
        Queue::RecordMetadata,
        Queue::WholeLists,
        Queue::MetadataLists,
        Queue::Background,
        Queue::Urgent,
        Queue::Watch,
    ];

    fn concurrency(self) -> usize {
        match self {
            Queue::RecordMetadata => 4,
            Queue::WholeLists => 6,
            Queue::MetadataLists => 32,
            Queue::Background => 48,
            Queue::Urgent | Queue::Watch => 16,
        }
    }
}

impl Client {
    pub fn new(transport: Transport, sink: Sink, mode: Mode, timeout: Duration) -> Client {
        Client {
            link: LinkMonitor::new(sink.clone(), timeout),
            stall_timer: StallTimer::new(timeout),
            cache: CachePolicy::default(),
            queues: Queue::ALL.map(|queue| Semaphore::new(queue.concurrency())),
            refreshes: watch::Sender::new(()),
            transport,
            mode,
            sink,
        }
    }

    pub fn emit(&self, event: Event) {
        (self.sink)(event);
    }

    pub fn refresh(&self) {
        self.refreshes.send_replace(());
        self.link.probe_now();
    }

    /// Ends at the first refresh after this call, however much later it is awaited.
    pub fn next_refresh(&self) -> impl Future<Output = ()> + use<> {
        let mut refreshes = self.refreshes.subscribe();
        async move { refreshes.changed().await.unwrap_or_default() }
    }

    pub async fn bytes(&self, request: &Request) -> Result<Vec<u8>, Fault> {
        self.transport
            .get(request)
            .await?
            .bytes(|| self.stall_timer.note_progress())
            .await
    }

    pub async fn json<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Fault> {
        serde_json::from_slice(&self.bytes(request).await?).map_err(|error| Fault::json(&error))
    }

    /// Answers a need that no watch follows. What was refused is tried again at a refresh.
    pub async fn answer<T, F>(&self, queue: Queue, attempt: impl Fn() -> F, event: impl Fn(Lookup<T>) -> Event)
    where
        F: Future<Output = Result<T, Fault>>,
    {
        loop {
            let refresh = self.next_refresh();
            let outcome = self
                .keep_trying(queue, &attempt, |fault| self.emit(event(fault.to_lookup())))
                .await;
            let is_refused = outcome.as_ref().is_err_and(Fault::is_forbidden);
            self.emit(event(outcome.map_or_else(|fault| fault.to_lookup(), Lookup::Present)));
            if !is_refused {
                return;
            }
            refresh.await;
        }
    }

    /// In `Mode::Once`, tries until the retries or the time-out run out. In `Mode::Watch`, calls `on_delay` at that
    /// point and goes on, so that only a lasting fault is ever returned.
    pub async fn keep_trying<T, F>(
        &self,
        queue: Queue,
        attempt: impl Fn() -> F,
        on_delay: impl FnOnce(&Fault),
    ) -> Result<T, Fault>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let mut on_delay = Some(on_delay);
        let mut report_once = |fault: &Fault| {
            if let Some(on_delay) = on_delay.take() {
                on_delay(fault);
            }
        };
        let mut backoff = Backoff::default();
        // When time runs out, the last error tells the user more than the time-out does.
        let last_fault = Mutex::new(None);
        let noted = || async {
            let outcome = attempt().await;
            *last_fault.lock().unwrap_or_else(PoisonError::into_inner) = outcome.as_ref().err().cloned();
            outcome
        };
        loop {
            let mut tries = pin!(self.retry(queue, &noted));
            let outcome = select! {
                outcome = &mut tries => outcome,
                silence = self.stall_timer.expired() => {
                    let fault = last_fault.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or(silence);
                    if self.mode == Mode::Once {
                        return Err(fault);
                    }
                    report_once(&fault);
                    tries.await
                }
            };
            match outcome {
                Err(fault) if self.mode == Mode::Watch && fault.is_recoverable() => report_once(&fault),
                outcome => return outcome,
            }
            self.pause(backoff.next_pause()).await;
        }
    }

    /// Tries a few times in quick succession. An outage ends it at once.
    pub async fn retry<T, F>(&self, queue: Queue, attempt: impl Fn() -> F) -> Result<T, Fault>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let tries = async {
            let mut backoff = Backoff::default();
            loop {
                let fault = match self.in_turn(queue, attempt()).await {
                    Ok(found) => return Ok(found),
                    Err(fault) => fault,
                };
                if fault.is_recoverable() && fault.code().is_none_or(|code| code == 401) {
                    self.link.probe_now();
                }
                let Some(pause) = backoff.before_retry(&fault) else {
                    if fault.is_recoverable() {
                        self.stall_timer.note_failure();
                    }
                    return Err(fault);
                };
                log::info!("trying again in {pause:?}: {fault}");
                sleep(pause).await;
            }
        };
        select! {
            biased;
            fault = self.link.outage() => Err(fault),
            outcome = tries => outcome,
        }
    }

    async fn in_turn<T>(&self, queue: Queue, work: impl Future<Output = T>) -> T {
        let _turn = self.queues[queue as usize].acquire().await;
        work.await
    }

    /// During an outage only the probe is sent, and everything else waits for it to succeed.
    pub async fn pause(&self, pause: Duration) {
        select! {
            biased;
            _ = self.link.outage() => self.link.recovery().await,
            () = self.next_refresh() => {}
            () = sleep(pause) => {}
        }
    }
}
