//! Answers look-ups from the store, and notes what was read and what is still needed.

use std::cell::RefCell;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::index::{Extent, Index, Indexes, metadata_list};
use super::options::Purpose;
use super::scope::Scope;
use super::shortfalls::{FailedLookup, Subject};
use super::store::{List, Role, Store};
use super::topic::Topic;
use super::trace::Trace;
use crate::feed::{Address, Detail, Need, Query, RecordQuery};
use crate::model::{
    Cause, Discovery, Gap, Lookup, Object, ObjectKey, Resource, RevisionStatus, Schemas, Selector, SourceId,
    SourceKind, Str, Unavailable, is_built_in_group, split_api_version,
};
use crate::sources::helm::Revision;
use crate::sources::helm::record::{Depth, Record, RecordKey, Storage};
use crate::sources::selectors;
use crate::sources::{Cluster, Via, claims};

/// Kinds that are too many, or too secret, to be listed whole for the sake of a few.
const FETCHED_BY_NAME: &[&str] = &["Secret", "ConfigMap", "Pod"];

pub struct Reader<'s> {
    pub store: &'s Store,
    pub indexes: &'s Indexes,
    pub scope: &'s Scope,
    pub purpose: Purpose,
    pub now: Timestamp,
    pub trace: RefCell<Trace>,
}

/// The lists that hold one kind of definition.
struct DefinitionLists<'s> {
    lists: Vec<(Query, &'s List)>,
    /// Why the lists do not cover all namespaces.
    refusal: Option<Arc<Unavailable>>,
}

impl<'s> Reader<'s> {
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

