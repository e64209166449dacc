//! Finds the lists and the requests that bring Helm's records.

use std::sync::Arc;

use super::Reader;
use crate::feed::{Detail, Query, RecordQuery, RecordSet};
use crate::model::{Lookup, Object, RevisionStatus, SourceId, Str};
use crate::sources::claims;
use crate::sources::helm::Revision;
use crate::sources::helm::record::{Depth, Storage};
use crate::sources::selectors;
use crate::state::store::List;

impl<'s> Reader<'s> {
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

    pub(super) fn record_lists(&self, release: &SourceId) -> [Lookup<&'s List>; 2] {
        let name = if self.scope.holds(release) {
            self.scope.release_label()
        } else {
            &release.name
        };
        Storage::ALL.map(|storage| self.record_list(storage, &release.namespace, name).1)
    }

    /// The request for many records that will bring this one, if there is one under way or still to be made.
    pub(super) fn bulk_for(&self, holder: &Object, depth: Depth) -> Option<RecordQuery> {
        let release = claims::recorded(holder).filter(|release| self.scope.indexes_whole(&release.namespace))?;
        let namespace = if self.scope.namespaces.is_empty() {
            Str::default()
        } else {
            release.namespace
        };
        let query = RecordQuery {
            storage: Storage::of(holder),
            namespace,
            set: self.purpose.record_set()?,
        };
        let is_current = Revision::of(holder).is_some_and(|it| it.status != RevisionStatus::Superseded);
        let brings_it = (is_current || query.set == RecordSet::All) && depth <= query.depth();
        (brings_it && self.store.record_queries.get(&query) != Some(&true)).then_some(query)
    }
}
