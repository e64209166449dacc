//! What one computation read, what it still needs, and what it could not get.

use std::sync::Arc;

use jiff::Timestamp;

use super::index::Index;
use super::shortfalls::FailedLookup;
use super::topic::TopicId;
use crate::feed::Need;
use crate::model::{Gap, Str, Unavailable};

#[derive(Default)]
pub struct Trace {
    pub read: Vec<TopicId>,
    /// What has to arrive before the result means anything.
    pub awaited: Vec<TopicId>,
    /// The indexes that have yet to arrive. The result is right without them, but may be short of orphans.
    pub indexes: Vec<Index>,
    pub needs: Vec<Need>,
    /// The API versions and kinds that discovery has to be read again for.
    pub missing_kinds: Vec<(Str, Str)>,
    /// Whether a custom kind that the result needs is not served. Few users can watch for its definition.
    pub awaits_kind: bool,
    /// When the passing of time alone will change the result.
    pub expires: Option<Timestamp>,
    pub failed: Vec<FailedLookup>,
    /// The failures that already have a gap of their own.
    pub reported: Vec<Arc<Unavailable>>,
    /// The gaps that rules reported.
    pub gaps: Vec<Gap>,
}

impl Trace {
    /// Keeps only the failed look-ups that nothing has reported yet, each once.
    pub fn drop_reported_failures(&mut self) {
        self.reported.dedup_by(|a, b| Arc::ptr_eq(a, b));
        self.failed
            .retain(|failed| !self.reported.iter().any(|why| Arc::ptr_eq(why, &failed.why)));
        self.failed.sort_by(|a, b| a.subject.cmp(&b.subject));
        self.failed.dedup();
    }
}
