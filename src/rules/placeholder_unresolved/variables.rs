//! `${VAR}`, which Flux substitutes after a build, and which shells and many programs expand by themselves.

use super::{Diagnosis, Found, in_values};
use crate::model::{Object, Path, SourceId, SourceKind};
use crate::rules::Check;
use crate::sources::selectors;
use crate::sources::{Member, Tool};

/// The variables that every container has.
const ALWAYS_SET: &[&str] = &["HOME", "HOSTNAME", "PATH", "PWD", "USER"];

/// Whether the variable is in an env value, an annotation or a Secret of a Flux source, with nothing in sight that could expand it.
pub(super) fn was_left_for_flux(check: &Check, member: &Member, found: &Found) -> bool {
    let (source, path, name) = (check.source, &found.path, name(found));
    let is_unset_in_container = || {
        let container = Path(path.0[..path.0.len() - 3].to_vec()).find(member.body());
        let sets_it = |container: &crate::model::Value| {
            !container.get("envFrom").is_zero()
                || container
                    .get("env")
                    .items()
                    .iter()
                    .any(|it| it.get("name").text() == name && it.get("value").text() != found.text)
        };
        !ALWAYS_SET.contains(&name) && !container.is_some_and(sets_it)
    };
    let is_plain = found.placeholder().len() == name.len() + 3 || found.placeholder().contains(":=");
    // Ingress controllers have variables of their own in annotations, in lower case.
    let is_in_annotation = path.is_under("metadata.annotations") && !name.contains(char::is_lowercase);
    source.tool() == Some(Tool::Flux)
        && is_plain
        && (path.ends_with("env.value") && path.0.len() > 3 && is_unset_in_container() || member.key.is_secret() && found.is_whole() || is_in_annotation)
        && (source.id.kind == SourceKind::Flux || in_values(source.values(), found.placeholder()).is_some())
        // Where substitution is on, what survives it was escaped on purpose.
        && kustomization(check).is_some_and(|kustomization| kustomization.body.at("spec.postBuild").is_zero())
}

/// Whether Flux will substitute the member's variables before it applies these files.
pub fn will_be_substituted(check: &Check, member: &Member) -> bool {
    let metadata = member.body().get("metadata");
    let opts_out = ["labels", "annotations"]
        .iter()
        .any(|map| metadata.get(map).get("kustomize.toolkit.fluxcd.io/substitute").text() == "disabled");
    let substitutes =
        |member: &Member| member.key.kind == "Kustomization" && !member.body().at("spec.postBuild").is_zero();
    check.source.is_proposed() && !opts_out && check.source.members.iter().any(substitutes)
}

pub(super) fn diagnose(check: &Check, member: &Member, found: &Found) -> Diagnosis {
    let name = name(found);
    let Some(kustomization) = kustomization(check) else {
        let place = crate::rules::shared::wording::place_to_edit(check.source, member);
        let cause = "Nothing expanded it before the apply, and Kubernetes does not.".into();
        let fix =
            format!("Write the value out in {place}, or have Flux's postBuild or envsubst substitute {name} first.");
        return Diagnosis {
            tool: "variable",
            cause,
            meant: None,
            fix,
        };
    };
    let title = format!(
        "Kustomization {}/{}",
        kustomization.key.namespace, kustomization.key.name
    );
    let cause = if kustomization.body.at("spec.postBuild").is_zero() {
        format!("{title} has no postBuild section, so Flux substitutes nothing.")
    } else {
        format!("{title} did not substitute it: it is escaped, inside the chart, or in an object that opts out.")
    };
    let all = check.cluster.definitions(SourceKind::Flux);
    let value = [kustomization]
        .into_iter()
        .chain(all)
        .find_map(|it| it.body.at("spec.postBuild.substitute").get(name).non_empty());
    let fix = format!("Define {name} under spec.postBuild.substitute of {title}.");
    Diagnosis {
        tool: "Flux variable",
        cause,
        meant: value.map(|value| format!("{name}={value}")),
        fix,
    }
}

/// The Kustomization that is the source, or that applies its HelmRelease.
fn kustomization<'a>(check: &Check<'a>) -> Option<&'a Object> {
    let definition = check.source.definition()?;
    if check.source.id.kind == SourceKind::Flux {
        return Some(definition);
    }
    let (namespace, name) = (
        definition.label(selectors::KUSTOMIZATION_NAMESPACE)?,
        definition.label(selectors::KUSTOMIZATION_NAME)?,
    );
    check
        .cluster
        .definition(&SourceId::new(SourceKind::Flux, namespace, name))
        .present()
}

fn name<'a>(found: &'a Found) -> &'a str {
    found.placeholder()[2..]
        .split([':', '/', '=', '-', '}'])
        .next()
        .unwrap_or_default()
}
