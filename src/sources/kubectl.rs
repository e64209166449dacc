//! Objects that `kubectl apply` made. Each carries its manifest in the last-applied annotation, unless it was applied
//! server-side.

use std::borrow::Cow;

use super::{Cluster, Member, Source, Via, argocd, last_applied, managers};
use crate::model::Lookup;

/// Up to this many objects, asking for each costs less than listing their kinds.
const FEW: usize = 40;

pub(super) fn resolve<'c>(cluster: &'c dyn Cluster, source: &mut Source<'c>) {
    let marked = cluster.marked(&source.id, &source.id.namespace);
    let via = if marked.len() > FEW { Via::Kind } else { Via::Name };
    let own = marked.into_iter().filter(|object| argocd::managing(cluster, &object.key).is_empty());
    source.members =
        own.filter_map(|object| with_last_applied(cluster, Member::found(cluster, object, via), via)).collect();

    let live = source.members.iter().filter_map(Member::live);
    let applies = live.flat_map(|live| &live.managers).filter(|manager| managers::is_kubectl_apply(manager));
    source.applied = applies.filter_map(|manager| manager.time).max();
}

/// Gives a member the manifest that its live object carries. None where the object has been deleted meanwhile.
pub(super) fn with_last_applied<'c>(cluster: &'c dyn Cluster, member: Member<'c>, via: Via) -> Option<Member<'c>> {
    let Some(live) = member.live() else {
        return (!matches!(member.live, Lookup::Absent)).then_some(member);
    };
    let declared =
        last_applied(live).map(|declared| Member::declared(cluster, Cow::Owned(declared), &live.key.namespace, via));
    // A manifest of a version that is no longer served has another shape than the live object, so it is as good as unknown.
    Some(declared.filter(|declared| declared.is_served).unwrap_or(member))
}