    /// The metadata of every object in scope, kind by kind.
    pub fn indexed_objects(&self) -> Vec<(&'s str, Lookup<Vec<&'s Object>>)> {
        let extents = match &self.scope.namespaces[..] {
            [] => vec![Extent::Everything],
            some => some.iter().cloned().map(Extent::Namespace).collect(),
        };
        for extent in extents {
            self.index(Index { extent, selector: "" });
        }
        let is_in_scope =
            |query: &&Query| self.scope.namespaces.is_empty() || self.scope.namespaces.contains(&query.namespace);
        let objects = |query: &'s Query| {
            (
                &*query.resource.kind,
                self.members((query.clone(), self.query(query)), &query.namespace),
            )
        };
        self.indexes.lists().iter().filter(is_in_scope).map(objects).collect()
    }

    /// The list, asked for and waited on where it has not arrived. Only its arrival is depended on, not its members.
    pub fn query(&self, query: &Query) -> Lookup<&'s List> {
        let known = self.store.lists.get(query).map(Lookup::as_ref);
        self.answer(&Topic::List(query), known, || Need::List(query.clone()))
    }

    /// The list of record holders that covers the namespace, or all of them for "".
    pub fn record_list(&self, storage: Storage, namespace: &str, release: &str) -> (Query, Lookup<&'s List>) {
        let by_name = if release.is_empty() {
            String::new()
        } else {
            format!(",name={release}")
        };
        let selector = format!("{}{by_name}", selectors::HELM_RECORDS).into();
        let query = Query {
            resource: Arc::new(storage.resource()),
            namespace: namespace.into(),
            selector,
            detail: Detail::Metadata,
        };
        self.listing(
            query,
            self.scope.namespaces.is_empty() && release == self.scope.release_label(),
        )
    }

    fn record_lists(&self, release: &SourceId) -> [Lookup<&'s List>; 2] {
        let name = if self.scope.holds(release) {
            self.scope.release_label()
        } else {
            &release.name
        };
        Storage::ALL.map(|storage| self.record_list(storage, &release.namespace, name).1)
    }

    /// Definitions are kept anywhere, so all namespaces come first, and then those that are known to matter.
    fn definition_lists(&self, group: &str, kind: &str, namespace: Option<&Str>) -> Lookup<DefinitionLists<'s>> {
        self.resource(group, kind).and_then(|resource| {
            let list = |namespace: Str| {
                let (resource, selector) = (resource.clone(), Str::default());
                let query = Query {
                    resource,
                    namespace,
                    selector,
                    detail: Detail::Whole,
                };
                self.query(&query).map(|list| (query, list))
            };
            let everywhere = list(Str::default());
            let refusal = match &everywhere {
                Lookup::Unavailable(why) if is_refused(&everywhere) => Some(why.clone()),
                _ => {
                    return everywhere.map(|list| DefinitionLists {
                        lists: vec![list],
                        refusal: None,
                    });
                }
            };
            let mut lists = Vec::new();
            for namespace in self.scope.namespaces.iter().chain(namespace) {
                match list(namespace.clone()) {
                    Lookup::Present(list) => lists.push(list),
                    list if is_refused(&list) => {}
                    list => return list.and_then(|_| Lookup::Absent),
                }
            }
            Lookup::Present(DefinitionLists { lists, refusal })
        })
    }

    /// The lists of every kind that defines such sources. What they leave out has been recorded.
    pub fn load_definitions(&self, of: SourceKind) -> Vec<(Query, &'s List)> {
        let mut all = Vec::new();
        for (_, group, kind) in claims::DEFINITIONS.into_iter().filter(|(source, ..)| *source == of) {
            let found = self.recorded(|| Subject::Definitions(kind), self.definition_lists(group, kind, None));
            if let Lookup::Present(DefinitionLists { lists, refusal }) = found {
                all.extend(lists);
                if let Some(why) = refusal {
                    self.record_failure(Subject::Definitions(kind), why);
                }
            }
        }
        all
    }

    /// The namespace's Events, for a caller that says by itself when they cannot be read.
    pub fn all_events(&self, namespace: &str) -> Lookup<Vec<&Object>> {
        self.core_objects("Event", namespace, "", self.scope.is_everything())
    }

    fn core_objects(&self, kind: &str, namespace: &str, selector: &str, widen: bool) -> Lookup<Vec<&Object>> {
        self.resource("", kind).and_then(|resource| {
            let (resource, selector) = (resource.clone(), selector.into());
            let query = Query {
                resource,
                namespace: namespace.into(),
                selector,
                detail: Detail::Whole,
            };
            self.members(self.listing(query, widen), namespace)
        })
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

    /// With `widen`, one list of all namespaces serves everyone, unless it is refused.
    fn listing(&self, query: Query, widen: bool) -> (Query, Lookup<&'s List>) {
        if widen && !query.namespace.is_empty() {
            let wide = Query {
                namespace: Str::default(),
                ..query.clone()
            };
            let list = self.query(&wide);
            if !is_refused(&list) {
                return (wide, list);
            }
        }
        let list = self.query(&query);
        (query, list)
    }

    fn members(&self, (query, list): (Query, Lookup<&'s List>), namespace: &str) -> Lookup<Vec<&'s Object>> {
        self.read(&Topic::Members(&query, namespace));
        list.map(|list| {
            let from = list.range((Str::from(namespace), Str::default())..);
            from.take_while(|((other, _), _)| namespace.is_empty() || other == namespace)
                .map(|(_, object)| &**object)
                .collect()
        })
    }

    /// The selector of the list to look for an object in. None where asking for it by name costs less.
    fn selector_for(&self, resource: &Resource, via: Via) -> Option<&'static str> {
        // Few cluster-scoped objects belong to a source, and some kinds of them are huge.
        if !resource.watchable || !resource.namespaced && !self.scope.is_everything() {
            return None;
        }
        let is_fetched_by_name = FETCHED_BY_NAME.contains(&&*resource.kind);
        match via {
            Via::HelmLabel if self.scope.name.is_none() || !is_fetched_by_name => Some(selectors::HELM_LABEL),
            Via::Kind if !is_fetched_by_name => Some(""),
            _ => None,
        }
    }

    /// None where the list lacks the object or was refused, so that a request by name has to decide.
    fn find_listed(
        &self,
        resource: &Arc<Resource>,
        selector: &str,
        namespace: &str,
        name: &str,
    ) -> Option<Lookup<&'s Object>> {
        let (resource, selector) = (resource.clone(), selector.into());
        let query = Query {
            resource,
            namespace: namespace.into(),
            selector,
            detail: Detail::Whole,
        };
        let (query, list) = self.listing(query, self.scope.is_everything());
        self.read(&Topic::Entry(&query, namespace, name));
        match list {
            Lookup::Present(list) => list
                .get(&(namespace.into(), name.into()))
                .map(|object| Lookup::Present(&**object)),
            Lookup::Absent => None,
            _ if is_refused(&list) => None,
            _ => Some(list.and_then(|_| Lookup::Absent)),
        }
    }

    /// A list may be stale and a selector may hide an object, so only this can tell that one does not exist.
    fn fetch(&self, address: &Address, via: Via) -> Lookup<&'s Object> {
        let key = address.key();
        // The index of what Helm has labelled is there anyway, where none of everything is.
        let is_indexed = via == Via::HelmLabel && !self.scope.indexes_whole(&address.namespace);
        let listed = match is_indexed.then(|| self.listed_version(address, selectors::HELM_LABEL)) {
            None | Some(Some("")) => self.listed_version(address, ""),
            Some(listed) => listed,
        };
        let known = self
            .store
            .objects
            .get(&key)
            .into_iter()
            .flatten()
            .find(|(other, _)| other == address);
        let current = known.map(|(_, fetched)| fetched).filter(|fetched| {
            let version = fetched
                .answer
                .as_ref()
                .present()
                .map_or("", |object| &object.resource_version);
            listed.is_none_or(|listed| listed == fetched.seen || listed == version)
        });
        let need = || Need::Get {
            address: address.clone(),
            seen: listed.unwrap_or("unknown").into(),
        };
        self.answer(
            &Topic::Fetched(&key),
            current.map(|fetched| fetched.answer.as_ref().map(Arc::as_ref)),
            need,
        )
    }

    /// The object's version in the watched metadata of its kind: "" where it is not there, none where that is unknown.
    fn listed_version(
        &self,
        Address {
            resource,
            namespace,
            name,
        }: &Address,
        selector: &str,
    ) -> Option<&'s str> {
        // The list only tells when to fetch the object again, and a session that browses ends before that.
        if self.purpose == Purpose::Browse {
            return None;
        }
        let preferred = self
            .resource(&resource.group, &resource.kind)
            .present()
            .filter(|resource| resource.watchable)?;
        let query = metadata_list(
            preferred,
            if self.scope.is_everything() { "" } else { namespace },
            selector,
        );
        self.read(&Topic::List(&query));
        self.read(&Topic::Entry(&query, namespace, name));
        let Some(list) = self.store.lists.get(&query) else {
            self.need(Need::List(query));
            return None;
        };
        let entry = list.as_ref().present()?.get(&(namespace.clone(), name.clone()));
        Some(entry.map_or("", |object| &object.resource_version))
    }

    /// The request for current records that will bring this one, if there is one under way or still to be made.
    fn bulk_for(&self, holder: &Object, depth: Depth) -> Option<RecordQuery> {
        let release = claims::recorded(holder).filter(|release| self.scope.indexes_whole(&release.namespace))?;
        let namespace = if self.scope.namespaces.is_empty() {
            Str::default()
        } else {
            release.namespace
        };
        let query = RecordQuery {
            storage: Storage::of(holder),
            namespace,
        };
        let is_current =
            Revision::of(holder).is_some_and(|it| it.status != RevisionStatus::Superseded) && depth <= Depth::Manifest;
        (is_current && self.purpose.wants_current_records() && self.store.current_records.get(&query) != Some(&true))
            .then_some(query)
    }
}

