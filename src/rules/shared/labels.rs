//! Finds the labels, selectors and annotations in a manifest, and in a chart's values.

use crate::model::{Path, Str, Trail, Value};
use crate::sources::{Member, argocd};
use crate::yaml;

/// The values that charts print as labels.
const LABEL_VALUES: &[&str] = &[
    "labels",
    "commonLabels",
    "extraLabels",
    "additionalLabels",
    "customLabels",
    "podLabels",
];

pub struct Label<'l, 'v> {
    pub key: &'v str,
    pub value: &'v Value,
    pub is_annotation: bool,
    trail: &'l Trail<'l, 'v>,
}

impl Label<'_, '_> {
    pub fn path(&self) -> Path {
        self.trail.path()
    }

    pub fn noun(&self) -> &'static str {
        if self.is_annotation { "annotation" } else { "label" }
    }
}

/// Visits each label in metadata, templates, selectors and node selectors, and each annotation.
///
/// Deep in a custom resource such fields may be patterns or templates, so only its metadata, selector and pod template count.
pub fn each<'v>(member: &'v Member, visit: &mut impl FnMut(&Label<'_, 'v>)) {
    let Some(declared) = &member.declared else { return };
    let key = &member.key;
    // A definition's schema names such fields, and an autoscaler selects the labels of metrics.
    let is_exempt = key.is_definition() || key.kind == "HorizontalPodAutoscaler";
    let is_plain = key.is_built_in() && !is_exempt;
    let has_pods = key.pod_template(&declared.body).is_some();
    let has_label_selector = key.group.is_empty() && ["Service", "ReplicationController"].contains(&&*key.kind);
    Trail::walk(&declared.body, &mut |trail| {
        let Some(parent) = trail.parent else { return true };
        let (map, above) = (parent.field, parent.parent_field());
        let is_entry = !trail.is_item() && !parent.is_item();
        let key = match map {
            "labels" | "annotations" if is_entry && above == "metadata" => Some(trail.field),
            "matchLabels" | "nodeSelector" if is_entry && trail.field != "nodeSelectorTerms" => Some(trail.field),
            "selector" if is_entry && has_label_selector => Some(trail.field),
            "values" if trail.is_item() && above == "matchExpressions" => {
                parent.parent.map(|it| it.value.get("key").text())
            }
            "matchExpressions" if trail.field == "key" && parent.value.get("values").is_zero() => {
                visit(&Label {
                    key: trail.value.text(),
                    value: &Value::Null,
                    is_annotation: false,
                    trail,
                });
                None
            }
            _ => None,
        };
        if let Some(key) = key {
            visit(&Label {
                key,
                value: trail.value,
                is_annotation: map == "annotations",
                trail,
            });
            return false;
        }
        match (parent.parent, trail.field) {
            (None, "metadata") => true,
            (None, "status" | "data") => false,
            (None, field) => is_plain || field == "spec" && !is_exempt,
            (Some(root), field) if root.parent.is_none() && map == "spec" => {
                is_plain || field == "selector" || field == "template" && has_pods
            }
            _ => true,
        }
    });
}

/// A label in a chart's values that is not a string.
pub struct ValueLabel {
    /// Where the values are in the object that holds them.
    pub holder: Path,
    /// Where the label is in the values.
    pub path: Path,
    pub key: Str,
    pub value: Value,
    /// The keys of all the labels in the same map.
    pub siblings: Vec<Str>,
}

/// The labels that an Argo CD Application hands to its chart as booleans or numbers.
pub fn not_strings_in_application(application: &Value) -> Vec<ValueLabel> {
    let mut found = Vec::new();
    let spec = application.get("spec");
    for (index, repository) in argocd::repositories(spec).enumerate() {
        let place = if spec.get("source").is_null() {
            Path::of("spec.sources").then(crate::model::Step::item(index, repository))
        } else {
            Path::of("spec.source")
        };
        let helm = repository.get("helm");
        // Argo CD passes `values` only where there is no `valuesObject`.
        let (field, values) = match helm.get("valuesObject") {
            Value::Null => ("values", yaml::parse(helm.get("values").text()).unwrap_or_default()),
            values => ("valuesObject", values.clone()),
        };
        collect(&values, &place.field("helm").field(field), &mut found);
        for parameter in helm
            .get("parameters")
            .items()
            .iter()
            .filter(|parameter| !parameter.get("forceString").is_true())
        {
            let text = parameter.get("value").text();
            // Helm keeps a number with a leading zero as text.
            let number = if text.starts_with('0') {
                None
            } else {
                text.parse().ok().map(Value::Int)
            };
            let value = text.parse().map(Value::Bool).ok().or(number);
            let values = parameter
                .get("name")
                .text()
                .rsplit('.')
                .fold(value.unwrap_or_default(), |value, key| Value::from_iter([(key, value)]));
            collect(&values, &place.field("helm").field("parameters"), &mut found);
        }
    }
    found
}

fn collect(values: &Value, holder: &Path, found: &mut Vec<ValueLabel>) {
    Trail::walk(values, &mut |trail| {
        let is_label = LABEL_VALUES.contains(&trail.parent_field()) && trail.field != "enabled";
        if is_label && matches!(trail.value, Value::Bool(_) | Value::Int(_) | Value::Float(_)) {
            let siblings = trail
                .parent
                .into_iter()
                .flat_map(|map| map.value.entries())
                .map(|(key, _)| key.clone())
                .collect();
            found.push(ValueLabel {
                holder: holder.clone(),
                path: trail.path(),
                key: trail.field.into(),
                value: trail.value.clone(),
                siblings,
            });
        }
        trail.value.as_map().is_some()
    });
}

/// What Kubernetes reads the value as, unless that is text or nothing.
pub fn reading(value: &Value) -> Option<String> {
    match value {
        Value::Str(_) | Value::Null => None,
        Value::Bool(flag) => Some(format!("the boolean {flag}")),
        Value::Int(_) | Value::Float(_) => Some(format!("the number {value}")),
        Value::List(_) => Some("a list".into()),
        Value::Map(_) => Some("a map".into()),
    }
}
