//! Holds what the feed has said about the cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::topic::{Topic, TopicId, Touched};
use crate::feed::{Address, Detail, Event, Need, Query, RecordQuery};
use crate::model::{Discovery, Lookup, Object, ObjectKey, Schemas, SourceId, SourceKind, Str};
use crate::sources::helm::record::{Depth, Record, RecordKey};
use crate::sources::selectors;
use crate::sources::{argocd, claims};

#[derive(Default)]
pub struct Store {
    pub discovery: Option<Lookup<Arc<Discovery>>>,
    /// Whether discovery has been read again since each API version and kind was found missing from it.
    pub missing_kinds: HashMap<(Str, Str), bool>,
    pub schemas: HashMap<Str, Lookup<Arc<Schemas>>>,
    pub lists: HashMap<Query, Lookup<List>>,
    /// Objects that were fetched by themselves, at each version that was asked for.
    pub objects: HashMap<ObjectKey, Vec<(Address, Fetched<Object>)>>,
    pub records: HashMap<RecordKey, Fetched<Record>>,
    /// Whether each request for many records has ended.
    pub record_queries: HashMap<RecordQuery, bool>,
    claims: HashMap<(Role, SourceId), Claimants>,
    /// The Applications that have each object among their resources.
    listing: HashMap<ObjectKey, Vec<SourceId>>,
    in_flight: HashSet<Need>,
    pub touched: Touched,
    /// Each whole object that an event has changed, as it was and as it is, until the journal takes them.
    pub replaced: Vec<(Version, Version)>,
}

/// One version of an object, or `None` if the object is not there.
type Version = Option<Arc<Object>>;

/// The objects that speak of one source, with the list that each came in.
type Claimants = Vec<(TopicId, Arc<Object>)>;

/// The objects of a list, by namespace and name.
pub type List = BTreeMap<(Str, Str), Arc<Object>>;

/// An answer that no watch keeps current. It holds while a list of metadata shows the version that was `seen`.
pub struct Fetched<T> {
    pub seen: Str,
    pub answer: Lookup<Arc<T>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Record,
    Definition,
    Marked,
}

impl Store {
    /// Whether the feed has yet to be asked for this. After this call it counts as asked.
    pub fn ask(&mut self, need: &Need) -> bool {
        fn first<K: Clone + Eq + std::hash::Hash, V>(map: &mut HashMap<K, V>, key: &K, pending: V) -> bool {
            !map.contains_key(key) && map.insert(key.clone(), pending).is_none()
        }
        match need {
            Need::Discovery => self.discovery.is_none() && self.discovery.replace(Lookup::Pending).is_none(),
            Need::Schemas(api_version) => first(&mut self.schemas, api_version, Lookup::Pending),
            Need::List(query) => first(&mut self.lists, query, Lookup::Pending),
            Need::Records(query) => first(&mut self.record_queries, query, false),
            Need::Get { .. } | Need::Record { .. } => self.in_flight.insert(need.clone()),
        }
    }

