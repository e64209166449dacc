//! Holds a cluster from a snapshot or a dump in memory, and answers needs as the live one would.
//!
//! It says that something is absent only where what it holds proves that. All else that it lacks is not recorded.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};
use std::thread;

use foldhash::HashMap;
use rayon::prelude::*;

use super::{Address, Detail, Event, Feed, Identity, Need, OpenFeed, Query, RecordQuery};
use crate::model::{Cause, Discovery, Lookup, Object, ObjectKey, Resource, Schemas, Selector, Str};
use crate::sources::helm::record::{Depth, Record, RecordKey};

#[derive(Default)]
pub struct Archive {
    pub(super) identity: Identity,
    pub(super) namespaces: Vec<Str>,
    pub(super) gaps: Vec<(String, String)>,
    pub(super) discovery: Option<Lookup<Arc<Discovery>>>,
    pub(super) schemas: HashMap<Str, Lookup<Arc<Schemas>>>,
    pub(super) records: BTreeMap<RecordKey, StoredRecord>,
    /// The lists are keyed by kind and namespace, with the name left empty.
    lists: HashMap<ObjectKey, Vec<(Query, Listing)>>,
    /// Whole objects, and the answers to single requests, by API version and identity.
    objects: HashMap<(Str, ObjectKey), Lookup<Arc<Object>>>,
}

/// Decodes a record when it is asked for, since most never are.
pub(super) type StoredRecord = Box<dyn Fn(Depth) -> Lookup<Arc<Record>> + Send + Sync>;

type Listing = Lookup<Vec<Arc<Object>>>;

impl Archive {
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// The namespaces that a snapshot was taken with. The list is empty for all of them.
    pub fn namespaces(&self) -> &[Str] {
        &self.namespaces
    }

    /// Returns each part of a dump that cannot be read, with the reason.
    pub fn gaps(&self) -> &[(String, String)] {
        &self.gaps
    }

    pub fn into_feed(self: Arc<Self>) -> OpenFeed {
        Box::new(|sink| {
            let (needs, asked) = mpsc::channel();
            thread::spawn(move || {
                while let Ok(first) = asked.recv() {
                    let waiting: Vec<Need> = [first].into_iter().chain(asked.try_iter()).collect();
                    waiting.into_par_iter().for_each(|need| self.answer(need, &*sink));
                }
            });
            Box::new(Replay(needs))
        })
    }

    pub(super) fn add_list(&mut self, query: Query, listing: Listing) {
        if let (Lookup::Present(objects), Detail::Whole) = (&listing, query.detail) {
            for object in objects {
                let key = (object.api_version.clone(), object.key.clone());
                self.objects
                    .entry(key)
                    .or_insert_with(|| Lookup::Present(object.clone()));
            }
        }
        self.lists
            .entry(key(&query.resource, &query.namespace, ""))
            .or_default()
            .push((query, listing));
    }

    /// Adds the answer for one object. It overrides the lists, which may have come from a cache.
    pub(super) fn add_object(
        &mut self,
        Address {
            resource,
            namespace,
            name,
        }: &Address,
        object: Lookup<Arc<Object>>,
    ) {
        self.objects
            .insert((resource.api_version(), key(resource, namespace, name)), object);
    }

    pub(crate) fn answer(&self, need: Need, sink: &(dyn Fn(Event) + Sync)) {
        sink(match need {
            Need::Discovery => Event::Discovered(self.discovery.clone().unwrap_or_else(|| self.not_recorded())),
            Need::Schemas(api_version) => {
                let schemas = self
                    .schemas
                    .get(&api_version)
                    .cloned()
                    .unwrap_or_else(|| self.not_recorded());
                Event::Schemas(api_version, schemas)
            }
            Need::List(query) => {
                let listing = self.list(&query);
                Event::Listed(query, listing)
            }
            Need::Get { address, seen } => Event::Got {
                object: self.get(&address),
                address,
                seen,
            },
            Need::Record { key, seen, depth } => {
                let record = self
                    .records
                    .get(&key)
                    .map_or_else(|| self.not_recorded(), |decode| decode(depth));
                Event::Record { key, seen, record }
            }
            Need::Records(query) => {
                self.each_record(&query)
                    .into_par_iter()
                    .for_each(|need| self.answer(need, sink));
                Event::RecordsDone(query)
            }
        });
    }

