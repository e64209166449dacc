//! How a source's objects reach the server, and what the model of an apply predicts for each of them.

use std::borrow::Cow;

use super::helm::record::Record;
use super::profile::ApplyMethod;
use super::{Applied, Cluster, Member, Source, argocd, managers};
use crate::apply::{Apply, Method, Prediction, Reason, Refusal};
use crate::model::{Declared, Discovery, LAST_APPLIED, Lookup, Manager, Object, Path, SourceId, Str, Value};

pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub const RELEASE_NAME: &str = "meta.helm.sh/release-name";
pub const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";

/// How the keys begin that GitOps tools add to each manifest that they apply.
const CONTROLLERS_MARKS: &[&str] = &[
    "argocd.argoproj.io/instance",
    "argocd.argoproj.io/tracking-id",
    "helm.toolkit.fluxcd.io/name",
    "kustomize.toolkit.fluxcd.io/name",
    "objectset.rio.cattle.io/",
];

/// How many of a source's objects are asked how it applies.
const WITNESSES: usize = 20;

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
    /// The namespace that it installs into.
    pub namespace: Str,
    pub is_server_side: bool,
    /// Whether it takes fields and objects from their owners, as it does under Flux and Fleet.
    pub is_forced: bool,
    pub is_rollback: bool,
}

impl Applier {
    /// `record` is the revision that is to be applied, where the source is a release.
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
        if let Applier::Helm(helm) = self { Some(helm) } else { None }
    }
}

impl Source<'_> {
    /// What applies the member next. Files are applied by the source that they are a revision of.
    pub fn applier_of<'a>(&self, member: &'a Member) -> Cow<'a, Applier> {
        let own = || Applier::of(&self.id, self.release.as_ref().and_then(super::helm::Release::wanted));
        member.applier.as_ref().map_or_else(|| Cow::Owned(own()), Cow::Borrowed)
    }

    /// What applying the member's manifest would do. None where the manifest or the live object is unknown.
    pub fn predict<'m>(&self, cluster: &dyn Cluster, member: &'m Member) -> Option<&'m Prediction> {
        member.prediction.get_or_init(|| self.compute_prediction(cluster, member)).as_deref()
    }

    fn compute_prediction(&self, cluster: &dyn Cluster, member: &Member) -> Option<Box<Prediction>> {
        if !member.is_served {
            return None;
        }
        let declared = member.declared.as_ref()?;
        let live = match member.live {
            Lookup::Present(live) => Some(live),
            Lookup::Absent => None,
            Lookup::Pending | Lookup::Unavailable(_) => return None,
        };
        let applier = self.applier_of(member);
        let new = with_marks(declared, &applier, live);
        let old = match (&member.applied, &*applier) {
            (Applied::AsDeclared, _) => declared.as_written(),
            (Applied::Earlier(earlier), _) => earlier.as_written(),
            // Helm takes an object that it adopts to be as the new manifest has it.
            (Applied::Unknown, Applier::Helm(_)) => Cow::Borrowed(&new),
            (Applied::Unknown, _) => Cow::Owned(Value::Null),
        };
        let is_helms = |manager: &Manager| {
            managers::is_helm(&manager.name) || self.release.as_ref().is_some_and(|it| it.was_written_by(manager))
        };
        // An applier that has lost every field of an object leaves no trace in it, so its other objects speak for it.
        let has_no_trace = live.is_some_and(|live| !live.managers.iter().any(managers::is_any_applier));
        let others = self.members.iter().take(if has_no_trace { WITNESSES } else { 0 }).filter_map(Member::live);
        let witnesses: Vec<_> = live.into_iter().chain(others).collect();
        let was_applied_by = |test: fn(&Manager) -> bool| witnesses.iter().any(|live| live.managers.iter().any(test));
        let method = match &*applier {
            Applier::Helm(helm) if helm.is_server_side => {
                Method::ServerSide { force: helm.is_forced, is_own: &is_helms }
            }
            Applier::Helm(_) => Method::HelmPatch,
            Applier::Flux => Method::ServerSide { force: true, is_own: &is_taken_over_by_flux },
            Applier::Kubectl if was_applied_by(is_argocd_server_side) => {
                Method::ServerSide { force: true, is_own: &is_argocd_server_side }
            }
            Applier::Kubectl if was_applied_by(managers::is_kubectl_server_side) => {
                Method::ServerSide { force: false, is_own: &managers::is_kubectl_server_side }
            }
            Applier::Kubectl => Method::KubectlPatch,
        };
        let server_minor = cluster.discovery().present().and_then(Discovery::minor_version);
        let apply = Apply { key: &member.key, schema: member.schema, old: &old, new: &new, live, method, server_minor };
        let mut prediction = apply.predict();
        if let (Applier::Helm(helm), Applied::Unknown, Some(live)) = (&*applier, &member.applied, live) {
            prediction.refusals.extend(helm.adoption_refusal(live));
        }
        Some(Box::new(prediction))
    }
}

