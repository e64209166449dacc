//! Which field managers are people's tools, and which apply a source.
//!
//! A manager's name is the program's User-Agent, unless the program sets one.

use crate::model::{LAST_APPLIED, Manager, Object};

pub const KUSTOMIZE_CONTROLLER: &str = "kustomize-controller";

/// Tools that a person works by hand. `node-fetch` is Lens, `Mozilla` is any web console, and `agent` is Rancher's.
const INTERACTIVE_TOOLS: &[&str] = &[
    "agent",
    "aptakube",
    "argocd-server",
    "azureportal",
    "curl",
    "dashboard",
    "dashboard-api",
    "freelens",
    "googlecloudconsole",
    "headlamp",
    "headlamp-server",
    "httpie",
    "insomnia",
    "k9s",
    "kubectl",
    "kubenav",
    "kubernetes-dashboard",
    "lens",
    "mozilla",
    "node-fetch",
    "oc",
    "octant",
    "openlens",
    "portainer",
    "postmanruntime",
    "rancher",
    "sofka",
    "wget",
];

/// Programs that write what a person has scripted. `OpenAPI-Generator` is the Python client, and so Ansible too.
const SCRIPTS: &[&str] = &[
    "ansible",
    "eksctl",
    "hashicorp",
    "openapi-generator",
    "opentofu",
    "pulumi",
    "python-httpx",
    "python-requests",
    "python-urllib",
    "python-urllib3",
    "swagger-codegen",
    "terraform",
];

/// How the names of further such programs begin.
const SCRIPT_PREFIXES: &[&str] = &["pulumi-", "terraform-provider-"];

/// Helm itself, and programs that embed it.
const HELM: &[&str] = &[
    "helm",
    "helm-controller",
    "fleetagent",
    "terraform-provider-helm",
    "helm_v3",
];

const ARGOCD: &[&str] = &["argocd-controller", "argocd-application-controller", "argocd"];

/// Kubernetes itself, under the names that its distributions give it, and the server's stand-ins for forgotten writers.
const CONTROL_PLANE: &[&str] = &[
    "ancient-changes",
    "before-first-apply",
    "clusterrole-aggregation-controller",
    "hyperkube",
    "k3s",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubelet",
    "kubelite",
    "rke2",
];

/// Defaults that the server fills in when an object is created, so that only its creator comes to own them together.
const CREATION_DEFAULTS: &[&[&str]] = &[
    &["\"f:kubernetes.io/metadata.name\""],
    &["\"f:dnsPolicy\"", "\"f:schedulerName\""],
    &["\"f:sessionAffinity\"", "\"f:type\"", "\"f:protocol\""],
];

pub fn is_persons_tool(name: &str) -> bool {
    is_interactive(name) || is_script(name)
}

/// Whether the manager is a person's tool that can create an object. Some of kubectl's commands can only change an
/// object that exists.
pub fn can_create_by_hand(name: &str) -> bool {
    const EDITING: [&str; 8] = [
        "annotate", "edit", "label", "patch", "replace", "rollout", "set", "taint",
    ];
    is_persons_tool(name)
        && !name
            .strip_prefix("kubectl-")
            .is_some_and(|command| EDITING.contains(&command))
}

pub fn is_interactive(name: &str) -> bool {
    is_among(INTERACTIVE_TOOLS, name) || name.starts_with("kubectl-") && name != "kubectl-last-applied"
}

pub fn is_script(name: &str) -> bool {
    is_among(SCRIPTS, name) || SCRIPT_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && !is_helm(name)
}

pub fn is_control_plane(name: &str) -> bool {
    is_among(CONTROL_PLANE, name)
}

fn is_among(programs: &[&str], name: &str) -> bool {
    let program = name.strip_suffix(".exe").unwrap_or(name);
    programs.iter().any(|known| program.eq_ignore_ascii_case(known))
}

/// Whether the tool also writes as a controller, to keys under `cattle.io`.
pub fn is_rancher(name: &str) -> bool {
    name == "rancher" || name == "agent"
}

pub fn is_helm(name: &str) -> bool {
    is_among(HELM, name) || name.starts_with("terraform-provider-helm_")
}

pub fn is_argocd(name: &str) -> bool {
    ARGOCD.contains(&name)
}

/// Whether the manager applied a file with kubectl, or wrote the last-applied annotation as kubectl does.
pub fn is_kubectl_apply(manager: &Manager) -> bool {
    ["kubectl-client-side-apply", "kubectl-create"].contains(&&*manager.name)
        || is_kubectl_server_side(manager)
        || owns_last_applied(manager)
}

pub fn is_kubectl_server_side(manager: &Manager) -> bool {
    manager.name == "kubectl" && manager.operation == "Apply" && manager.subresource.is_empty()
}

pub fn owns_last_applied(manager: &Manager) -> bool {
    manager
        .fields
        .as_ref()
        .is_some_and(|fields| fields.get().contains(LAST_APPLIED))
}

pub fn is_any_applier(manager: &Manager) -> bool {
    is_kubectl_apply(manager)
        || is_helm(&manager.name)
        || is_argocd(&manager.name)
        || manager.name == KUSTOMIZE_CONTROLLER
}

/// Whether the manager made the object, and so deployed it rather than edited it.
pub fn has_created(manager: &Manager, object: &Object) -> bool {
    let fields = manager.fields.as_ref().map_or("", |fields| fields.get());
    let owns_defaults = CREATION_DEFAULTS
        .iter()
        .any(|defaults| defaults.iter().all(|field| fields.contains(field)));
    let mut others = object
        .managers
        .iter()
        .filter(|other| other.subresource.is_empty() && other.name != manager.name);
    let wrote_first = manager.time == object.created() && others.all(|other| other.time > manager.time);
    manager.name == "kubectl-create" || owns_defaults || wrote_first
}