    fn list(&self, query: &Query) -> Listing {
        let selector = Selector::parse(&query.selector);
        let nearby = || self.lists_over(&query.resource, &query.namespace);
        if let Some((_, listing)) = nearby().find(|(saved, _)| saved == query) {
            return listing.clone();
        }
        let covers = |saved: &Query| {
            let has_detail = saved.detail == Detail::Whole && saved.resource.version == query.resource.version;
            (query.detail == Detail::Metadata || has_detail) && Selector::parse(&saved.selector).covers(&selector)
        };
        let wider = nearby().filter(|(saved, _)| covers(saved));
        let wider = wider.filter_map(|(saved, listing)| Some((saved.detail, listing.as_ref().present()?)));
        let Some((detail, objects)) = wider.min_by_key(|(detail, _)| *detail) else {
            // Rights go by kind and namespace, whatever the selector.
            let refused =
                nearby().find(|(saved, listing)| saved.namespace == query.namespace && listing.is_forbidden());
            let unserved = || {
                nearby().find(|(saved, listing)| saved.resource == query.resource && matches!(listing, Lookup::Absent))
            };
            return refused
                .or_else(unserved)
                .map_or_else(|| self.not_recorded(), |(_, listing)| listing.clone());
        };
        let is_inside = |object: &&Arc<Object>| query.namespace.is_empty() || object.key.namespace == query.namespace;
        if self.is_dump() && !objects.iter().any(|object| is_inside(&object)) {
            return self.not_recorded();
        }
        let selected = objects
            .iter()
            .filter(is_inside)
            .filter(|object| selector.matches(object.labels()));
        Lookup::Present(if detail == query.detail {
            selected.cloned().collect()
        } else {
            selected.map(|object| metadata(object)).collect()
        })
    }

    fn get(
        &self,
        Address {
            resource,
            namespace,
            name,
        }: &Address,
    ) -> Lookup<Arc<Object>> {
        if let Some(object) = self
            .objects
            .get(&(resource.api_version(), key(resource, namespace, name)))
        {
            return object.clone();
        }
        let proves_absence = |(saved, listing): &(Query, Listing)| match listing {
            Lookup::Present(objects) if saved.selector.is_empty() => !objects
                .iter()
                .any(|object| object.key.name == *name && object.key.namespace == *namespace),
            other => matches!(other, Lookup::Absent) && saved.resource == *resource,
        };
        // kubectl's output does not say whether names or labels narrowed it, so a dump proves nothing absent.
        // Nor does a snapshot outside its namespaces, where its lists keep only what was needed.
        let is_covered = self.namespaces.is_empty() || self.namespaces.contains(namespace);
        let is_absent = !self.is_dump() && is_covered && self.lists_over(resource, namespace).any(proves_absence);
        if is_absent { Lookup::Absent } else { self.not_recorded() }
    }

    fn each_record(&self, query: &RecordQuery) -> Vec<Need> {
        let need = |object: &Arc<Object>| Need::Record {
            key: RecordKey::of(object),
            seen: object.resource_version.clone(),
            depth: query.depth(),
        };
        self.list(&query.holders(Detail::Metadata))
            .present()
            .iter()
            .flatten()
            .map(need)
            .collect()
    }

    /// Returns the lists of a kind that span this namespace.
    fn lists_over(&self, resource: &Resource, namespace: &str) -> impl Iterator<Item = &(Query, Listing)> {
        let own = if namespace.is_empty() {
            None
        } else {
            self.lists.get(&key(resource, namespace, ""))
        };
        own.into_iter().chain(self.lists.get(&key(resource, "", ""))).flatten()
    }

    fn is_dump(&self) -> bool {
        matches!(&self.discovery, Some(Lookup::Present(discovery)) if discovery.partial)
    }

    fn not_recorded<T>(&self) -> Lookup<T> {
        Lookup::unavailable(
            Cause::NotRecorded,
            if self.is_dump() {
                "not in the dump"
            } else {
                "not in the snapshot"
            },
        )
    }
}

fn key(resource: &Resource, namespace: &str, name: &str) -> ObjectKey {
    ObjectKey::new(&resource.group, &resource.kind, namespace, name)
}

pub(super) fn metadata(object: &Object) -> Arc<Object> {
    let Object {
        key,
        api_version,
        resource_version,
        body,
        managers,
    } = object;
    let body = [("metadata", body.get("metadata").clone())].into_iter().collect();
    let (key, api_version, resource_version) = (key.clone(), api_version.clone(), resource_version.clone());
    Arc::new(
        Object {
            key,
            api_version,
            resource_version,
            body,
            managers: managers.clone(),
        }
        .into_metadata(),
    )
}

/// Hands needs to the archive's thread, which ends when this is dropped.
struct Replay(mpsc::Sender<Need>);

impl Feed for Replay {
    fn ask(&mut self, need: Need) {
        // The thread outlives the sender.
        let _ = self.0.send(need);
    }
}

#[cfg(test)]
mod tests;
