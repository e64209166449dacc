//! The state gets its facts here: it says what it needs, and a feed answers with events.
//!
//! A live cluster, a snapshot and a dump all answer the same needs, so nothing downstream can tell them apart.

pub mod archive;
mod dump;
pub mod files;
pub mod live;
mod open;
pub mod snapshot;

use std::sync::Arc;

use jiff::Timestamp;
pub use open::{OpenError, open};

use crate::model::{Discovery, Lookup, Object, Resource, Schemas, Str};
use crate::sources::helm::record::{Depth, Record, RecordKey, Storage};
use crate::sources::selectors;

/// Every need is answered, if only with `Lookup::Unavailable`, and never with `Lookup::Pending`. No call blocks.
///
/// A feed that watches keeps its answers current, and tries again by itself what failed for a temporary reason.
/// Dropping a feed stops all its work.
pub trait Feed: Send {
    fn ask(&mut self, need: Need);

    /// Tells the feed that nobody reads this list any more.
    fn forget(&mut self, _query: &Query) {}

    /// Answers again whatever no watch keeps current: lists that may not be watched or were refused, and discovery.
    fn refresh(&mut self) {}

    /// Reads discovery again, and reports it only if it has changed.
    fn look_for_new_kinds(&mut self) {}
}

/// Opens a feed that reports to the given sink.
pub type OpenFeed = Box<dyn FnOnce(Sink) -> Box<dyn Feed> + Send>;

/// Takes a feed's events, from any thread.
pub type Sink = Arc<dyn Fn(Event) + Send + Sync>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    Discovery,
    /// Asks for the schemas of one API version, as in `apps/v1`.
    Schemas(Str),
    List(Query),
    /// Asks for one object, read from etcd rather than a cache. `seen` is echoed in the answer.
    Get {
        address: Address,
        seen: Str,
    },
    /// Asks for many records, in one list. They are not watched: a `List` of their metadata says when one has to be
    /// fetched again.
    Records(RecordQuery),
    /// Asks for one record, no older than the resource version `seen`, which is echoed in the answer.
    Record {
        key: RecordKey,
        seen: Str,
        depth: Depth,
    },
}

#[derive(Clone, Debug)]
pub enum Event {
    Discovered(Lookup<Arc<Discovery>>),
    /// The schemas are absent if the server publishes none.
    Schemas(Str, Lookup<Arc<Schemas>>),
    /// The whole list, which replaces any earlier one. It is absent if the kind is not served.
    /// A list that was present is not withdrawn for a temporary fault: `Link` says that it is stale.
    Listed(Query, Lookup<Vec<Arc<Object>>>),
    Changed(Query, Arc<Object>),
    /// The object was deleted, or no longer matches the query.
    Removed(Query, Arc<Object>),
    Got {
        address: Address,
        seen: Str,
        object: Lookup<Arc<Object>>,
    },
    /// For an item of `Need::Records`, `seen` is its own resource version. A corrupt one is `Cause::Unreadable`.
    Record {
        key: RecordKey,
        seen: Str,
        record: Lookup<Arc<Record>>,
    },
    /// No more records will come for this query, whether or not it succeeded.
    RecordsDone(RecordQuery),
    Link(Link),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    pub resource: Arc<Resource>,
    /// The namespace is empty for all namespaces, and for a cluster-scoped kind.
    pub namespace: Str,
    /// This is a label selector in its query form. An empty one selects every object.
    pub selector: Str,
    pub detail: Detail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Detail {
    /// Only what `Object::into_metadata` keeps is fetched.
    Metadata,
    Whole,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub resource: Arc<Resource>,
    pub namespace: Str,
    pub name: Str,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RecordQuery {
    pub storage: Storage,
    /// The namespace is empty for all namespaces.
    pub namespace: Str,
    pub set: RecordSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RecordSet {
    /// The records that are not superseded, with their manifests.
    Current,
    /// All the records, each of them whole.
    All,
}

impl RecordQuery {
    /// The list of the Secrets or ConfigMaps that hold these records.
    pub fn holders(&self, detail: Detail) -> Query {
        let selector = match self.set {
            RecordSet::Current => selectors::CURRENT_HELM_RECORDS,
            RecordSet::All => selectors::HELM_RECORDS,
        };
        Query {
            resource: self.storage.resource().into(),
            namespace: self.namespace.clone(),
            selector: selector.into(),
            detail,
        }
    }

    pub fn depth(&self) -> Depth {
        match self.set {
            RecordSet::Current => Depth::Manifest,
            RecordSet::All => Depth::Whole,
        }
    }
}

/// How far the answers can be trusted to be current.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    Live,
    /// The server was last heard from at `since`.
    Stale {
        since: Timestamp,
        reason: String,
    },
    /// The user may list but not watch, so the answers are as of `since`, until a refresh.
    Unwatched {
        since: Timestamp,
        reason: String,
    },
}

/// An identity says which cluster a feed shows, and as which user.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    /// There is no context in a pod, or for a dump.
    pub context: Option<Str>,
    /// The `--kubeconfig` that was given. A fix repeats it, since the context's name may mean another cluster without it.
    pub kubeconfig: Option<String>,
    pub user: Option<Str>,
    pub default_namespace: Str,
    /// When a snapshot or a dump was taken. The clock stands still there.
    pub recorded: Option<Timestamp>,
}