impl Cluster for Reader<'_> {
    fn is_older(&self, time: Timestamp, age: SignedDuration) -> bool {
        let Ok(deadline) = time.checked_add(age) else {
            return false;
        };
        if deadline < self.now {
            return true;
        }
        let expires = &mut self.trace.borrow_mut().expires;
        *expires = Some(expires.map_or(deadline, |earlier| earlier.min(deadline)));
        false
    }

    fn mark_reported(&self, why: &Arc<Unavailable>) {
        self.trace.borrow_mut().reported.push(why.clone());
    }

    fn report_gap(&self, why: &Arc<Unavailable>, gap: Gap) {
        self.mark_reported(why);
        self.trace.borrow_mut().gaps.push(gap);
    }

    fn discovery(&self) -> Lookup<&Discovery> {
        let known = self
            .store
            .discovery
            .as_ref()
            .map(|discovery| discovery.as_ref().map(Arc::as_ref));
        self.recorded(
            || Subject::Discovery,
            self.answer(&Topic::Discovery, known, || Need::Discovery),
        )
    }

    fn confirm_not_served(&self, api_version: &str, kind: &str) -> Lookup<()> {
        let missing = (api_version.into(), kind.into());
        let is_confirmed = self.store.missing_kinds.get(&missing) == Some(&true);
        self.trace
            .borrow_mut()
            .missing_kinds
            .extend((!is_confirmed).then_some(missing));
        self.trace.borrow_mut().awaits_kind |= !is_built_in_group(split_api_version(api_version).0);
        self.answer(
            &Topic::Discovery,
            Some(if is_confirmed { Lookup::Absent } else { Lookup::Pending }),
            || Need::Discovery,
        )
    }

    fn schemas(&self, api_version: &str) -> Lookup<&Schemas> {
        let known = self
            .store
            .schemas
            .get(api_version)
            .map(|schemas| schemas.as_ref().map(Arc::as_ref));
        self.recorded(
            || Subject::Schemas,
            self.answer(&Topic::Schemas(api_version), known, || {
                Need::Schemas(api_version.into())
            }),
        )
    }

    fn object(&self, resource: &Arc<Resource>, namespace: &str, name: &str, via: Via) -> Lookup<&Object> {
        let listed = self
            .selector_for(resource, via)
            .and_then(|selector| self.find_listed(resource, selector, namespace, name));
        let object = listed.unwrap_or_else(|| {
            self.fetch(
                &Address {
                    resource: resource.clone(),
                    namespace: namespace.into(),
                    name: name.into(),
                },
                via,
            )
        });
        if matches!(object, Lookup::Present(object) if object.managers.is_empty()) && self.is_dump() {
            let why = Unavailable {
                cause: Cause::NotRecorded,
                reason: "not in the dump".into(),
            };
            self.record_failure(Subject::ManagedFields, Arc::new(why));
        }
        self.recorded(
            || Subject::Object(ObjectKey::new(&resource.group, &resource.kind, namespace, name)),
            object,
        )
    }

    fn list(&self, group: &str, kind: &str, namespace: &str) -> Lookup<Vec<&Object>> {
        let objects = self.resource(group, kind).and_then(|resource| {
            let query = Query {
                resource: resource.clone(),
                namespace: namespace.into(),
                selector: Str::default(),
                detail: Detail::Whole,
            };
            self.members(self.listing(query, false), namespace)
        });
        self.recorded(|| Subject::Kind(kind.into()), objects)
    }

    fn list_metadata(&self, group: &str, kind: &str, namespace: &str) -> Lookup<Vec<&Object>> {
        let listing = |resource| {
            let query = metadata_list(resource, namespace, "");
            // The index leaves out the pods that controllers make, and this has to have them.
            match kind {
                "Pod" => self.listing(
                    Query {
                        selector: Str::default(),
                        ..query
                    },
                    false,
                ),
                _ => self.listing(query, self.scope.is_everything()),
            }
        };
        let objects = self
            .resource(group, kind)
            .and_then(|resource| self.members(listing(resource), namespace));
        self.recorded(|| Subject::Kind(kind.into()), objects)
    }

    fn confirm_whole_list(&self, kind: &str) -> Lookup<()> {
        if !self.is_dump() {
            return Lookup::Present(());
        }
        self.recorded(
            || Subject::Kind(kind.into()),
            Lookup::unavailable(Cause::NotRecorded, "a dump may hold only some"),
        )
    }

    fn get_via(&self, group: &str, kind: &str, namespace: &str, name: &str, via: Via) -> Lookup<&Object> {
        let resource = self.recorded(|| Subject::Kind(kind.into()), self.resource(group, kind));
        resource.and_then(|resource| self.object(resource, namespace, name, via))
    }

    fn metadata(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Lookup<&Object> {
        let listed = self.resource(group, kind).and_then(|resource| {
            if !self.scope.indexes_whole(namespace) {
                return Lookup::Absent;
            }
            let (query, list) = self.listing(metadata_list(resource, namespace, ""), self.scope.is_everything());
            self.read(&Topic::Entry(&query, namespace, name));
            list.and_then(|list| list.get(&(namespace.into(), name.into())).map(Arc::as_ref).into())
        });
        match listed {
            Lookup::Present(_) | Lookup::Pending => listed,
            Lookup::Absent | Lookup::Unavailable(_) => self.get(group, kind, namespace, name),
        }
    }

    fn pods(&self, namespace: &str, selector: &Selector) -> Lookup<Vec<&Object>> {
        let labels: Vec<_> = selector.wanted().map(|(key, value)| format!("{key}={value}")).collect();
        // A snapshot takes one list for all of a namespace's workloads.
        let labels = if self.purpose == Purpose::Snapshot {
            String::new()
        } else {
            labels.join(",")
        };
        let pods = self.core_objects("Pod", namespace, &labels, false);
        let pods = pods.map(|pods| pods.into_iter().filter(|pod| selector.matches(pod.labels())).collect());
        self.recorded(|| Subject::Kind("Pod".into()), pods)
    }

    fn events(&self, namespace: &str) -> Lookup<Vec<&Object>> {
        self.recorded(|| Subject::Kind("Event".into()), self.all_events(namespace))
    }

    fn record_holders(&self, release: &SourceId) -> Lookup<Vec<&Object>> {
        let [secrets, config_maps] = self.record_lists(release);
        self.read(&Topic::Claim(Role::Record, release));
        let holders = self.store.claimed(Role::Record, release);
        if secrets.is_pending() || config_maps.is_pending() {
            return Lookup::Pending;
        }
        if !holders.is_empty() {
            return Lookup::Present(holders);
        }
        let mut seen = if config_maps.is_forbidden() {
            secrets.and_then(|_| config_maps)
        } else {
            secrets
        };
        if !self.store.claimed(Role::Marked, release).is_empty() {
            // The release may have been installed since the records were listed, so ask for it once more by name.
            seen = seen.and_then(|_| self.record_list(Storage::Secret, &release.namespace, &release.name).1);
        }
        self.recorded(|| Subject::Records(release.clone()), seen.and_then(|_| Lookup::Absent))
    }

    fn unlisted_records(&self, release: &SourceId) -> (Storage, Str) {
        let [secrets, _] = self.record_lists(release);
        let storage = if matches!(secrets, Lookup::Unavailable(_)) {
            Storage::Secret
        } else {
            Storage::ConfigMap
        };
        let has_failed_everywhere = self.scope.namespaces.is_empty()
            && storage == Storage::Secret
            && matches!(
                self.record_list(storage, "", self.scope.release_label()).1,
                Lookup::Unavailable(_)
            );
        (
            storage,
            if has_failed_everywhere {
                Str::default()
            } else {
                release.namespace.clone()
            },
        )
    }

    fn record(&self, holder: &Object, depth: Depth) -> Lookup<&Record> {
        let key = RecordKey::of(holder);
        let depth = if self.purpose == Purpose::Snapshot {
            Depth::Whole
        } else {
            depth
        };
        let stored = self.store.records.get(&key);
        let current = stored
            .filter(|stored| stored.seen == holder.resource_version)
            .and_then(|stored| match &stored.answer {
                Lookup::Present(record) if record.depth() < depth => None,
                Lookup::Absent => Some(Lookup::unavailable(
                    Cause::Unreachable,
                    "it was deleted while it was being read",
                )),
                answer => Some(answer.as_ref().map(Arc::as_ref)),
            });
        let need = || match self.bulk_for(holder, depth) {
            Some(bulk) if stored.is_none() => Need::CurrentRecords(bulk),
            _ => Need::Record {
                key: key.clone(),
                seen: holder.resource_version.clone(),
                depth,
            },
        };
        let subject = || claims::recorded(holder).map_or_else(|| Subject::Object(holder.key.clone()), Subject::Records);
        self.recorded(subject, self.answer(&Topic::Record(&key), current, need))
    }

    fn definition(&self, source: &SourceId) -> Lookup<&Object> {
        self.read(&Topic::Claim(Role::Definition, source));
        let (mut is_pending, mut hidden) = (false, None);
        for (_, group, kind) in claims::DEFINITIONS.into_iter().filter(|(of, ..)| *of == source.kind) {
            match self.definition_lists(group, kind, Some(&source.namespace)) {
                Lookup::Pending => is_pending = true,
                Lookup::Unavailable(why) | Lookup::Present(DefinitionLists { refusal: Some(why), .. }) => {
                    hidden.get_or_insert((kind, why));
                }
                Lookup::Present(_) | Lookup::Absent => {}
            }
        }
        match (self.store.claimed(Role::Definition, source).first(), hidden) {
            _ if is_pending => Lookup::Pending,
            (Some(definition), _) => Lookup::Present(*definition),
            (None, Some((kind, why))) => self.recorded(|| Subject::Definitions(kind), Lookup::Unavailable(why)),
            (None, None) => Lookup::Absent,
        }
    }

    fn definitions(&self, kind: SourceKind) -> Vec<&Object> {
        let lists = self.load_definitions(kind).into_iter();
        lists
            .filter_map(|(query, list)| self.members((query, Lookup::Present(list)), "").present())
            .flatten()
            .collect()
    }

    fn applications_listing(&self, key: &ObjectKey) -> Vec<&Object> {
        self.read(&Topic::Listed(key));
        if self.load_definitions(SourceKind::Argocd).is_empty() {
            return Vec::new();
        }
        let listing = self.store.applications_listing(key).iter();
        listing
            .filter_map(|application| self.definition(application).present())
            .collect()
    }

    fn marked(&self, source: &SourceId, namespace: &str) -> Vec<&Object> {
        let selector = source.kind.profile().selector;
        if self.scope.is_everything() {
            self.index(Index {
                extent: Extent::Everything,
                selector: "",
            });
        } else {
            if !namespace.is_empty() {
                self.index(Index {
                    extent: Extent::Namespace(namespace.into()),
                    selector: if self.scope.indexes_whole(namespace) {
                        ""
                    } else {
                        selector
                    },
                });
            }
            if !selector.is_empty() {
                self.index(Index {
                    extent: Extent::ClusterScoped,
                    selector,
                });
            }
        }
        self.read(&Topic::Claim(Role::Marked, source));
        self.store.claimed(Role::Marked, source)
    }
}

/// Whether a narrower request might be answered where this one was not.
fn is_refused<T>(lookup: &Lookup<T>) -> bool {
    matches!(lookup, Lookup::Unavailable(why) if matches!(why.cause, Cause::Forbidden | Cause::NotRecorded))
}
