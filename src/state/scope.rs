//! Which sources are looked at.

use crate::model::{SourceId, Str, labels};

#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The namespaces in scope. An empty list means all of them or, if that is forbidden, the context's.
    pub namespaces: Vec<Str>,
    /// If this is set, only the sources of this name are in scope.
    pub name: Option<Str>,
}

impl Scope {
    pub(super) fn is_everything(&self) -> bool {
        self.namespaces.is_empty() && self.name.is_none()
    }

    /// Whether the metadata of everything in the namespace is listed, whoever it belongs to.
    pub(super) fn indexes_whole(&self, namespace: &str) -> bool {
        self.name.is_none() && self.covers(namespace)
    }

    pub(super) fn covers(&self, namespace: &str) -> bool {
        self.namespaces.is_empty() || self.namespaces.iter().any(|other| other == namespace)
    }

    /// Whether the source is kept within the scope.
    pub(super) fn holds(&self, source: &SourceId) -> bool {
        self.covers(&source.namespace) && self.name.as_ref().is_none_or(|name| *name == source.name)
    }

    /// The name to select records by. It is empty for all records, and for a name that no label could hold.
    pub(super) fn release_label(&self) -> &str {
        self.name
            .as_deref()
            .filter(|name| labels::check_value(name).is_ok())
            .unwrap_or_default()
    }
}
