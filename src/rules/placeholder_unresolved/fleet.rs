//! Fleet's placeholders for a cluster's labels: why one survived, and what it stood for.

use super::{Diagnosis, Found, in_values};
use crate::model::placeholder::{self, FLEET_PREFIX, Syntax};
use crate::model::{Declared, Location, Path, Rule, Step, Trail, Value};
use crate::rules::{Check, Findings};

pub(super) fn diagnose(check: &Check, found: &Found) -> Diagnosis {
    let values = check.source.values();
    let in_values = in_values(values, found.placeholder());
    let labels = cluster_labels(check);
    let label = label_key(found, labels);
    let (cause, fix) = why(found, in_values.as_ref(), &label);
    let meant = if found.placeholder().contains("Labels") {
        labels.get(&label).non_empty().map(String::from)
    } else {
        None
    };
    Diagnosis {
        tool: "Fleet placeholder",
        cause,
        meant,
        fix,
    }
}

/// Finds in `fleet.yaml`, and in a Bundle's file, what Fleet will leave as text.
pub(super) fn check_settings(check: &Check, findings: &mut Findings) {
    let bundles = check
        .source
        .members
        .iter()
        .filter(|it| check.source.is_proposed() && it.key.group == "fleet.cattle.io");
    for settings in check
        .source
        .settings
        .iter()
        .chain(bundles.filter_map(|bundle| bundle.declared.as_deref()))
    {
        Trail::walk(&settings.body, &mut |trail| {
            let is_helm = trail.field == "helm" && trail.value.as_map().is_some();
            if is_helm {
                check_values(settings, &trail.path().field("values"), trail.value, findings);
            }
            !is_helm
        });
    }
}

fn check_values(settings: &Declared, base: &Path, helm: &Value, findings: &mut Findings) {
    Trail::walk(helm.get("values"), &mut |trail| {
        let is_key = !trail.is_item() && trail.field.contains(FLEET_PREFIX);
        let text = if is_key { trail.field } else { trail.value.text() };
        for found in placeholder::find(text) {
            let survives = match found.syntax {
                Syntax::FleetLabel => {
                    (is_key || trail.is_item() || found.range.start > 0) && !text[..found.range.start].ends_with('.')
                }
                Syntax::FleetTemplate => helm.get("disablePreProcess").is_true(),
                syntax => syntax == Syntax::FleetBraces,
            };
            if !survives {
                continue;
            }
            let found = Found {
                syntax: found.syntax,
                text,
                range: found.range,
                path: trail.path(),
            };
            let (cause, fix) = why(&found, Some(&found.path), &label_key(&found, &Value::Null));
            let message = format!("Fleet will pass {} on to the chart as text.", found.placeholder());
            let finding = findings.report(
                Rule::PlaceholderUnresolved,
                format!("Fleet placeholder in {}", found.path.last_field()),
                message,
            );
            let path = Path([&base.0[..], &found.path.0].concat());
            finding.note("Cause", cause).fix(fix).location = Some(Location {
                origin: settings.origin.clone(),
                path: path.clone(),
            });
            finding.path = Some(path);
            found.mark(finding, &text.into());
        }
        true
    });
}

/// Returns the cause and the fix.
fn why(found: &Found, in_values: Option<&Path>, label: &str) -> (String, String) {
    let place = in_values.map_or("It".into(), |path| format!("The value {path}"));
    let template = format!("`${{ get .ClusterLabels \"{label}\" }}`");
    let use_template = format!(
        "In fleet.yaml, write {template} (Fleet 0.6 or later), or set the value for each cluster under targetCustomizations."
    );
    match (found.syntax, in_values.and_then(|path| path.0.last())) {
        (_, None) => (
            "It is in a manifest or a template, and Fleet replaces placeholders only in helm.values.".into(),
            format!("Move it into helm.values in fleet.yaml, as {template}, and have the chart print that value."),
        ),
        (Syntax::FleetLabel, Some(Step::Item { .. })) => (
            format!("{place} is a plain list item, and Fleet replaces only the values of maps."),
            use_template,
        ),
        (Syntax::FleetLabel, _) => (
            format!(
                "{place} was not replaced: Fleet does that only where a map's value starts with the prefix, and not in valuesFrom."
            ),
            use_template,
        ),
        (Syntax::FleetBraces, _) => (format!("{place} uses {{{{ }}}}, which no Fleet expands."), use_template),
        _ => (
            format!(
                "{place} was not expanded: Fleet does that from 0.6 on, and not with disablePreProcess or in valuesFrom."
            ),
            format!(
                "Upgrade Fleet and leave preprocessing on, or make `{FLEET_PREFIX}{label}` the whole value of a map key in fleet.yaml."
            ),
        ),
    }
}

/// The labels that Fleet has for the cluster. Up to 0.5 Fleet put the labels in the values. Since then they are on the
/// Cluster object, if this is the management cluster.
fn cluster_labels<'a>(check: &Check<'a>) -> &'a Value {
    let injected = check.source.values().at("global.fleet.clusterLabels");
    if !injected.is_null() {
        return injected;
    }
    check
        .cluster
        .get("fleet.cattle.io", "Cluster", "fleet-local", "local")
        .present()
        .map_or(&Value::Null, |local| local.labels())
}

/// The label key that a placeholder names. In the middle of a string, only the known labels can tell where the key
/// ends.
fn label_key(found: &Found, labels: &Value) -> String {
    let placeholder = found.placeholder();
    let Some(rest) = placeholder.strip_prefix(FLEET_PREFIX) else {
        let after = placeholder
            .split_once(".Cluster")
            .map_or("", |(_, after)| after.trim_start_matches(char::is_alphabetic));
        let key = after
            .trim_start_matches(['.', ' ', '"'])
            .split(['"', ' ', '}', '|'])
            .next();
        return key.unwrap_or_default().into();
    };
    let known = labels
        .entries()
        .map(|(key, _)| key.as_str())
        .filter(|key| rest.starts_with(key));
    known.max_by_key(|key| key.len()).unwrap_or(rest).into()
}
