//! One revision of a Helm release, as its stored record has it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::inspection::Inspection;
use crate::model::{Declared, Object, ObjectKey, Resource, RevisionStatus, Str, Value};
use crate::sources::Tool;
use crate::sources::selectors;
use crate::template::{self, Templates};

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub name: Str,
    /// Where objects that name no namespace go. Under Flux the record itself may be kept elsewhere.
    pub namespace: Str,
    pub revision: u32,
    pub status: RevisionStatus,
    pub description: String,
    pub deployed: Option<Timestamp>,
    /// When an uninstall began.
    pub deleted: Option<Timestamp>,
    pub server_side_apply: bool,
    pub chart: Chart,
    /// The user's values.
    pub values: Value,
    /// A digest of what its Secrets hold, so that two revisions can be told apart without their manifests.
    pub secrets_digest: u64,
    /// The parsed manifest, which is kept from `Depth::Manifest` on.
    pub manifest: Option<Manifest>,
    /// The chart's files, which are kept only at `Depth::Whole`.
    pub files: Option<ChartFiles>,
}

#[derive(Clone, Debug, Default)]
pub struct Chart {
    pub name: Str,
    pub version: Str,
    pub app_version: Str,
    pub annotations: Value,
    /// A digest of each template's text, by its name.
    pub template_digests: BTreeMap<Str, u64>,
    /// A digest of the default values.
    pub defaults_digest: u64,
    /// A digest of the defaults with the user's values merged in, which is what `--reuse-values` makes the next defaults.
    pub merged_digest: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Manifest {
    pub objects: Vec<Arc<Declared>>,
    pub hooks: Vec<Arc<Declared>>,
    /// Each document that cannot be read: where it is, and why. The others are in `objects` all the same.
    pub unreadable: Vec<(String, String)>,
    /// What inspecting the record found. It is `None` in a snapshot that kubedrift 0.1.0 took.
    pub inspection: Option<Inspection>,
}

#[derive(Clone, Debug, Default)]
pub struct ChartFiles {
    pub templates: BTreeMap<Str, Arc<String>>,
    pub defaults: Arc<Value>,
    pub notes: String,
}

/// How much of a record to keep. Parsing a manifest is most of the time, and chart files are most of the memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Depth {
    Summary,
    Manifest,
    Whole,
}

/// Helm's storage driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Storage {
    Secret,
    ConfigMap,
}

/// The Secret or ConfigMap that holds a record.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordKey {
    pub storage: Storage,
    pub namespace: Str,
    /// The holder's name, as in `sh.helm.release.v1.cart.v3`.
    pub name: Str,
}

impl Record {
    /// The manifest's objects. There are none if the manifest has not been kept.
    pub fn objects(&self) -> impl DoubleEndedIterator<Item = &Declared> {
        self.manifest
            .iter()
            .flat_map(|manifest| &manifest.objects)
            .map(Arc::as_ref)
    }

    /// The manifest of a live object. Where a revision repeats an object, the last one counts.
    pub fn manifest_of(&self, live: &ObjectKey) -> Option<&Declared> {
        self.objects().rfind(|declared| {
            if declared.kind() != live.kind {
                return false;
            }
            let key = declared.key(&self.namespace);
            // A cluster-scoped object may be declared with a namespace, which means nothing.
            (&key.group, &key.name) == (&live.group, &live.name)
                && (live.namespace.is_empty() || key.namespace == live.namespace)
        })
    }

    pub fn inspection(&self) -> Option<&Inspection> {
        self.manifest.as_ref()?.inspection.as_ref()
    }

    /// The chart's templates, and the values that they saw. Returns `None` below `Depth::Whole`.
    pub fn templates(&self) -> Option<(Templates<'_>, Value)> {
        let files = self.files.as_ref()?;
        let templates = Templates::parse(
            files
                .templates
                .iter()
                .map(|(name, text)| (name.as_str(), text.as_str())),
        )?;
        Some((templates, template::merged(&files.defaults, &self.values)))
    }

