//! Holds what is known of one cluster, and knows which results have to be computed again when that changes.
//!
//! A computation reads the `store` through a `Reader`, which records the topics that it read in a `Trace`. The trace
//! becomes a `Job`, which falls due when one of those topics is touched. Nothing here knows what the results are.

mod index;
mod job;
pub mod journal;
mod needed;
mod options;
mod reader;
pub mod roster;
mod scheduler;
mod scope;
pub mod shortfalls;
mod store;
mod topic;
mod trace;

use std::cell::RefCell;

use foldhash::HashSet;
use index::Indexes;
use jiff::Timestamp;
pub use job::Job;
use journal::Journal;
pub use options::{Options, Purpose};
pub use reader::Reader;
pub use scheduler::Scheduler;
pub use scope::Scope;
use shortfalls::FailedLookup;
use store::Store;
pub use topic::{Topic, Touched};
pub use trace::Trace;

use crate::feed::{Event, Feed, Link, Need};
use crate::model::{Discovery, Gap, Lookup, SourceId, sweep_shared};

pub struct State {
    /// The scope that was asked for, unless the user is confined to one namespace.
    pub scope: Scope,
    pub journal: Journal,
    pub link: Option<Link>,
    purpose: Purpose,
    is_watching: bool,
    /// When a snapshot was taken. The clock stands still there.
    recorded: Option<Timestamp>,
    feed: Option<Box<dyn Feed>>,
    store: Store,
    indexes: Indexes,
}

impl State {
    /// Makes an empty state. Without a feed there is no cluster.
    pub fn new(feed: Option<Box<dyn Feed>>, scope: Scope, options: &Options) -> State {
        let mut store = Store::default();
        if feed.is_none() {
            store.discovery = Some(Lookup::Absent);
        }
        let (journal, indexes) = Default::default();
        let (purpose, recorded) = (options.purpose, options.identity.recorded);
        State {
            scope,
            journal,
            link: None,
            purpose,
            is_watching: options.is_watching,
            recorded,
            feed,
            store,
            indexes,
        }
    }

    pub fn apply(&mut self, event: Event) {
        if let Event::Link(link) = event {
            self.link = Some(link);
            return;
        }
        self.store.apply(event);
        for (old, new) in std::mem::take(&mut self.store.replaced) {
            if self.journal.note(Timestamp::now(), old.as_deref(), new.as_deref()) {
                self.touch(&Topic::Journal);
            }
        }
    }

    pub fn note_departure(&mut self, source: SourceId) {
        self.journal.note_departure(Timestamp::now(), source);
        self.touch(&Topic::Journal);
    }

    /// Reads again whatever no watch keeps current.
    pub fn refresh(&mut self) {
        self.store.refresh();
        if let Some(feed) = &mut self.feed {
            feed.refresh();
        }
    }

    pub fn look_for_new_kinds(&mut self) {
        if let Some(feed) = &mut self.feed {
            feed.look_for_new_kinds();
        }
    }

    pub fn now(&self) -> Timestamp {
        self.recorded.unwrap_or_else(Timestamp::now)
    }

    pub fn reader(&self) -> Reader<'_> {
        let (store, indexes, scope) = (&self.store, &self.indexes, &self.scope);
        Reader {
            store,
            indexes,
            scope,
            purpose: self.purpose,
            is_watching: self.is_watching,
            now: self.now(),
            trace: RefCell::default(),
        }
    }

    /// Asks the feed for what a computation found missing. Returns the job that runs it again, and the gaps that it met.
    pub fn follow(&mut self, mut trace: Trace) -> (Job, Vec<Gap>) {
        self.ask(std::mem::take(&mut trace.needs));
        if self.store.note_missing_kinds(std::mem::take(&mut trace.missing_kinds))
            && let Some(feed) = &mut self.feed
        {
            feed.ask(Need::Discovery);
        }
        for index in &trace.indexes {
            self.indexes.want(index.clone());
        }
        trace.drop_reported_failures();
        let mut gaps = std::mem::take(&mut trace.gaps);
        gaps.extend(trace.failed.iter().filter_map(FailedLookup::gap));
        gaps.dedup();
        (Job::after(trace), gaps)
    }

    pub fn touch(&mut self, topic: &Topic) {
        self.store.touched.add(topic);
    }

    /// Whether anything has changed since the last `take_touched`.
    pub fn is_touched(&mut self) -> bool {
        self.update_indexes();
        !self.store.touched.topics.is_empty()
    }

    pub fn take_touched(&mut self) -> Touched {
        self.update_indexes();
        std::mem::take(&mut self.store.touched)
    }

    /// Keeps memory flat: drops the records, objects and lists that none of these jobs reads.
    pub fn sweep<'a>(&mut self, jobs: impl Iterator<Item = &'a Job>) {
        let mut read: HashSet<_> = jobs.flat_map(Job::read).copied().collect();
        read.extend(self.indexes.lists().iter().map(|list| Topic::List(list).id()));
        for query in self.store.sweep(|topic| read.contains(&topic.id())) {
            if let Some(feed) = &mut self.feed {
                feed.forget(&query);
            }
        }
        sweep_shared();
    }

    /// Events that would fill an empty state with all that these jobs need.
    pub fn events<'a>(&self, jobs: impl Iterator<Item = &'a Job>) -> Vec<Event> {
        needed::of(
            self.store.events(),
            &self.scope,
            &jobs.flat_map(Job::read).copied().collect(),
        )
    }

    pub fn has_cluster(&self) -> bool {
        self.feed.is_some()
    }

    pub fn discovery(&self) -> Option<&Discovery> {
        self.store.discovery.as_ref()?.as_ref().present().map(AsRef::as_ref)
    }

    /// The gaps and the notes for the kinds that could not be searched.
    pub fn index_shortfalls(&self) -> (Vec<Gap>, Vec<String>) {
        shortfalls::of_index(self.indexes.faults(&self.store))
    }

    fn update_indexes(&mut self) {
        let needs = self.indexes.update(&mut self.store);
        self.ask(needs);
    }

    fn ask(&mut self, needs: Vec<Need>) {
        let Some(feed) = &mut self.feed else { return };
        for need in needs {
            if self.store.ask(&need) {
                feed.ask(need);
            }
        }
    }
}
