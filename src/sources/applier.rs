//! How a source's objects reach the server.

use super::helm::record::Record;
use super::profile::ApplyMethod;
use crate::apply::{Reason, Refusal};
use crate::model::{Object, Path, SourceId, Str};

pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub const RELEASE_NAME: &str = "meta.helm.sh/release-name";
pub const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";

#[derive(Clone, Debug)]
pub enum Applier {
    Helm(Helm),
    /// kubectl or Argo CD. Each applies an object client-side, unless the object shows that it was applied server-side.
    Kubectl,
    Flux,
}

#[derive(Clone, Debug)]
pub struct Helm {
    pub release: Str,
    /// The namespace that Helm installs into.
    pub namespace: Str,
    pub is_server_side: bool,
    /// Whether Helm takes fields and objects from their owners, as it does under Flux and Fleet.
    pub is_forced: bool,
    pub is_rollback: bool,
}

impl Applier {
    /// Returns the source's applier. `record` is the revision that is to be applied, where the source is a release.
    pub fn of(source: &SourceId, record: Option<&Record>) -> Applier {
        match source.kind.profile().apply {
            ApplyMethod::ClientSide => Applier::Kubectl,
            ApplyMethod::ServerSideForced => Applier::Flux,
            ApplyMethod::Helm => Applier::Helm(Helm {
                release: source.name.clone(),
                namespace: record.map_or(&source.namespace, |record| &record.namespace).clone(),
                is_server_side: record.is_some_and(|record| record.server_side_apply),
                is_forced: record.and_then(Record::controller).is_some(),
                is_rollback: false,
            }),
        }
    }

    pub fn helm(&self) -> Option<&Helm> {
        if let Applier::Helm(helm) = self {
            Some(helm)
        } else {
            None
        }
    }
}

/// The labels and annotations that Helm puts on each object of a release, and wants on one before it adopts it.
pub fn marks_of<'a>(release: &'a str, namespace: &'a str) -> [(&'static str, &'static str, &'a str); 3] {
    [
        ("labels", MANAGED_BY, "Helm"),
        ("annotations", RELEASE_NAME, release),
        ("annotations", RELEASE_NAMESPACE, namespace),
    ]
}

impl Helm {
    pub fn marks(&self) -> [(&'static str, &'static str, &str); 3] {
        marks_of(&self.release, &self.namespace)
    }

    /// Returns Helm's refusal, if any, to adopt an object that exists, and that the revision which Helm starts from
    /// does not declare.
    pub(super) fn adoption_refusal(&self, live: &Object) -> Option<Refusal> {
        let is_marked = self
            .marks()
            .iter()
            .all(|(map, key, value)| live.body.get("metadata").get(map).get(key).text() == *value);
        let reason = match self.is_rollback {
            // Only Helm 4 applies server-side, and only Helm 4 takes the live object in place of a manifest.
            true if self.is_server_side => return None,
            true => Reason::NotInCurrentRevision,
            false if is_marked || self.is_forced => return None,
            false => Reason::ForeignOwner,
        };
        Some(Refusal {
            path: Path::default(),
            reason,
        })
    }
}