    pub fn is_legible(&self) -> bool {
        self.manifest.iter().all(|manifest| manifest.unreadable.is_empty())
    }

    /// The revision's hooks. Tests are left out, since no upgrade runs them and many have random names.
    pub fn hooks(&self) -> impl Iterator<Item = &Declared> {
        let hooks = self
            .manifest
            .iter()
            .flat_map(|manifest| &manifest.hooks)
            .map(Arc::as_ref);
        hooks.filter(|hook| {
            !hook
                .annotation("helm.sh/hook")
                .is_some_and(|events| events.starts_with("test"))
        })
    }

    /// The controller that the record's labels name, and a title for it.
    pub fn controller(&self) -> Option<(Tool, String)> {
        if let Some(bundle) = self.fleet_bundle() {
            return Some((Tool::Fleet, format!("Fleet bundle {bundle}")));
        }
        let labels = self.objects().next()?.body.at("metadata.labels");
        let (namespace, name) = (
            labels.get(selectors::FLUX_RELEASE_NAMESPACE).as_str()?,
            labels.get(selectors::FLUX_RELEASE_NAME).as_str()?,
        );
        Some((Tool::Flux, format!("Flux HelmRelease {namespace}/{name}")))
    }

    pub fn fleet_bundle(&self) -> Option<&str> {
        self.chart.annotations.get("fleet.cattle.io/bundle-id").as_str()
    }

    pub fn is_rollback(&self) -> bool {
        self.description.starts_with("Rollback to ")
    }

    /// Whether the revision is a rollback that failed. Helm words a failure as in `Rollback "cart" failed: ...`.
    pub fn is_failed_rollback(&self) -> bool {
        self.description.starts_with("Rollback \"")
    }

    pub fn depth(&self) -> Depth {
        match (&self.manifest, &self.files) {
            (None, _) => Depth::Summary,
            (Some(_), None) => Depth::Manifest,
            (Some(_), Some(_)) => Depth::Whole,
        }
    }
}

impl Chart {
    /// The names of the templates that were edited, added or dropped.
    pub fn templates_changed_since<'c>(&'c self, old: &'c Chart) -> BTreeSet<&'c Str> {
        let (old, new) = (&old.template_digests, &self.template_digests);
        let names = old.keys().chain(new.keys());
        names.filter(|name| old.get(*name) != new.get(*name)).collect()
    }

    /// Whether the chart's defaults differ from the old chart's. `--reuse-values` makes the last revision's merged
    /// values the defaults, which is no change to the chart.
    pub fn has_other_defaults_than(&self, old: &Chart) -> bool {
        let is_reused = old.merged_digest == self.defaults_digest || old.merged_digest == self.merged_digest;
        self.defaults_digest != old.defaults_digest && !is_reused
    }
}

/// Prints the chart's name and version, as in `cart-1.2.0`.
impl fmt::Display for Chart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.name, self.version)
    }
}

impl RecordKey {
    pub fn of(holder: &Object) -> RecordKey {
        RecordKey {
            storage: Storage::of(holder),
            namespace: holder.key.namespace.clone(),
            name: holder.key.name.clone(),
        }
    }
}

impl Storage {
    pub const ALL: [Storage; 2] = [Storage::Secret, Storage::ConfigMap];

    pub fn of(holder: &Object) -> Storage {
        if holder.key.is_secret() {
            Storage::Secret
        } else {
            Storage::ConfigMap
        }
    }

    pub fn for_resource(resource: &Resource) -> Option<Storage> {
        Storage::ALL
            .into_iter()
            .find(|storage| resource.group.is_empty() && storage.resource().kind == resource.kind)
    }

    pub fn resource(self) -> Resource {
        match self {
            Storage::Secret => Resource::core("Secret", "secrets"),
            Storage::ConfigMap => Resource::core("ConfigMap", "configmaps"),
        }
    }
}
