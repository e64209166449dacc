//! Objects that `kubectl apply` made. Each carries its manifest in the last-applied annotation, unless it was applied
//! server-side.

use super::member::with_last_applied;
use super::{Cluster, Member, Source, Via, argocd, managers};

/// Up to this many objects, asking for each costs less than listing their kinds.
const FEW: usize = 40;

pub(super) fn resolve<'c>(cluster: &'c dyn Cluster, source: &mut Source<'c>) {
    let marked = cluster.marked(&source.id, &source.id.namespace);
    let via = if marked.len() > FEW { Via::Kind } else { Via::Name };
    let own = marked
        .into_iter()
        .filter(|object| argocd::managing(cluster, &object.key).is_empty());
    source.members = own
        .filter_map(|object| with_last_applied(cluster, Member::found(cluster, object, via), via))
        .collect();

    let live = source.members.iter().filter_map(Member::live);
    let applies = live
        .flat_map(|live| &live.managers)
        .filter(|manager| managers::is_kubectl_apply(manager));
    source.applied = applies.filter_map(|manager| manager.time).max();
}
