//! Flux: the HelmRelease behind a Helm release, and the Kustomization as a source of its own.

mod status;

use std::fmt::Write;

use foldhash::HashSet;

pub use status::chart_source;
pub(super) use status::describe;

use super::{Cluster, Controller, Member, Source, Tool, Via};
use crate::model::{Lookup, Object, ObjectKey, SourceId, SourceKind, Str};

pub const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";

/// Fills in the source of a Kustomization. A Kustomization keeps no manifests, so only missing objects and hand edits
/// can be found.
pub(super) fn resolve<'c>(cluster: &'c dyn Cluster, source: &mut Source<'c>) {
    let definition = cluster.definition(&source.id);
    let Lookup::Present(kustomization) = definition else {
        let title = format!("Flux Kustomization {}", source.id);
        source.controller = Some(Controller {
            tool: Tool::Flux,
            title,
            definition: None,
            is_suspended: false,
        });
        if definition.is_pending() {
            return;
        }
        source.add_unseen_definition(cluster, "Kustomization", &definition);
        // The Kustomization's own namespace need not exist here.
        let marked = cluster.marked(&source.id, "");
        source.members = marked
            .into_iter()
            .map(|object| Member::found(cluster, object, Via::Kind))
            .collect();
        return;
    };
    describe(cluster, kustomization, None, source);
    source.chart = kustomization.body.at("spec.path").non_empty().map(String::from);
    if source.unchecked.is_some() {
        return;
    }
    source.members = inventory(kustomization)
        .map(|(key, version)| Member::named(cluster, key, &version, Via::Kind))
        .collect();
    if source.failure.is_none() && source.witness.pending.is_none() && !source.is_suspended() {
        source.gaps.extend(status::stopped_gap(cluster, kustomization));
    }
    if kustomization.body.at("status.inventory").is_null() {
        source.unchecked = Some("has applied nothing yet".into());
    } else if kustomization.condition("Ready").get("status").text() == "True" {
        // The inventory is written last, so during a run or after a failed one it lags behind the objects.
        let declared: HashSet<_> = source.members.iter().map(|member| member.key.original()).collect();
        let marked = cluster.marked(&source.id, target_namespace(kustomization));
        source.surplus = marked
            .into_iter()
            .filter(|object| !declared.contains(&object.key.original()))
            .collect();
    }
}

/// Whether the definition's objects, and a HelmRelease's records, are on another cluster.
pub fn is_remote(definition: &Object) -> bool {
    !definition.body.at("spec.kubeConfig").is_null()
}

pub fn target_namespace(definition: &Object) -> &str {
    definition
        .body
        .at("spec.targetNamespace")
        .non_empty()
        .unwrap_or(&definition.key.namespace)
}

/// The release that a HelmRelease makes, by where its records are kept.
pub fn release_of(helm_release: &Object) -> SourceId {
    // A hub can install one release name on many clusters, so there only the HelmRelease's own name tells them apart.
    if is_remote(helm_release) {
        return SourceId::new(SourceKind::Helm, &helm_release.key.namespace, &helm_release.key.name);
    }
    let (spec, status) = (helm_release.body.get("spec"), helm_release.body.get("status"));
    let storage = status
        .get("storageNamespace")
        .non_empty()
        .or(spec.get("storageNamespace").non_empty());
    let newest = status
        .get("history")
        .items()
        .iter()
        .max_by_key(|snapshot| snapshot.get("version").as_int());
    let name = match newest
        .and_then(|snapshot| snapshot.get("name").non_empty())
        .or(spec.get("releaseName").non_empty())
    {
        Some(name) => name.into(),
        None => match spec.get("targetNamespace").non_empty() {
            Some(target) => format!("{target}-{}", helm_release.key.name),
            None => helm_release.key.name.to_string(),
        },
    };
    SourceId::new(
        SourceKind::Helm,
        storage.unwrap_or(&helm_release.key.namespace),
        &shortened(name),
    )
}

fn shortened(mut name: String) -> String {
    if name.len() > 53 && name.is_ascii() {
        let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, name.as_bytes());
        name.replace_range(40.., "-");
        for byte in &digest.as_ref()[..6] {
            let _ = write!(name, "{byte:02x}");
        }
    }
    name
}

/// Each object of `status.inventory`, with its API version.
pub fn inventory(definition: &Object) -> impl Iterator<Item = (ObjectKey, Str)> {
    definition
        .body
        .at("status.inventory.entries")
        .items()
        .iter()
        .filter_map(|entry| {
            let (namespace, rest) = entry.get("id").text().split_once('_')?;
            let (rest, kind) = rest.rsplit_once('_')?;
            let (name, group) = rest.rsplit_once('_')?;
            let version = entry.get("v").text();
            let api_version = if group.is_empty() {
                version.into()
            } else {
                format!("{group}/{version}").into()
            };
            Some((
                ObjectKey::new(group, kind, namespace, &name.replace("__", ":")),
                api_version,
            ))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn object(kind: &str, yaml: &str) -> Object {
        Object::new("x/v1", kind, crate::yaml::parse(yaml).unwrap(), Box::default())
    }

    #[test]
    fn release_is_named_after_the_target_namespace_and_kept_beside_the_helm_release() {
        let release = |spec| {
            release_of(&object(
                "HelmRelease",
                &format!("{{metadata: {{name: dns, namespace: flux}}, {spec}}}"),
            ))
        };
        assert_eq!(release("spec: {targetNamespace: edge}").to_string(), "flux/edge-dns");
        assert_eq!(
            release("spec: {releaseName: x, storageNamespace: s}").to_string(),
            "s/x"
        );
        assert_eq!(
            release("status: {history: [{name: a, version: 1}, {name: b, version: 2}]}").to_string(),
            "flux/b"
        );
    }

    #[test]
    fn long_release_name_ends_in_its_hash() {
        assert_eq!(shortened("a".repeat(54)), format!("{}-a3f01b693925", "a".repeat(40)));
    }

    #[test]
    fn inventory_ids_may_lack_a_namespace_or_a_group() {
        let ids =
            "status: {inventory: {entries: [{id: ns_web__Service, v: v1}, {id: _a__b_rbac.io_ClusterRole, v: v1}]}}";
        let found: Vec<_> = inventory(&object("Kustomization", ids)).collect();
        assert_eq!(found[0], (ObjectKey::new("", "Service", "ns", "web"), "v1".into()));
        assert_eq!(
            found[1],
            (ObjectKey::new("rbac.io", "ClusterRole", "", "a:b"), "rbac.io/v1".into())
        );
    }
}
