//! The outline of a definition in a chart's `crds/` folder: its versions and the names of their fields.

use serde::{Deserialize, Serialize};

use crate::model::{Str, Value};
use crate::sources::manifest;

/// Stands in an outline for the items of a list or the values of a map.
const EACH: &str = "*";

/// Marks, in an outline, an object that keeps any field.
const OPEN: &str = "?";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Definition {
    pub name: Str,
    /// The chart's file that holds the definition, as in `crds/gates.yaml`.
    pub file: Str,
    /// A tree of field names for each version that is served.
    pub versions: Value,
}

impl Definition {
    pub fn in_file(file: &str, text: &str) -> Vec<Definition> {
        let objects = manifest::read(text).objects;
        let definitions = objects.iter().filter(|object| object.key("").is_definition());
        definitions
            .map(|it| Definition {
                file: file.into(),
                ..Definition::of(&it.body)
            })
            .collect()
    }

    /// Reads a definition, including one of `apiextensions.k8s.io/v1beta1`, where versions may share one schema.
    pub fn of(body: &Value) -> Definition {
        let spec = body.get("spec");
        let fields = |version: &Value| {
            let own = version.at("schema.openAPIV3Schema");
            if spec.get("preserveUnknownFields").is_true() {
                return Value::from_iter([(OPEN, Value::Null)]);
            }
            outline(if own.is_null() {
                spec.at("validation.openAPIV3Schema")
            } else {
                own
            })
        };
        let served = spec
            .get("versions")
            .items()
            .iter()
            .filter(|version| version.get("served").is_true());
        let listed = served.map(|version| (version.get("name").text(), fields(version)));
        let only = spec.get("version").non_empty().map(|name| (name, fields(&Value::Null)));
        let versions = only.into_iter().chain(listed).collect();
        Definition {
            name: body.at("metadata.name").text().into(),
            file: Str::default(),
            versions,
        }
    }

    pub fn versions_not_in(&self, other: &Definition) -> Vec<&str> {
        let names = self.versions.entries().map(|(name, _)| name.as_str());
        names.filter(|name| other.versions.get(name).is_null()).collect()
    }

    /// The dotted fields that the other one would drop, in the versions that both have.
    pub fn fields_not_in(&self, other: &Definition) -> Vec<String> {
        let mut lacking = Vec::new();
        for (version, fields) in self
            .versions
            .entries()
            .filter(|(name, _)| !other.versions.get(name).is_null())
        {
            add_lacking(fields, other.versions.get(version), "", &mut lacking);
        }
        lacking.retain(|field| !["apiVersion", "kind", "metadata"].contains(&field.split('.').next().unwrap_or("")));
        lacking.sort();
        lacking.dedup();
        lacking
    }
}

fn outline(schema: &Value) -> Value {
    let named = schema
        .get("properties")
        .entries()
        .map(|(name, field)| (name.clone(), outline(field)));
    let each = [schema.get("items"), schema.get("additionalProperties")]
        .into_iter()
        .find(|it| it.as_map().is_some());
    let is_open =
        schema.get("x-kubernetes-preserve-unknown-fields").is_true() || schema.get("additionalProperties").is_true();
    let open = is_open.then(|| (OPEN.into(), Value::Null));
    named
        .chain(each.map(|each| (EACH.into(), outline(each))))
        .chain(open)
        .collect()
}

fn add_lacking(ours: &Value, theirs: &Value, above: &str, lacking: &mut Vec<String>) {
    let is_open = theirs.entries().any(|(name, _)| name == OPEN);
    for (name, below) in ours.entries().filter(|(name, _)| *name != OPEN) {
        let dotted = if name == EACH {
            above.to_owned()
        } else {
            format!("{above}{name}.")
        };
        match [theirs.get(name), theirs.get(EACH)]
            .into_iter()
            .find(|it| !it.is_null())
        {
            Some(theirs) => add_lacking(below, theirs, &dotted, lacking),
            None if is_open => {}
            None => lacking.push(dotted.trim_end_matches('.').into()),
        }
    }
}
