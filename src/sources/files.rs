//! The files given with `-f`, as one source.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Applied, Cluster, Member, Source, Via, argocd, helm, last_applied, manifest};
use crate::model::{Declared, Gap, SourceFile, SourceId, SourceKind, Str};

/// The files' documents, read once.
pub struct FileSet {
    pub id: SourceId,
    default_namespace: Str,
    objects: Vec<Declared>,
    settings: Vec<Declared>,
    gaps: Vec<Gap>,
}

impl FileSet {
    /// `unreadable` names each path that could not be read, and why.
    pub fn read(
        label: &str,
        files: &[Arc<SourceFile>],
        unreadable: &[(String, String)],
        default_namespace: &str,
    ) -> FileSet {
        let (mut objects, mut settings, mut unreadable) = (Vec::new(), Vec::new(), unreadable.to_vec());
        for file in files {
            let read = manifest::read_file(file);
            let (named, nameless): (Vec<_>, Vec<_>) =
                read.objects.into_iter().filter(is_for_the_cluster).partition(is_named);
            objects.extend(named);
            unreadable.extend(
                nameless.iter().map(|object| (file.name.clone(), format!("a {} has no metadata.name", object.kind()))),
            );
            settings.extend(read.others.into_iter().filter(is_fleet_yaml));
            unreadable.extend(read.unreadable);
        }
        let mut gaps: Vec<_> =
            unreadable.into_iter().map(|(what, reason)| Gap { what, reason, advice: None }).collect();
        if objects.is_empty() && settings.is_empty() && gaps.is_empty() {
            let advice = "A manifest has apiVersion, kind and metadata.name. Render a chart first: helm template ... | kubedrift check -f -";
            gaps.push(Gap { what: label.into(), reason: "it holds no manifest".into(), advice: Some(advice.into()) });
        }
        let id = SourceId::new(SourceKind::File, "", label);
        FileSet { id, default_namespace: default_namespace.into(), objects, settings, gaps }
    }

    pub(super) fn resolve<'c>(&'c self, cluster: &'c dyn Cluster, source: &mut Source<'c>) {
        for declared in &self.objects {
            let metadata = declared.body.get("metadata");
            if argocd::is_hook(metadata.get("annotations")) || metadata.get("name").is_null() {
                source.hooks.push(Member::transient(declared, &self.default_namespace));
                continue;
            }
            let mut member = Member::declared(cluster, Cow::Borrowed(declared), &self.default_namespace, Via::Kind);
            let earlier = member.live().and_then(|live| {
                helm::deployed_manifest(cluster, live).map(Cow::Borrowed).or_else(|| last_applied(live).map(Cow::Owned))
            });
            member.applied = earlier.map_or(Applied::Unknown, Applied::Earlier);
            source.members.push(member);
        }
        source.settings = &self.settings;
        source.gaps.clone_from(&self.gaps);
    }
}

/// A `kustomization.yaml` and a kubeconfig have a kind too, but no server takes them.
fn is_for_the_cluster(declared: &Declared) -> bool {
    declared.body.entries().any(|(key, _)| key == "metadata")
        && !declared.api_version().contains(".config.k8s.io/")
        && declared.annotation("config.kubernetes.io/local-config") != Some("true")
}

fn is_named(declared: &Declared) -> bool {
    ["metadata.name", "metadata.generateName"].iter().any(|field| !declared.body.at(field).is_null())
}

fn is_fleet_yaml(document: &Declared) -> bool {
    !document.body.at("helm.values").is_null() || !document.body.get("targetCustomizations").is_null()
}
