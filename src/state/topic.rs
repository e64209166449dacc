//! Names for the facts that a result can depend on.

use std::hash::{BuildHasher, Hash};

use foldhash::HashSet;
use foldhash::quality::FixedState;

use super::index::Index;
use super::store::Role;
use crate::feed::Query;
use crate::model::{ObjectKey, SourceId};
use crate::sources::helm::record::RecordKey;

#[derive(Hash)]
pub enum Topic<'a> {
    Clock,
    Discovery,
    Schemas(&'a str),
    /// Whether the list has arrived.
    List(&'a Query),
    /// Anything in one namespace of a list, or in all of them for "".
    Members(&'a Query, &'a str),
    /// One object of a list, by namespace and name.
    Entry(&'a Query, &'a str, &'a str),
    /// An object that was fetched by itself.
    Fetched(&'a ObjectKey),
    Record(&'a RecordKey),
    Claim(Role, &'a SourceId),
    /// Which Applications list the object.
    Listed(&'a ObjectKey),
    /// Which sources are claimed at all, and which namespaces their definitions concern.
    Roster,
    Index(&'a Index),
    /// The changes seen while watching.
    Journal,
    /// What was found in one source, or in any.
    Findings(Option<&'a SourceId>),
}

/// A topic's hash, which is all that has to be kept of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TopicId(u64);

impl Topic<'_> {
    pub fn id(&self) -> TopicId {
        TopicId(FixedState::default().hash_one(self))
    }
}

/// What has changed since results were last brought up to date.
#[derive(Default)]
pub struct Touched {
    pub topics: HashSet<TopicId>,
    /// Whether something that results were waiting for will not come by itself after all.
    pub wakes_all: bool,
}

impl Touched {
    pub fn add(&mut self, topic: &Topic) {
        self.topics.insert(topic.id());
    }
}