impl Helm {
    /// The labels and annotations that Helm puts on each object, and wants on one before it adopts it.
    pub fn marks(&self) -> [(&'static str, &'static str, &str); 3] {
        [
            ("labels", MANAGED_BY, "Helm"),
            ("annotations", RELEASE_NAME, &self.release),
            ("annotations", RELEASE_NAMESPACE, &self.namespace),
        ]
    }

    /// For an object that exists, and that the revision which Helm starts from does not declare.
    fn adoption_refusal(&self, live: &Object) -> Option<Refusal> {
        let is_marked =
            self.marks().iter().all(|(map, key, value)| live.body.get("metadata").get(map).get(key).text() == *value);
        let reason = match self.is_rollback {
            // Only Helm 4 applies server-side, and only Helm 4 takes the live object in place of a manifest.
            true if self.is_server_side => return None,
            true => Reason::NotInCurrentRevision,
            false if is_marked || self.is_forced => return None,
            false => Reason::ForeignOwner,
        };
        Some(Refusal { path: Path::default(), reason })
    }
}

/// The manifest as it is sent, with the marks that its applier adds.
fn with_marks(declared: &Declared, applier: &Applier, live: Option<&Object>) -> Value {
    let mut manifest = declared.as_written().into_owned();
    let mut mark = |map: &str, key: &str, value: &str| {
        let Some(metadata) = manifest.get_mut("metadata").and_then(Value::as_map_mut) else { return };
        let entries = metadata.get(map).into_iter().flat_map(Value::entries);
        let entries = entries.map(|(key, value)| (key.clone(), value.clone())).chain([(key.into(), value.into())]);
        metadata.insert(map, entries.collect());
    };
    for (map, key, value) in applier.helm().into_iter().flat_map(Helm::marks) {
        mark(map, key, value);
    }
    let Some(live) = live else { return manifest };
    if let (Applier::Kubectl, Some(applied)) = (applier, live.annotation(LAST_APPLIED)) {
        mark("annotations", LAST_APPLIED, applied);
    }
    let is_tracked_by_label = argocd::tracked_by(live).is_some_and(|it| live.label(argocd::TRACKING_LABEL) == Some(it));
    for map in ["labels", "annotations"] {
        for (key, value) in live.body.get("metadata").get(map).entries() {
            let is_mark = CONTROLLERS_MARKS.iter().any(|start| key.starts_with(start))
                || is_tracked_by_label && key == argocd::TRACKING_LABEL;
            if is_mark && declared.body.get("metadata").get(map).get(key).is_null() {
                mark(map, key, value.text());
            }
        }
    }
    manifest
}

/// Flux takes over kubectl's fields, and then drops those that it does not declare.
pub fn is_taken_over_by_flux(manager: &Manager) -> bool {
    manager.name == managers::KUSTOMIZE_CONTROLLER || manager.name.starts_with("kubectl")
}

fn is_argocd_server_side(manager: &Manager) -> bool {
    managers::is_argocd(&manager.name) && manager.operation == "Apply"
}
