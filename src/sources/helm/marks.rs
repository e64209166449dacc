//! A release without its records, which is known only by the marks on its objects.

use std::sync::Arc;

use super::unlisted_gap;
use crate::model::{Gap, Lookup, Manager, Object, SourceId, SourceKind, Unavailable};
use crate::sources::{Cluster, Member, Source, Via, claims, flux, managers};

/// Declares the marked objects as the members of a release whose records cannot be read.
pub(super) fn declare_without_access<'c>(cluster: &'c dyn Cluster, why: &Arc<Unavailable>, source: &mut Source<'c>) {
    let mut marked = marked(cluster, source);
    marked.retain(|object| object.owners().is_empty() && !may_be_a_copy(object, source));
    declare(cluster, &marked, source);
    cluster.mark_reported(why);
    source.gaps.push(unlisted_gap(cluster, &source.id, why));
}

/// Declares the marked objects as the members of a release that has no records.
pub(super) fn declare_without_records<'c>(cluster: &'c dyn Cluster, source: &mut Source<'c>) {
    let mut marked = marked(cluster, source);
    marked.retain(|object| needs_a_record(object));
    if marked.is_empty() || cluster.is_dump() {
        source.unchecked = Some("has no Helm record yet".into());
        return;
    }
    declare(cluster, &marked, source);
    source.has_lost_records = true;
    source.gaps.push(Gap {
        what: format!("the records of release {}", source.id),
        reason: "no Secret or ConfigMap holds them".into(),
        advice: Some("What the release declares is unknown, so only hand edits were looked for.".into()),
    });
}

/// Whether an object with Helm's marks shows that its release is still installed.
pub fn needs_a_record(object: &Object) -> bool {
    // An uninstall spares an object with any such policy.
    let outlives_its_release = object.annotation("helm.sh/resource-policy").is_some() || object.is_being_deleted();
    let has_another_source = claims::marks(object).iter().any(|marks| marks.kind != SourceKind::Helm);
    let is_from_helm = object.managers.is_empty() || object.managers.iter().any(|it| managers::is_helm(&it.name));
    is_from_helm && object.owners().is_empty() && !outlives_its_release && !has_another_source
}

/// Whether only other programs have written the object, as when one mirrors a Secret with its marks into other namespaces.
pub(super) fn may_be_a_copy(object: &Object, source: &Source) -> bool {
    let is_program = |manager: &Manager| !source.is_applier(manager) && !managers::is_interactive(&manager.name);
    !object.managers.is_empty() && object.managers.iter().all(is_program)
}

fn marked<'c>(cluster: &'c dyn Cluster, source: &Source) -> Vec<&'c Object> {
    if !source.seeks_orphans {
        return Vec::new();
    }
    let helm_release = source
        .definition()
        .filter(|definition| definition.key.kind == "HelmRelease");
    let namespace = helm_release.map_or(&*source.id.namespace, flux::target_namespace);
    cluster.marked(&SourceId::new(SourceKind::Helm, namespace, &source.id.name), namespace)
}

fn declare<'c>(cluster: &'c dyn Cluster, marked: &[&Object], source: &mut Source<'c>) {
    source.chart = marked
        .iter()
        .find_map(|object| object.label("helm.sh/chart"))
        .map(String::from);
    let applies = marked
        .iter()
        .flat_map(|object| &object.managers)
        .filter(|manager| managers::is_helm(&manager.name));
    source.applied = applies.filter_map(|manager| manager.time).max();
    let members = marked
        .iter()
        .map(|object| Member::found(cluster, object, Via::HelmLabel));
    source.members = members
        .filter(|member| !matches!(member.live, Lookup::Absent))
        .collect();
}
