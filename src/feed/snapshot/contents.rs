//! Counts what a snapshot holds, so that the user knows what its reader will get.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use crate::feed::{Detail, Event};
use crate::model::{Lookup, ObjectKey, Str};

pub struct Contents {
    pub revisions: usize,
    /// How many objects of each kind are there whole, the commonest kind first.
    pub whole: Vec<(Str, usize)>,
    /// How many more objects are there with their metadata alone.
    pub metadata_only: usize,
    /// The namespaces of all those objects.
    pub namespaces: BTreeSet<Str>,
}

impl Contents {
    pub fn of(events: &[Event]) -> Contents {
        let (mut whole, mut listed, mut revisions) = (HashSet::<&ObjectKey>::default(), HashSet::default(), 0);
        for event in events {
            match event {
                Event::Listed(query, Lookup::Present(objects)) => {
                    let keys = if query.detail == Detail::Whole {
                        &mut whole
                    } else {
                        &mut listed
                    };
                    keys.extend(objects.iter().map(|object| &object.key));
                }
                Event::Got {
                    object: Lookup::Present(object),
                    ..
                } => whole.extend([&object.key]),
                Event::Record {
                    record: Lookup::Present(_),
                    ..
                } => revisions += 1,
                _ => {}
            }
        }
        let mut kinds = BTreeMap::<Str, usize>::new();
        for key in &whole {
            *kinds.entry(key.kind.clone()).or_default() += 1;
        }
        let mut kinds = Vec::from_iter(kinds);
        kinds.sort_by_key(|(_, number)| std::cmp::Reverse(*number));
        let namespaces = whole
            .union(&listed)
            .map(|key| &key.namespace)
            .filter(|namespace| !namespace.is_empty());
        Contents {
            revisions,
            whole: kinds,
            metadata_only: listed.difference(&whole).count(),
            namespaces: namespaces.cloned().collect(),
        }
    }
}
