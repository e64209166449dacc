//! The namespaces that the UI can switch to.

use std::collections::BTreeSet;

use super::Context;
use crate::model::Str;
use crate::sources::Cluster;

/// Lists the namespaces. A user who may not list namespaces still gets those that hold a source.
pub fn answer(context: &Context) -> Vec<Str> {
    let listed = context.cluster.list_metadata("", "Namespace", "").present();
    let listed = listed.into_iter().flatten().map(|namespace| &namespace.key.name);
    let in_use = context.views(None).into_iter().map(|source| &source.id.namespace);
    let names: BTreeSet<_> = listed.chain(in_use).filter(|name| !name.is_empty()).collect();
    names.into_iter().cloned().collect()
}
