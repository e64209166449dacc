//! Finds one object: in a list that is watched anyway, or else by its name.

use std::sync::Arc;

use super::{Reader, is_refused};
use crate::feed::{Address, Detail, Need, Query};
use crate::model::{Lookup, Object, Resource};
use crate::sources::Via;
use crate::sources::selectors;
use crate::state::index::metadata_list;
use crate::state::topic::Topic;

/// Kinds that are too many, or too secret, to be listed whole for the sake of a few.
const FETCHED_BY_NAME: &[&str] = &["Secret", "ConfigMap", "Pod"];

impl<'s> Reader<'s> {
    /// The selector of the list to look for an object in. Returns `None` if asking for it by name costs less.
    pub(super) fn selector_for(&self, resource: &Resource, via: Via) -> Option<&'static str> {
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

    /// Looks for the object in a list. Returns `None` if the list lacks it or was refused, so that a request by name
    /// has to decide.
    pub(super) fn find_listed(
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

    /// Fetches the object by name. A list may be stale and a selector may hide an object, so only this can tell that
    /// one does not exist.
    pub(super) fn fetch(&self, address: &Address, via: Via) -> Lookup<&'s Object> {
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

    /// The object's version in the watched metadata of its kind: "" if it is not there, and `None` if that is unknown.
    pub(super) fn listed_version(
        &self,
        Address {
            resource,
            namespace,
            name,
        }: &Address,
        selector: &str,
    ) -> Option<&'s str> {
        // The list only tells when to fetch the object again, and a command ends before that.
        if !self.is_watching {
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
}
