//! Reads lists, and chooses between the list of one namespace and that of all.

use super::{Reader, is_refused};
use crate::feed::{Detail, Need, Query};
use crate::model::{Lookup, Object, Str};
use crate::state::index::{Extent, Index};
use crate::state::store::List;
use crate::state::topic::Topic;

impl<'s> Reader<'s> {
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

    /// Returns the list, and asks and waits for it if it has not arrived. The caller depends only on its arrival, not
    /// on its members.
    pub fn query(&self, query: &Query) -> Lookup<&'s List> {
        let known = self.store.lists.get(query).map(Lookup::as_ref);
        self.answer(&Topic::List(query), known, || Need::List(query.clone()))
    }

    /// The namespace's Events, for a caller that says by itself when they cannot be read.
    pub fn all_events(&self, namespace: &str) -> Lookup<Vec<&Object>> {
        self.core_objects("Event", namespace, "", self.scope.is_everything())
    }

    pub(super) fn core_objects(
        &self,
        kind: &str,
        namespace: &str,
        selector: &str,
        widen: bool,
    ) -> Lookup<Vec<&Object>> {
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

    /// Returns the list for a query. With `widen`, one list of all namespaces serves everyone, unless it is refused.
    pub(super) fn listing(&self, query: Query, widen: bool) -> (Query, Lookup<&'s List>) {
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

    pub(super) fn members(&self, (query, list): (Query, Lookup<&'s List>), namespace: &str) -> Lookup<Vec<&'s Object>> {
        self.read(&Topic::Members(&query, namespace));
        list.map(|list| {
            let from = list.range((Str::from(namespace), Str::default())..);
            from.take_while(|((other, _), _)| namespace.is_empty() || other == namespace)
                .map(|(_, object)| &**object)
                .collect()
        })
    }
}
