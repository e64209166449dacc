//! Which source an object speaks of: as one of its records, as its definition, or by carrying its labels.

use std::collections::BTreeSet;

use super::applier::{RELEASE_NAME, RELEASE_NAMESPACE};
use super::helm::revisions::number_of;
use super::selectors;
use super::{argocd, fleet, flux, last_applied, managers};
use crate::model::{Object, SourceId, SourceKind, Str};

/// The group and kind of the objects that define each kind of source.
pub const DEFINITIONS: [(SourceKind, &str, &str); 4] = [
    (SourceKind::Helm, "helm.toolkit.fluxcd.io", "HelmRelease"),
    (SourceKind::Helm, fleet::GROUP, "BundleDeployment"),
    (SourceKind::Argocd, "argoproj.io", "Application"),
    (SourceKind::Flux, "kustomize.toolkit.fluxcd.io", "Kustomization"),
];

/// The one source of everything that `kubectl apply` left in a namespace.
const KUBECTL: &str = "kubectl";

/// The release that a Secret or ConfigMap holds a record of.
pub fn recorded(holder: &Object) -> Option<SourceId> {
    let is_record = holder.label("owner") == Some("helm") && number_of(holder).is_some();
    is_record.then(|| {
        Some(SourceId::new(
            SourceKind::Helm,
            &holder.key.namespace,
            holder.label("name")?,
        ))
    })?
}

pub fn defined(object: &Object) -> Option<SourceId> {
    let (source, _, kind) = DEFINITIONS
        .into_iter()
        .find(|(_, group, kind)| object.key.is(group, kind))?;
    match kind {
        "HelmRelease" => Some(flux::release_of(object)),
        "BundleDeployment" => fleet::release_of(object),
        _ => Some(SourceId::new(source, &object.key.namespace, &object.key.name)),
    }
}

/// The namespaces that a definition is kept in, or installs into.
pub fn namespaces_of(definition: &Object) -> BTreeSet<Str> {
    let spec = definition.body.get("spec");
    let settings = ["targetNamespace", "storageNamespace", "destination.namespace"].map(|field| spec.at(field));
    let of_resources = definition
        .body
        .at("status.resources")
        .items()
        .iter()
        .map(|resource| resource.get("namespace"));
    let named = settings
        .into_iter()
        .chain(of_resources)
        .filter_map(|place| place.non_empty().map(Str::from));
    let inventory = flux::inventory(definition).map(|(key, _)| key.namespace);
    let source = defined(definition).map(|source| source.namespace);
    named
        .chain(inventory)
        .chain(source)
        .chain([definition.key.namespace.clone()])
        .collect()
}

/// The sources that the object's labels and annotations name. Helm's give the namespace installed into, and Argo CD's none but the
/// object's own, so neither need be where the source is kept.
pub fn marks(object: &Object) -> Vec<SourceId> {
    // Controllers copy labels and annotations to the objects that they make.
    if object.controller().is_some() {
        return Vec::new();
    }
    let wrote = |test: fn(&str) -> bool| object.managers.iter().any(|manager| test(&manager.name));
    let helm = object
        .annotation(RELEASE_NAMESPACE)
        .zip(object.annotation(RELEASE_NAME));
    let is_from_flux = object.managers.is_empty() || wrote(|name| name == managers::KUSTOMIZE_CONTROLLER);
    let kustomization = object
        .label(selectors::KUSTOMIZATION_NAMESPACE)
        .zip(object.label(selectors::KUSTOMIZATION_NAME));
    let marks = [
        (SourceKind::Helm, helm),
        (SourceKind::Flux, if is_from_flux { kustomization } else { None }),
        (
            SourceKind::Argocd,
            argocd::tracked_by(object).map(|name| (&*object.key.namespace, name)),
        ),
    ];
    let mut marks: Vec<_> = marks
        .into_iter()
        .filter_map(|(kind, id)| id.map(|(namespace, name)| SourceId::new(kind, namespace, name)))
        .collect();
    // Helm before 3.2 left no marks, and leaves none on hooks.
    let is_applied = || object.managers.iter().any(managers::is_kubectl_server_side) || last_applied(object).is_some();
    if marks.is_empty() && !wrote(managers::is_helm) && is_applied() {
        marks.push(SourceId::new(SourceKind::Kubectl, &object.key.namespace, KUBECTL));
    }
    marks
}
