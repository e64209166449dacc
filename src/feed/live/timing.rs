//! Decides how long to wait between tries, and for a server that makes no progress.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::fault::Fault;

/// A duration that is long enough to be no limit, and short enough to add to an instant.
pub const FOR_EVER: Duration = Duration::from_hours(24 * 365);

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const QUICK_RETRIES: u32 = 4;

/// All requests share this one time-out, so that a thousand of them do not each wait in turn.
pub struct StallTimer {
    timeout: Duration,
    state: Mutex<State>,
}

struct State {
    progressed: Instant,
    /// Something has been given up since the last progress.
    is_failing: bool,
}

impl StallTimer {
    pub fn new(timeout: Duration) -> StallTimer {
        StallTimer {
            timeout,
            state: Mutex::new(State {
                progressed: Instant::now(),
                is_failing: false,
            }),
        }
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    pub fn note_progress(&self) {
        *self.state() = State {
            progressed: Instant::now(),
            is_failing: false,
        };
    }

    pub fn note_failure(&self) {
        self.state().is_failing = true;
    }

    /// Ends when nothing has progressed for the whole time-out. A request made after others were given up still
    /// gets a tenth of it, since they may have hung for a reason of their own.
    pub async fn expired(&self) -> Fault {
        let (asked, grace) = (Instant::now(), self.timeout / 10);
        loop {
            let deadline = match *self.state() {
                State {
                    progressed,
                    is_failing: true,
                } => (progressed + self.timeout).max(asked + grace),
                State {
                    progressed,
                    is_failing: false,
                } => progressed.max(asked) + self.timeout,
            };
            if deadline <= Instant::now() {
                self.note_failure();
                return Fault::Silent(self.timeout);
            }
            sleep_until(deadline.min(Instant::now() + grace)).await;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Each pause is twice as long as the one before.
#[derive(Default)]
pub struct Backoff {
    pauses: u32,
}

impl Backoff {
    pub fn next_pause(&mut self) -> Duration {
        self.pauses += 1;
        (FIRST_PAUSE * (1 << (self.pauses - 1).min(16))).min(LONGEST_PAUSE)
    }

    /// Returns `None` when a quick retry is not worth it. A server that says when to come back is always obeyed.
    pub fn before_retry(&mut self, fault: &Fault) -> Option<Duration> {
        match fault {
            Fault::Status {
                code: 429, retry_after, ..
            } => Some(self.next_pause().max(retry_after.unwrap_or_default().min(FOR_EVER))),
            _ if !fault.is_worth_quick_retry() || self.pauses >= QUICK_RETRIES => None,
            Fault::Status {
                retry_after: Some(asked),
                ..
            } => Some(self.next_pause().max(*asked).min(LONGEST_PAUSE)),
            _ => Some(self.next_pause()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::iter;

    use super::*;

    fn pauses(fault: &Fault) -> Vec<u128> {
        let mut backoff = Backoff::default();
        iter::from_fn(|| backoff.before_retry(fault))
            .take(6)
            .map(|pause| pause.as_millis())
            .collect()
    }

    #[test]
    fn server_error_is_retried_a_few_times() {
        assert_eq!(pauses(&Fault::status(503, "", None)), [100, 200, 400, 800]);
    }

    #[test]
    fn refusal_is_not_retried() {
        assert!(pauses(&Fault::status(403, "", None)).is_empty());
    }

    #[test]
    fn throttled_request_waits_as_long_as_it_is_told() {
        assert_eq!(
            pauses(&Fault::status(429, "", Some(Duration::from_secs(2)))),
            [2000, 2000, 2000, 2000, 2000, 3200]
        );
    }
}
