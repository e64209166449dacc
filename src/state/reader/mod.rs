//! Answers look-ups from the store, and notes what was read and what is still needed.

mod cluster;
mod definitions;
mod lists;
mod objects;
mod records;

use std::cell::RefCell;
use std::sync::Arc;

use jiff::Timestamp;

use crate::feed::Need;
use crate::model::{Cause, Lookup, Resource, Unavailable};
use crate::sources::Cluster;
use crate::state::index::{Index, Indexes};
use crate::state::options::Purpose;
use crate::state::scope::Scope;
use crate::state::shortfalls::{FailedLookup, Subject};
use crate::state::store::Store;
use crate::state::topic::Topic;
use crate::state::trace::Trace;

pub struct Reader<'s> {
    pub store: &'s Store,
    pub indexes: &'s Indexes,
    pub scope: &'s Scope,
    pub purpose: Purpose,
    pub is_watching: bool,
    pub now: Timestamp,
    pub trace: RefCell<Trace>,
}

impl Reader<'_> {
    pub fn read(&self, topic: &Topic) {
        self.trace.borrow_mut().read.push(topic.id());
    }

    /// The time, for a result that has to be computed again as it passes.
    pub fn now(&self) -> Timestamp {
        self.read(&Topic::Clock);
        self.now
    }

    pub fn need(&self, need: Need) {
        self.trace.borrow_mut().needs.push(need);
    }

    /// Whether any look-up so far is pending.
    pub fn is_waiting(&self) -> bool {
        !self.trace.borrow().awaited.is_empty()
    }

    pub fn lacks_index(&self) -> bool {
        !self.trace.borrow().indexes.is_empty()
    }

    pub fn index(&self, index: Index) {
        self.read(&Topic::Index(&index));
        if !self.indexes.is_loaded(&index) {
            self.trace.borrow_mut().indexes.push(index);
        }
    }

    fn answer<T>(&self, topic: &Topic, known: Option<Lookup<T>>, need: impl FnOnce() -> Need) -> Lookup<T> {
        let (mut trace, topic) = (self.trace.borrow_mut(), topic.id());
        trace.read.push(topic);
        trace.needs.extend(known.is_none().then(need));
        let answer = known.unwrap_or(Lookup::Pending);
        trace.awaited.extend(answer.is_pending().then_some(topic));
        answer
    }

    /// Every answer of `Cluster` passes through here, so that no failure can be dropped in silence.
    fn recorded<T>(&self, subject: impl FnOnce() -> Subject, lookup: Lookup<T>) -> Lookup<T> {
        if let Lookup::Unavailable(why) = &lookup {
            self.record_failure(subject(), why.clone());
        }
        lookup
    }

    fn record_failure(&self, subject: Subject, why: Arc<Unavailable>) {
        self.trace.borrow_mut().failed.push(FailedLookup { subject, why });
    }

    fn resource(&self, group: &str, kind: &str) -> Lookup<&Arc<Resource>> {
        self.discovery()
            .and_then(|discovery| match discovery.preferred(group, kind) {
                None if discovery.partial => Lookup::unavailable(Cause::NotRecorded, "not in the dump"),
                resource => resource.into(),
            })
    }
}

/// Whether a narrower request might be answered where this one was not.
fn is_refused<T>(lookup: &Lookup<T>) -> bool {
    matches!(lookup, Lookup::Unavailable(why) if matches!(why.cause, Cause::Forbidden | Cause::NotRecorded))
}
