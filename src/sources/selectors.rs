//! The labels that Helm and Flux put on what they write, and the selectors that find it by them.

pub const HELM_RECORDS: &str = "owner=helm";
pub const CURRENT_HELM_RECORDS: &str = "owner=helm,status!=superseded";
pub const HELM_LABEL: &str = "app.kubernetes.io/managed-by=Helm";

pub const FLUX_RELEASE_NAME: &str = "helm.toolkit.fluxcd.io/name";
pub const FLUX_RELEASE_NAMESPACE: &str = "helm.toolkit.fluxcd.io/namespace";
pub const KUSTOMIZATION_NAME: &str = "kustomize.toolkit.fluxcd.io/name";
pub const KUSTOMIZATION_NAMESPACE: &str = "kustomize.toolkit.fluxcd.io/namespace";