    /// Notes kinds that discovery lacks. Returns whether discovery has yet to be asked for again.
    pub fn note_missing_kinds(&mut self, kinds: Vec<(Str, Str)>) -> bool {
        let is_asked = self.missing_kinds.values().any(|is_confirmed| !is_confirmed);
        let before = self.missing_kinds.len();
        for kind in kinds {
            self.missing_kinds.entry(kind).or_default();
        }
        !is_asked && self.missing_kinds.len() > before
    }

    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Discovered(discovery) => {
                self.discovery = Some(discovery);
                self.missing_kinds
                    .values_mut()
                    .for_each(|is_confirmed| *is_confirmed = true);
                self.touched.add(&Topic::Discovery);
            }
            Event::Schemas(api_version, schemas) => {
                self.touched.add(&Topic::Schemas(&api_version));
                self.schemas.insert(api_version, schemas);
            }
            Event::Listed(query, objects) => self.replace_list(&query, objects),
            Event::Changed(query, object) => self.put(&query, place(&object), Some(&object)),
            Event::Removed(query, object) => self.put(&query, place(&object), None),
            Event::Got { address, seen, object } => {
                self.in_flight.remove(&Need::Get {
                    address: address.clone(),
                    seen: seen.clone(),
                });
                let key = address.key();
                self.touched.add(&Topic::Fetched(&key));
                let versions = self.objects.entry(key).or_default();
                let old = versions
                    .extract_if(.., |(other, _)| *other == address)
                    .next()
                    .map(|(_, old)| old.answer);
                if let (Some(old @ (Lookup::Present(_) | Lookup::Absent)), Lookup::Present(_) | Lookup::Absent) =
                    (old, &object)
                {
                    self.replaced.push((old.present(), object.clone().present()));
                }
                versions.push((address, Fetched { seen, answer: object }));
            }
            Event::Record { key, seen, record } => self.put_record(key, Fetched { seen, answer: record }),
            Event::RecordsDone(query) => {
                self.record_queries.insert(query, true);
                self.touched.wakes_all = true;
            }
            Event::Link(_) => {}
        }
    }

    /// Returns the objects that speak of the source in this role, each once, in order of key.
    pub fn claimed(&self, role: Role, source: &SourceId) -> Vec<&Object> {
        let claimed = self.claims.get(&(role, source.clone())).into_iter().flatten();
        let mut objects: Vec<_> = claimed.map(|(_, object)| &**object).collect();
        objects.sort_by_key(|object| &object.key);
        objects.dedup_by_key(|object| &object.key);
        objects
    }

    pub fn applications_listing(&self, key: &ObjectKey) -> &[SourceId] {
        self.listing.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn claims(&self) -> impl Iterator<Item = &(Role, SourceId)> {
        self.claims.keys()
    }

    /// Drops what no result reads any more, and returns the lists among that.
    pub fn sweep(&mut self, is_read: impl Fn(&Topic) -> bool) -> Vec<Query> {
        self.records.retain(|key, _| is_read(&Topic::Record(key)));
        self.objects.retain(|key, _| is_read(&Topic::Fetched(key)));
        let unread: Vec<_> = self
            .lists
            .keys()
            .filter(|query| !is_read(&Topic::List(query)))
            .cloned()
            .collect();
        for query in &unread {
            self.replace_list(query, Lookup::Absent);
            self.lists.remove(query);
        }
        unread
    }

    /// Makes whatever no watch keeps current be fetched again.
    pub fn refresh(&mut self) {
        for (key, _) in self.objects.drain() {
            self.touched.add(&Topic::Fetched(&key));
        }
        for (key, _) in self
            .records
            .extract_if(|_, record| !matches!(record.answer, Lookup::Present(_)))
        {
            self.touched.add(&Topic::Record(&key));
        }
    }

    /// Events that would fill an empty store with the same facts.
    pub fn events(&self) -> Vec<Event> {
        let discovery = self.discovery.iter().cloned().map(Event::Discovered);
        let schemas = self
            .schemas
            .iter()
            .map(|(version, schemas)| Event::Schemas(version.clone(), schemas.clone()));
        let lists = self.lists.iter().filter(|(_, list)| !list.is_pending());
        let lists = lists.map(|(query, list)| {
            Event::Listed(
                query.clone(),
                list.as_ref().map(|list| list.values().cloned().collect()),
            )
        });
        let objects = self
            .objects
            .values()
            .flatten()
            .map(|(address, Fetched { seen, answer })| Event::Got {
                address: address.clone(),
                seen: seen.clone(),
                object: answer.clone(),
            });
        let records = (self.records.iter()).map(|(key, Fetched { seen, answer })| Event::Record {
            key: key.clone(),
            seen: seen.clone(),
            record: answer.clone(),
        });
        discovery
            .chain(schemas)
            .chain(lists)
            .chain(objects)
            .chain(records)
            .collect()
    }

    /// Replaces a list. It touches only what differs, so that listing again after an outage does not check everything
    /// again.
    fn replace_list(&mut self, query: &Query, objects: Lookup<Vec<Arc<Object>>>) {
        let Some(list) = self.lists.get_mut(query) else { return };
        let status = objects.as_ref().map(|_| List::new());
        let new: List = objects
            .present()
            .into_iter()
            .flatten()
            .map(|object| (place(&object), object))
            .collect();
        let Lookup::Present(old) = list else {
            self.touched.add(&Topic::List(query));
            for object in new.values() {
                self.reclaim(query, None, Some(object));
            }
            self.lists.insert(query.clone(), status.map(|_| new));
            return;
        };
        let known = self.replaced.len();
        let gone: Vec<_> = old.keys().filter(|place| !new.contains_key(place)).cloned().collect();
        for (place, object) in gone
            .into_iter()
            .map(|place| (place, None))
            .chain(new.into_iter().map(|(at, it)| (at, Some(it))))
        {
            self.put(query, place, object.as_ref());
        }
        if !matches!(status, Lookup::Present(_)) {
            // The objects are out of sight, and not gone.
            self.replaced.truncate(known);
            self.touched.add(&Topic::List(query));
            self.lists.insert(query.clone(), status);
        }
    }

    fn put(&mut self, query: &Query, place: (Str, Str), object: Option<&Arc<Object>>) {
        let Some(Lookup::Present(list)) = self.lists.get_mut(query) else {
            return;
        };
        let version = |object: &Arc<Object>| object.resource_version.clone();
        if list.get(&place).map(version) == object.map(version) {
            return;
        }
        for topic in [
            Topic::Entry(query, &place.0, &place.1),
            Topic::Members(query, &place.0),
            Topic::Members(query, ""),
        ] {
            self.touched.add(&topic);
        }
        let old = match object {
            Some(object) => list.insert(place, object.clone()),
            None => list.remove(&place),
        };
        if let (Some(removed), None) = (&old, object) {
            let fetched = self.objects.remove(&removed.key).into_iter().flatten();
            self.replaced
                .extend(fetched.map(|(_, fetched)| (fetched.answer.present(), None)));
            self.touched.add(&Topic::Fetched(&removed.key));
        }
        if query.detail == Detail::Whole {
            self.replaced.push((old.clone(), object.cloned()));
        }
        self.reclaim(query, old.as_ref(), object);
    }

    fn reclaim(&mut self, query: &Query, old: Option<&Arc<Object>>, new: Option<&Arc<Object>>) {
        let list = Topic::List(query).id();
        // Adding comes first, so that a source whose only object changes does not leave the roster in between.
        for (object, is_new) in new
            .map(|new| (new, true))
            .into_iter()
            .chain(old.map(|old| (old, false)))
        {
            for claim in claims_of(query, object) {
                self.touched.add(&Topic::Claim(claim.0, &claim.1));
                let claimants = self.claims.entry(claim.clone()).or_default();
                let was_claimed = !claimants.is_empty();
                if is_new {
                    claimants.push((list, object.clone()));
                } else {
                    claimants.retain(|(from, other)| *from != list || !Arc::ptr_eq(other, object));
                }
                if was_claimed == claimants.is_empty() {
                    self.touched.add(&Topic::Roster);
                }
                if claimants.is_empty() {
                    self.claims.remove(&claim);
                }
            }
        }
        if defines_sources(query) {
            self.reindex_definition(old.map(Arc::as_ref), new.map(Arc::as_ref));
        }
    }

    /// Indexes a definition again. It touches only what the definition has gained or lost, since its status changes far
    /// more often than that.
    fn reindex_definition(&mut self, old: Option<&Object>, new: Option<&Object>) {
        let Some(source) = new.or(old).and_then(claims::defined) else {
            return;
        };
        if old
            .zip(new)
            .is_some_and(|(old, new)| claims::namespaces_of(old) != claims::namespaces_of(new))
        {
            self.touched.add(&Topic::Roster);
        }
        if source.kind != SourceKind::Argocd {
            return;
        }
        let [before, after] = [old, new].map(|application| {
            application
                .into_iter()
                .flat_map(argocd::resources)
                .map(|resource| resource.key)
                .collect::<HashSet<_>>()
        });
        for key in after.difference(&before) {
            self.touched.add(&Topic::Listed(key));
            self.listing.entry(key.clone()).or_default().push(source.clone());
        }
        for key in before.difference(&after) {
            self.touched.add(&Topic::Listed(key));
            let Some(applications) = self.listing.get_mut(key) else {
                continue;
            };
            // Two lists may have brought the same Application, so only one mention goes.
            if let Some(position) = applications.iter().position(|other| *other == source) {
                applications.swap_remove(position);
            }
            if applications.is_empty() {
                self.listing.remove(key);
            }
        }
    }

    fn put_record(&mut self, key: RecordKey, record: Fetched<Record>) {
        let depth = |record: &Fetched<Record>| record.answer.as_ref().present().map(|record| record.depth());
        for answered in [Depth::Summary, Depth::Manifest, Depth::Whole] {
            if depth(&record).is_none_or(|depth| answered <= depth) {
                self.in_flight.remove(&Need::Record {
                    key: key.clone(),
                    seen: record.seen.clone(),
                    depth: answered,
                });
            }
        }
        self.touched.add(&Topic::Record(&key));
        let is_shallower = |known: &Fetched<Record>| {
            known.seen == record.seen && depth(&record).is_some_and(|new| Some(new) < depth(known))
        };
        if !self.records.get(&key).is_some_and(is_shallower) {
            self.records.insert(key, record);
        }
    }
}

fn place(object: &Object) -> (Str, Str) {
    (object.key.namespace.clone(), object.key.name.clone())
}

fn defines_sources(query: &Query) -> bool {
    let is_of_kind =
        |(_, group, kind): &(_, &str, &str)| query.resource.kind == *kind && query.resource.group == *group;
    query.detail == Detail::Whole && query.selector.is_empty() && claims::DEFINITIONS.iter().any(is_of_kind)
}

fn claims_of(query: &Query, object: &Object) -> Vec<(Role, SourceId)> {
    let (role, sources) = match query.detail {
        Detail::Metadata if query.selector.starts_with(selectors::HELM_RECORDS) => {
            (Role::Record, Vec::from_iter(claims::recorded(object)))
        }
        Detail::Metadata => (Role::Marked, claims::marks(object)),
        Detail::Whole if defines_sources(query) => (Role::Definition, Vec::from_iter(claims::defined(object))),
        Detail::Whole => return Vec::new(),
    };
    sources.into_iter().map(|source| (role, source)).collect()
}

impl Address {
    pub(super) fn key(&self) -> ObjectKey {
        ObjectKey::new(&self.resource.group, &self.resource.kind, &self.namespace, &self.name)
    }
}
