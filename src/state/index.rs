//! The metadata of every kind, which is where orphans and the sources that keep no record are found.

use std::sync::Arc;

use foldhash::HashMap;

use super::store::Store;
use super::topic::Topic;
use crate::feed::{Detail, Need, Query};
use crate::model::{Discovery, Lookup, ObjectKey, Resource, Str, Unavailable};
use crate::sources::helm::record::Storage;

/// Kinds that are many, change all the time, and are never declared.
const NOT_INDEXED: &[&str] = &[
    "Event",
    "Node",
    "CSINode",
    "VolumeAttachment",
    "ControllerRevision",
    "IPAddress",
    "CiliumEndpoint",
];

/// A selector that leaves out the pods of Deployments, StatefulSets, DaemonSets and Jobs, which are as many and as
/// restless.
const OWN_PODS: &str = "!pod-template-hash,!controller-revision-hash,!job-name";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Index {
    pub extent: Extent,
    /// The label selector. It is empty for an index of every object.
    pub selector: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    Everything,
    Namespace(Str),
    ClusterScoped,
}

#[derive(Default)]
pub struct Indexes {
    wanted: HashMap<Index, Progress>,
    lists: Vec<Query>,
    is_planned: bool,
}

enum Progress {
    Unplanned,
    /// Some of these lists may have arrived meanwhile.
    Awaiting(Vec<Query>),
    /// The index has been whole once. A kind that is added later does not unsettle every result.
    Loaded,
}

impl Indexes {
    pub fn is_loaded(&self, index: &Index) -> bool {
        matches!(self.wanted.get(index), Some(Progress::Loaded))
    }

    pub fn want(&mut self, index: Index) {
        self.is_planned &= self.wanted.contains_key(&index);
        self.wanted.entry(index).or_insert(Progress::Unplanned);
    }

    pub fn lists(&self) -> &[Query] {
        &self.lists
    }

    /// Notes which indexes have arrived, and returns the lists that the others need.
    pub fn update(&mut self, store: &mut Store) -> Vec<Need> {
        self.is_planned &= !store.touched.topics.contains(&Topic::Discovery.id());
        let needs = if self.is_planned { Vec::new() } else { self.plan(store) };
        for (index, progress) in &mut self.wanted {
            let Progress::Awaiting(lists) = progress else { continue };
            while lists
                .pop_if(|list| store.lists.get(list).is_some_and(|list| !list.is_pending()))
                .is_some()
            {}
            if lists.is_empty() {
                *progress = Progress::Loaded;
                store.touched.add(&Topic::Index(index));
            }
        }
        needs
    }

    fn plan(&mut self, store: &Store) -> Vec<Need> {
        let Some(discovery) = store.discovery.as_ref().filter(|discovery| !discovery.is_pending()) else {
            return self.wanted.keys().map(|_| Need::Discovery).collect();
        };
        self.lists.clear();
        for (index, progress) in &mut self.wanted {
            let lists = discovery
                .as_ref()
                .present()
                .map_or_else(Vec::new, |discovery| index.lists(discovery));
            self.lists.extend_from_slice(&lists);
            if !matches!(progress, Progress::Loaded) {
                *progress = Progress::Awaiting(lists);
            }
        }
        self.is_planned = true;
        self.lists
            .iter()
            .filter(|list| !store.lists.contains_key(list))
            .cloned()
            .map(Need::List)
            .collect()
    }

    /// Each list that failed, and why.
    pub fn faults<'a>(&'a self, store: &'a Store) -> impl Iterator<Item = (&'a Query, &'a Arc<Unavailable>)> {
        self.lists.iter().filter_map(|query| match store.lists.get(query)? {
            Lookup::Unavailable(why) => Some((query, why)),
            _ => None,
        })
    }
}

impl Index {
    fn lists(&self, discovery: &Discovery) -> Vec<Query> {
        let is_indexed = |resource: &&Arc<Resource>| {
            let group = ObjectKey::new(&resource.group, &resource.kind, "", "").group;
            let is_alias = group != resource.group && discovery.preferred(&group, &resource.kind).is_some();
            resource.watchable && !is_alias && !NOT_INDEXED.contains(&&*resource.kind)
        };
        let list = |resource: &Arc<Resource>| match &self.extent {
            Extent::Namespace(namespace) if resource.namespaced => {
                Some(metadata_list(resource, namespace, self.selector))
            }
            Extent::ClusterScoped if !resource.namespaced => Some(metadata_list(resource, "", self.selector)),
            Extent::Everything => Some(metadata_list(resource, "", self.selector)),
            Extent::Namespace(_) | Extent::ClusterScoped => None,
        };
        discovery.kinds().filter(is_indexed).filter_map(list).collect()
    }
}

/// One kind's part of an index. Helm's records are left out, since they have lists of their own.
pub fn metadata_list(resource: &Arc<Resource>, namespace: &str, selector: &str) -> Query {
    let is_pod = resource.group.is_empty() && resource.kind == "Pod";
    let selector = match selector {
        "" if Storage::for_resource(resource).is_some() => "owner!=helm".into(),
        "" if is_pod => OWN_PODS.into(),
        _ if is_pod => format!("{selector},{OWN_PODS}"),
        _ => selector.into(),
    };
    Query {
        resource: resource.clone(),
        namespace: namespace.into(),
        selector: selector.into(),
        detail: Detail::Metadata,
    }
}
