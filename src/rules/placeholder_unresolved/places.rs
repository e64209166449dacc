//! Where each syntax can no longer be expanded by anything.

use super::{Found, in_values, variables};
use crate::model::placeholder::Syntax;
use crate::model::{ObjectKey, Path};
use crate::rules::Check;
use crate::sources::{Member, Tool};

/// Kinds that carry templates and values for another tool to expand later.
const TEMPLATE_HOLDERS: &[&str] = &[
    "CustomResourceDefinition",
    "HelmRelease",
    "HelmChart",
    "HelmChartConfig",
    "HelmChartProxy",
    "Application",
    "ApplicationSet",
    "Bundle",
    "BundleDeployment",
    "GitRepo",
    "HelmOp",
    "ManagedChart",
    "Template",
    "ClusterPolicy",
    "Policy",
];

/// Fields that Kubernetes itself reads, and takes literally.
const LITERAL_FIELDS: &[&str] = &[
    "image",
    "host",
    "hosts",
    "hostname",
    "hostnames",
    "dnsNames",
    "commonName",
    "externalName",
    "loadBalancerIP",
    "secretName",
    "claimName",
    "storageClassName",
    "serviceAccountName",
    "ingressClassName",
    "priorityClassName",
    "schedule",
    "namespace",
];
const LITERAL_MAPS: &[&str] = &[
    "labels",
    "matchLabels",
    "nodeSelector",
    "selector",
    "limits",
    "requests",
];

pub(super) fn holds_templates(key: &ObjectKey) -> bool {
    TEMPLATE_HOLDERS.contains(&&*key.kind)
}

pub(super) fn is_dead_end(check: &Check, member: &Member, found: &Found) -> bool {
    let (key, path) = (&member.key, &found.path);
    let is_one_line = !found.text.trim_end().contains('\n');
    let is_script = path.fields().any(|field| field == "command" || field == "args")
        && found.text.contains(' ')
        && !found.is_whole();
    let line_start = found.text[..found.range.start]
        .rfind('\n')
        .map_or(0, |newline| newline + 1);
    let before = &found.text[line_start..found.range.start];
    if !is_one_line && before.trim_start().starts_with('#') {
        return false;
    }
    match found.syntax {
        // With a dot before it, it is a template's way to the same label.
        Syntax::FleetLabel => !before.ends_with('.'),
        Syntax::FleetTemplate | Syntax::Vault | Syntax::GoFormat => true,
        Syntax::FleetBraces => check.source.tool() == Some(Tool::Fleet) || is_literal(member, path),
        // Sidecar injectors and operators keep whole templates with `.Values` in ConfigMaps.
        Syntax::Helm if is_one_line => {
            key.is_built_in() || in_values(check.source.values(), found.placeholder()).is_some()
        }
        Syntax::Helm => {
            found.placeholder().contains(".Release.") && in_values(check.source.values(), found.placeholder()).is_some()
        }
        Syntax::Template => key.is_built_in() && is_literal(member, path),
        Syntax::GoMissing if is_literal(member, path) || found.is_whole() => true,
        // A script may test for this text. In a file of settings it follows a key.
        Syntax::GoMissing => {
            !is_script
                && found.placeholder() == "<no value>"
                && (is_one_line || before.trim_end().ends_with([':', '=']))
        }
        Syntax::VaultKey => !member
            .body()
            .at("metadata.annotations")
            .get("avp.kubernetes.io/path")
            .is_null(),
        Syntax::Variable => {
            is_literal(member, path) || is_one_line && variables::was_left_for_flux(check, member, found)
        }
    }
}

/// Whether the field is taken literally. Deep in a custom resource, a field called `host` may be part of any program's
/// configuration.
fn is_literal(member: &Member, path: &Path) -> bool {
    let fields: Vec<_> = path.fields().collect();
    let is_known_shape = member.key.is_built_in()
        || path.is_under("spec.template.spec")
        || fields.len() <= 2
        || path.is_under("metadata");
    let [.., parent, last] = fields[..] else { return false };
    is_known_shape
        && !["data", "annotations", "parameters"].contains(&parent)
        && (LITERAL_FIELDS.contains(&last) || LITERAL_MAPS.contains(&parent) || path.is("metadata.name"))
}
