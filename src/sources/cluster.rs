//! The cluster as sources and rules see it: look-ups that return at once.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::helm::record::{Depth, Record, Storage};
use crate::model::{
    Discovery, Gap, Lookup, Object, ObjectKey, Resource, Schemas, Selector, SourceId, SourceKind, Str, Unavailable,
};

/// Looks up the cluster's facts. A look-up that is pending gets fetched, and whoever read it is run again when it
/// arrives or changes.
///
/// Every look-up that is unavailable is recorded, and reaches the user as a gap or a note, whatever its caller does.
pub trait Cluster {
    /// Whether more than `age` has passed since `time`. The caller is run again when the answer changes.
    fn is_older(&self, time: Timestamp, age: SignedDuration) -> bool;

    /// Says that the source has a gap of its own for a failed look-up, so that the general one can be left out.
    fn mark_reported(&self, why: &Arc<Unavailable>);

    /// Says that a rule could not do its work without a look-up that failed.
    fn report_gap(&self, why: &Arc<Unavailable>, gap: Gap);

    /// Returns what the server serves. It is `Absent` if there is no cluster at all.
    fn discovery(&self) -> Lookup<&Discovery>;

    /// Asks once more for a kind that discovery lacks, since it may have been added unseen. Returns `Absent` once that
    /// is certain.
    fn confirm_not_served(&self, api_version: &str, kind: &str) -> Lookup<()>;

    fn schemas(&self, api_version: &str) -> Lookup<&Schemas>;

    /// Looks up one object. It is `Absent` only if the server has confirmed that.
    fn object(&self, resource: &Arc<Resource>, namespace: &str, name: &str, via: Via) -> Lookup<&Object>;

    /// Lists every object of the kind in the namespace, or in all of them for "". It is `Absent` if the kind is not
    /// served.
    fn list(&self, group: &str, kind: &str, namespace: &str) -> Lookup<Vec<&Object>>;

    /// Lists the same objects as `list`, with only their metadata.
    fn list_metadata(&self, group: &str, kind: &str, namespace: &str) -> Lookup<Vec<&Object>>;

    /// Looks up one object's metadata, from the list of its kind if that has it. It is `Absent` only if the server
    /// confirms that.
    fn metadata(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Lookup<&Object>;

    /// The pods that a selector matches.
    fn pods(&self, namespace: &str, selector: &Selector) -> Lookup<Vec<&Object>>;

    /// The namespace's Events, but for the routine ones.
    fn events(&self, namespace: &str) -> Lookup<Vec<&Object>>;

    /// The metadata of the Secrets and ConfigMaps that hold a release's records.
    fn record_holders(&self, release: &SourceId) -> Lookup<Vec<&Object>>;

    /// For a release whose record holders are unavailable, returns which of the two kinds could not be listed, and in
    /// which namespace. That is "" where the list of all namespaces failed.
    fn unlisted_records(&self, release: &SourceId) -> (Storage, Str);

    fn record(&self, holder: &Object, depth: Depth) -> Lookup<&Record>;

    /// The HelmRelease, BundleDeployment, Application or Kustomization behind a source.
    fn definition(&self, source: &SourceId) -> Lookup<&Object>;

    /// Every definition of the kind that can be seen. The caller is run again whenever any of them changes.
    fn definitions(&self, kind: SourceKind) -> Vec<&Object>;

    /// The Applications that have the object among their resources, on whichever cluster.
    fn applications_listing(&self, key: &ObjectKey) -> Vec<&Object>;

    /// The metadata of the objects found so far that bear the source's marks, looking at least in `namespace`.
    fn marked(&self, source: &SourceId, namespace: &str) -> Vec<&Object>;

    /// Returns `Present` if an object's absence from a list of the kind proves something. In kubectl's dumps it does
    /// not.
    fn confirm_whole_list(&self, kind: &str) -> Lookup<()>;

    /// Whether the facts come from kubectl's dumps. Rules do not ask: sources and look-ups tell them what is unknown.
    fn is_dump(&self) -> bool {
        self.discovery().present().is_some_and(|discovery| discovery.partial)
    }

    /// Whether the server is known to be older than Kubernetes 1.`minor`.
    fn is_older_than(&self, minor: u32) -> bool {
        self.discovery()
            .present()
            .and_then(Discovery::minor_version)
            .is_some_and(|own| own < minor)
    }

    /// Whether a Service refuses an update that leaves its address or version blank. Later servers keep what it has.
    fn has_strict_services(&self) -> bool {
        self.is_older_than(20)
    }

    /// Looks up one object, at the preferred version of its kind.
    fn get(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Lookup<&Object> {
        self.get_via(group, kind, namespace, name, Via::Name)
    }

    fn get_via(&self, group: &str, kind: &str, namespace: &str, name: &str, via: Via) -> Lookup<&Object>;
}

/// The cheapest way to an object, given what else is wanted with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    /// The object comes from one list of all that Helm has labelled.
    HelmLabel,
    /// The object comes from one list of its kind.
    Kind,
    Name,
}
