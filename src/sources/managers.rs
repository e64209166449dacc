//! Which field managers are people's tools, and which apply a source.

use crate::model::{LAST_APPLIED, Manager};

pub const KUSTOMIZE_CONTROLLER: &str = "kustomize-controller";

/// A manager is the User-Agent unless the tool sets one: `node-fetch` is Lens, and `Mozilla` a web console.
const PERSONS_TOOLS: &[&str] = &[
    "kubectl",
    "oc",
    "k9s",
    "sofka",
    "kubenav",
    "dashboard",
    "kubernetes-dashboard",
    "dashboard-api",
    "headlamp",
    "headlamp-server",
    "lens",
    "freelens",
    "openlens",
    "node-fetch",
    "octant",
    "mozilla",
    "curl",
    "argocd-server",
    "rancher",
    "agent",
];

/// Helm itself, and programs that embed it.
const HELM: &[&str] = &["helm", "helm-controller", "fleetagent", "terraform-provider-helm", "helm_v3"];

const ARGOCD: &[&str] = &["argocd-controller", "argocd-application-controller", "argocd"];

/// Programs that write what people have declared elsewhere. `OpenAPI-Generator` is the Python client, and so Ansible.
const PROVISIONERS: &[&str] = &["Terraform", "HashiCorp", "pulumi", "eksctl", "ansible", "OpenAPI-Generator"];

pub fn is_provisioner(name: &str) -> bool {
    PROVISIONERS.iter().any(|provisioner| name.starts_with(provisioner))
}

pub fn is_persons_tool(name: &str) -> bool {
    let program = name.strip_suffix(".exe").unwrap_or(name);
    PERSONS_TOOLS.iter().any(|tool| program.eq_ignore_ascii_case(tool))
        || program.starts_with("kubectl-") && program != "kubectl-last-applied"
}

/// Whether the tool also writes as a controller, to keys under `cattle.io`.
pub fn is_rancher(name: &str) -> bool {
    name == "rancher" || name == "agent"
}

pub fn is_helm(name: &str) -> bool {
    HELM.iter().any(|helm| name.eq_ignore_ascii_case(helm)) || name.starts_with("terraform-provider-helm_")
}

pub fn is_argocd(name: &str) -> bool {
    ARGOCD.contains(&name)
}

/// Whether the manager applied a file with kubectl, or wrote the last-applied annotation as kubectl does.
pub fn is_kubectl_apply(manager: &Manager) -> bool {
    ["kubectl-client-side-apply", "kubectl-create"].contains(&&*manager.name)
        || manager.name == "kubectl" && manager.operation == "Apply"
        || owns_last_applied(manager)
}

pub fn owns_last_applied(manager: &Manager) -> bool {
    manager.fields.as_ref().is_some_and(|fields| fields.get().contains(LAST_APPLIED))
}

pub fn is_any_applier(manager: &Manager) -> bool {
    is_kubectl_apply(manager)
        || is_helm(&manager.name)
        || is_argocd(&manager.name)
        || manager.name == KUSTOMIZE_CONTROLLER
}
