//! The look-ups that sources and rules make.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::Reader;
use super::definitions::DefinitionLists;
use crate::feed::{Address, Detail, Need, Query};
use crate::model::{
    Cause, Discovery, Gap, Lookup, Object, ObjectKey, Resource, Schemas, Selector, SourceId, SourceKind, Str,
    Unavailable, is_built_in_group, split_api_version,
};
use crate::sources::helm::record::{Depth, Record, RecordKey, Storage};
use crate::sources::{Cluster, Via, claims};
use crate::state::index::{Extent, Index, metadata_list};
use crate::state::options::Purpose;
use crate::state::shortfalls::Subject;
use crate::state::store::Role;
use crate::state::topic::Topic;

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
            Some(bulk) if stored.is_none() => Need::Records(bulk),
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
