//! The kinds that a cluster serves.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use smol_str::format_smolstr;

use super::{Str, split_api_version};

#[derive(Clone, Debug, Default)]
pub struct Discovery {
    /// The server's version, as in `v1.34.3`. It is empty if the version is unknown.
    pub server_version: Str,
    /// Each group that the server names but cannot describe, with the reason. Its kinds are unknown, not absent.
    pub broken_groups: Vec<(Str, String)>,
    /// Whether the list of kinds is partial, as in a dump, where a kind that is not listed may be served all the same.
    pub partial: bool,
    resources: Vec<Arc<Resource>>,
    by_kind: HashMap<Str, Vec<Arc<Resource>>>,
}

/// One kind, at one version.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Resource {
    pub group: Str,
    pub version: Str,
    pub kind: Str,
    pub plural: Str,
    pub namespaced: bool,
    /// Whether the kind can be listed and watched, which sets stored kinds apart from reviews and metrics.
    pub watchable: bool,
}

impl Discovery {
    /// Within a group, `resources` come in order of preference.
    pub fn new(server_version: Str, resources: impl IntoIterator<Item = Resource>) -> Discovery {
        let resources: Vec<_> = resources.into_iter().map(Arc::new).collect();
        let mut by_kind = HashMap::<Str, Vec<_>>::default();
        for resource in &resources {
            by_kind.entry(resource.kind.clone()).or_default().push(resource.clone());
        }
        Discovery {
            server_version,
            resources,
            by_kind,
            ..Discovery::default()
        }
    }

    /// Returns every kind at every served version.
    pub fn resources(&self) -> &[Arc<Resource>] {
        &self.resources
    }

    /// Returns every kind, once, at its preferred version.
    pub fn kinds(&self) -> impl Iterator<Item = &Arc<Resource>> {
        self.resources
            .iter()
            .filter(|resource| self.preferred(&resource.group, &resource.kind) == Some(resource))
    }

    pub fn exact(&self, api_version: &str, kind: &str) -> Option<&Arc<Resource>> {
        let (group, version) = split_api_version(api_version);
        self.by_kind
            .get(kind)?
            .iter()
            .find(|resource| resource.group == group && resource.version == version)
    }

    pub fn preferred(&self, group: &str, kind: &str) -> Option<&Arc<Resource>> {
        self.by_kind.get(kind)?.iter().find(|resource| resource.group == group)
    }

    /// Returns the server's minor version, such as the 34 of `v1.34.3`.
    pub fn minor_version(&self) -> Option<u32> {
        self.server_version.split(['.', '+', '-']).nth(1)?.parse().ok()
    }
}

impl Resource {
    /// A namespaced kind of the core group, which every server has.
    pub fn core(kind: &str, plural: &str) -> Resource {
        let (kind, plural) = (kind.into(), plural.into());
        Resource {
            group: Str::default(),
            version: "v1".into(),
            kind,
            plural,
            namespaced: true,
            watchable: true,
        }
    }

    pub fn api_version(&self) -> Str {
        if self.group.is_empty() {
            self.version.clone()
        } else {
            format_smolstr!("{}/{}", self.group, self.version)
        }
    }
}
