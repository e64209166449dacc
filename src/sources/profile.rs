//! One profile for each kind of source. Code outside `sources` asks the profile, and does not test for a kind.

use super::managers;
use super::selectors;
use crate::model::{Manager, Object, SourceKind};

pub struct Profile {
    /// The title of this kind of source, as in `Argo CD Application`.
    pub title: &'static str,
    /// The title within a sentence, as in "cart is `an Argo CD Application`".
    pub description: &'static str,
    /// The noun before a source's name, as in "`Application` shop/cart".
    pub noun: &'static str,
    /// What declares the objects, as in "`the Application` declares it".
    pub declarer: &'static str,
    /// Where the manifests are edited, as in "quote it in `the source repository`".
    pub place_to_edit: &'static str,
    /// The tool that applies the source, where no controller does.
    pub tool: &'static str,
    /// Whether a field manager is that tool.
    pub is_applier: fn(&Manager) -> bool,
    pub apply: ApplyMethod,
    pub reapply: Reapply,
    pub history: History,
    pub membership: Membership,
    /// A label selector for the source's objects. It is empty where they have no label in common.
    pub selector: &'static str,
    /// The ways to say that an object is to outlive it: an annotation or label, and text in its value. A fix proposes
    /// the first.
    pub keep: &'static [(&'static str, &'static str)],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApplyMethod {
    /// Helm's patch, or its server-side apply where the record says so.
    Helm,
    /// kubectl's patch, which works from the last-applied annotation.
    ClientSide,
    /// A server-side apply that takes every field that it declares, and those of kubectl too.
    ServerSideForced,
}

/// How to have a source applied again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reapply {
    Rollback,
    /// The source's controller applies it again.
    Controller,
    /// The source is applied again from each object's last-applied annotation.
    LastApplied,
    /// The source is applied again from files that only the user has.
    Files,
}

/// What the cluster keeps of a source's past.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum History {
    /// Whole revisions, with their manifests, values and templates.
    Records,
    /// The commit and the values of each sync.
    Syncs,
    /// The time of the latest apply.
    LastApply,
    Nothing,
}

/// How it is known which objects belong to a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Membership {
    /// The source lists them, and marks each with its own name.
    Listed,
    /// The objects are all that the tool applied in a namespace, whether or not they belong together.
    Namespace,
    /// The objects are what the user is about to apply.
    Proposed,
}

const HELM: Profile = Profile {
    title: "Helm release",
    description: "a Helm release",
    noun: "release",
    declarer: "the release",
    place_to_edit: "the chart or its values",
    tool: "Helm",
    is_applier: |manager| managers::is_helm(&manager.name),
    apply: ApplyMethod::Helm,
    reapply: Reapply::Rollback,
    history: History::Records,
    membership: Membership::Listed,
    selector: selectors::HELM_LABEL,
    keep: &[("helm.sh/resource-policy", "keep")],
};

const ARGOCD: Profile = Profile {
    title: "Argo CD Application",
    description: "an Argo CD Application",
    noun: "Application",
    declarer: "the Application",
    place_to_edit: "the source repository",
    tool: "Argo CD",
    is_applier: |manager| managers::is_argocd(&manager.name),
    apply: ApplyMethod::ClientSide,
    reapply: Reapply::Controller,
    history: History::Syncs,
    membership: Membership::Listed,
    selector: "",
    keep: &[
        ("argocd.argoproj.io/sync-options", "Prune=false"),
        ("argocd.argoproj.io/compare-options", "IgnoreExtraneous"),
    ],
};

const FLUX: Profile = Profile {
    title: "Flux Kustomization",
    description: "a Flux Kustomization",
    noun: "Kustomization",
    declarer: "the Kustomization",
    place_to_edit: "the source repository",
    tool: "Flux",
    is_applier: |manager| manager.name == managers::KUSTOMIZE_CONTROLLER,
    apply: ApplyMethod::ServerSideForced,
    reapply: Reapply::Controller,
    history: History::LastApply,
    membership: Membership::Listed,
    selector: selectors::KUSTOMIZATION_NAME,
    keep: &[
        ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
        ("kustomize.toolkit.fluxcd.io/reconcile", "disabled"),
        ("kustomize.toolkit.fluxcd.io/ssa", "Ignore"),
    ],
};

const KUBECTL: Profile = Profile {
    title: "objects from kubectl apply",
    description: "what kubectl applied",
    noun: "release",
    declarer: "the last kubectl apply",
    place_to_edit: "the file that was applied",
    tool: "kubectl",
    is_applier: managers::is_kubectl_apply,
    apply: ApplyMethod::ClientSide,
    reapply: Reapply::LastApplied,
    history: History::LastApply,
    membership: Membership::Namespace,
    selector: "",
    keep: &[],
};

const FILES: Profile = Profile {
    title: "files",
    description: "a set of files",
    noun: "source",
    declarer: "the file",
    place_to_edit: "the file",
    tool: "kubectl",
    is_applier: managers::is_any_applier,
    apply: ApplyMethod::ClientSide,
    reapply: Reapply::Files,
    history: History::Nothing,
    membership: Membership::Proposed,
    selector: "",
    keep: &[],
};

impl Profile {
    /// Whether the object is marked to outlive its source.
    pub fn keeps(&self, object: &Object) -> bool {
        self.keep.iter().any(|(key, value)| {
            let mut marks = object.annotation(key).into_iter().chain(object.label(key));
            marks.any(|mark| mark.to_lowercase().contains(&value.to_lowercase()))
        })
    }
}

impl SourceKind {
    pub fn profile(self) -> &'static Profile {
        match self {
            SourceKind::Helm => &HELM,
            SourceKind::Argocd => &ARGOCD,
            SourceKind::Flux => &FLUX,
            SourceKind::Kubectl => &KUBECTL,
            SourceKind::File => &FILES,
        }
    }

    /// Whether such a source has yet to be applied.
    pub fn is_proposed(self) -> bool {
        self.profile().membership == Membership::Proposed
    }
}
