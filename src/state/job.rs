//! Knows when a result has to be computed again.

use std::time::Instant;

use jiff::Timestamp;

use super::shortfalls::FailedLookup;
use super::topic::{Topic, TopicId, Touched};
use super::trace::Trace;

/// The record of when a result has to be computed again. A new job is due.
#[derive(Default)]
pub struct Job {
    stage: Stage,
    read: Vec<TopicId>,
    /// What has yet to arrive. Computing again before all of it has would be wasted.
    awaited: Vec<TopicId>,
    pub awaits_kind: bool,
    expires: Option<Timestamp>,
    /// When a result that had been computed went out of date.
    pub outdated_since: Option<Instant>,
    pub failed: Vec<FailedLookup>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Due,
    Waiting,
    /// The result is right as far as it goes, until the indexes arrive.
    Provisional,
    Settled,
}

impl Job {
    pub fn after(
        Trace {
            mut read,
            awaited,
            indexes,
            awaits_kind,
            expires,
            failed,
            ..
        }: Trace,
    ) -> Job {
        let (stage, mut awaited) = match (awaited.is_empty(), indexes.is_empty()) {
            (false, _) => (Stage::Waiting, awaited),
            (true, false) => (
                Stage::Provisional,
                indexes.iter().map(|index| Topic::Index(index).id()).collect(),
            ),
            (true, true) => (Stage::Settled, awaited),
        };
        for topics in [&mut read, &mut awaited] {
            topics.sort_unstable();
            topics.dedup();
            topics.shrink_to_fit();
        }
        Job {
            stage,
            read,
            awaited,
            awaits_kind,
            expires,
            outdated_since: None,
            failed,
        }
    }

    pub fn notice(&mut self, touched: &Touched) {
        let is_due = match self.stage {
            Stage::Due => false,
            Stage::Settled => {
                !touched.topics.is_empty() && self.read.iter().any(|topic| touched.topics.contains(topic))
            }
            Stage::Waiting | Stage::Provisional => {
                self.awaited.retain(|topic| !touched.topics.contains(topic));
                self.awaited.is_empty() || touched.wakes_all && self.stage == Stage::Waiting
            }
        };
        if is_due {
            self.make_due();
        }
    }

    pub fn notice_time(&mut self, now: Timestamp) {
        if self.is_settled() && self.expires.is_some_and(|expires| expires <= now) {
            self.make_due();
        }
    }

    fn make_due(&mut self) {
        (self.stage, self.outdated_since) = (Stage::Due, Some(Instant::now()));
    }

    pub fn is_due(&self) -> bool {
        self.stage == Stage::Due
    }

    pub fn is_waiting(&self) -> bool {
        self.stage == Stage::Waiting
    }

    pub fn is_settled(&self) -> bool {
        self.stage == Stage::Settled
    }

    pub fn read(&self) -> &[TopicId] {
        &self.read
    }
}
