//! Asks the model of an apply what it would do to each of a source's objects.

use std::borrow::Cow;

use super::applier::{Applier, Helm};
use super::{Applied, Cluster, Member, Source, argocd, managers};
use crate::apply::{Apply, Method, Prediction};
use crate::model::{Declared, Discovery, LAST_APPLIED, Lookup, Manager, Object, Value};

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

impl Source<'_> {
    /// What applies the member next. Files are applied by the source that they are a revision of.
    pub fn applier_of<'a>(&self, member: &'a Member) -> Cow<'a, Applier> {
        let own = || Applier::of(&self.id, self.release.as_ref().and_then(super::helm::Release::wanted));
        member.applier.as_ref().map_or_else(|| Cow::Owned(own()), Cow::Borrowed)
    }

    /// What applying the member's manifest would do. Returns `None` if the manifest or the live object is unknown.
    pub fn predict<'m>(&self, cluster: &dyn Cluster, member: &'m Member) -> Option<&'m Prediction> {
        member
            .prediction
            .get_or_init(|| self.compute_prediction(cluster, member))
            .as_deref()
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
        let others = self
            .members
            .iter()
            .take(if has_no_trace { WITNESSES } else { 0 })
            .filter_map(Member::live);
        let witnesses: Vec<_> = live.into_iter().chain(others).collect();
        let was_applied_by = |test: fn(&Manager) -> bool| witnesses.iter().any(|live| live.managers.iter().any(test));
        let method = match &*applier {
            Applier::Helm(helm) if helm.is_server_side => Method::ServerSide {
                force: helm.is_forced,
                is_own: &is_helms,
            },
            Applier::Helm(_) => Method::HelmPatch,
            Applier::Flux => Method::ServerSide {
                force: true,
                is_own: &is_taken_over_by_flux,
            },
            Applier::Kubectl if was_applied_by(is_argocd_server_side) => Method::ServerSide {
                force: true,
                is_own: &is_argocd_server_side,
            },
            Applier::Kubectl if was_applied_by(managers::is_kubectl_server_side) => Method::ServerSide {
                force: false,
                is_own: &managers::is_kubectl_server_side,
            },
            Applier::Kubectl => Method::KubectlPatch,
        };
        let server_minor = cluster.discovery().present().and_then(Discovery::minor_version);
        let apply = Apply {
            key: &member.key,
            schema: member.schema,
            old: &old,
            new: &new,
            live,
            method,
            server_minor,
        };
        let mut prediction = apply.predict();
        if let (Applier::Helm(helm), Applied::Unknown, Some(live)) = (&*applier, &member.applied, live) {
            prediction.refusals.extend(helm.adoption_refusal(live));
        }
        Some(Box::new(prediction))
    }
}

/// The manifest as it is sent, with the marks that its applier adds.
fn with_marks(declared: &Declared, applier: &Applier, live: Option<&Object>) -> Value {
    let mut manifest = declared.as_written().into_owned();
    let mut mark = |map: &str, key: &str, value: &str| {
        let Some(metadata) = manifest.get_mut("metadata").and_then(Value::as_map_mut) else {
            return;
        };
        let entries = metadata.get(map).into_iter().flat_map(Value::entries);
        let entries = entries
            .map(|(key, value)| (key.clone(), value.clone()))
            .chain([(key.into(), value.into())]);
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

/// Whether Flux takes over this manager's fields. Flux takes over kubectl's fields, and then drops those that it does
/// not declare.
pub fn is_taken_over_by_flux(manager: &Manager) -> bool {
    manager.name == managers::KUSTOMIZE_CONTROLLER || manager.name.starts_with("kubectl")
}

fn is_argocd_server_side(manager: &Manager) -> bool {
    managers::is_argocd(&manager.name) && manager.operation == "Apply"
}
