//! Where a value is: in a Secret, among labels, in a field that rules read, or under a name that people chose.

use super::in_text::secrets_in_text;
use super::names::{Sense, sense_of};
use super::words::is_among;
use crate::model::{Declared, Origin};
use crate::model::{LAST_APPLIED, ObjectKey, Path, Step, Value};

/// The fields of built-in kinds in which people choose the keys, or write what they like.
const FREE_FIELDS: &str = "data binaryData annotations parameters volumeAttributes options value args command message \
    note path url";
/// The fields of custom kinds that hold a chart's values.
const VALUES_FIELDS: &str = "values valuesObject valuesContent parameters substitute annotations value";

const SHOWN_IN_SECRETS: &str = "apiVersion kind type immutable";
const SHOWN_METADATA: &str = "name generateName namespace uid resourceVersion generation selfLink creationTimestamp \
    deletionTimestamp deletionGracePeriodSeconds";

/// The domains of the annotations that tools steer by, and that rules read.
const STEERING_DOMAINS: &[&str] = &[
    "helm.sh",
    "argocd.argoproj.io",
    "fluxcd.io",
    "fleet.cattle.io",
    "keda.sh",
];
/// On a Secret, the annotations of these are shown too.
const DESCRIBING_DOMAINS: &[&str] = &["kubernetes.io", "cert-manager.io", "openshift.io"];

#[derive(Clone, Copy)]
pub(super) struct FieldContext<'a> {
    pub area: Area,
    pub sense: Sense,
    pub field: &'a str,
    /// In an item of a list, its name, which is what its `value` is called.
    item_name: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Area {
    BuiltIn,
    Custom,
    Labels,
    /// Values, a ConfigMap's data, annotations, env values and commands.
    Free,
    Secret(Part),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Root,
    /// The root of a Secret that is only written out in some other object, or in values.
    Unrendered,
    Metadata,
    Labels,
    Annotations,
    /// One field whose value is shown. Anything under it has been misplaced.
    Shown,
    /// `data`, which is in base64.
    Encoded,
    Hidden,
}

impl<'a> FieldContext<'a> {
    /// The place that `path` leads to in an object or, without one, in a release's values.
    pub fn of(object: Option<&ObjectKey>, path: &'a Path) -> FieldContext<'a> {
        path.0
            .iter()
            .fold(FieldContext::root(object), |place, step| match step {
                Step::Field(field) => place.field(field),
                Step::Item { keys, .. } => FieldContext {
                    item_name: keys.iter().find(|(key, _)| key == "name").map(|(_, name)| name.text()),
                    ..place
                },
            })
    }

    pub fn root(object: Option<&ObjectKey>) -> FieldContext<'a> {
        let area = match object {
            None => Area::Free,
            // With its kind or version misspelt, it is still meant as a Secret.
            Some(key) if key.is_built_in() && key.kind.eq_ignore_ascii_case("secret") => Area::Secret(Part::Root),
            Some(key) if key.is_built_in() => Area::BuiltIn,
            Some(_) => Area::Custom,
        };
        FieldContext {
            area,
            sense: Sense::Neutral,
            field: "",
            item_name: None,
        }
    }

    /// The fields of the map that is here.
    pub fn entries(
        mut self,
        map: &'a Value,
    ) -> impl Iterator<Item = (&'a crate::model::Str, FieldContext<'a>, &'a Value)> {
        let is_manifest = || {
            ["metadata", "data", "stringData"]
                .iter()
                .any(|field| !map.get(field).is_null())
        };
        if !matches!(self.area, Area::Secret(_)) && map.get("kind").text() == "Secret" && is_manifest() {
            self.area = Area::Secret(Part::Unrendered);
        }
        self.item_name = map
            .get("name")
            .non_empty()
            .or(map.get("key").non_empty())
            .or(self.item_name);
        map.entries().map(move |(field, value)| {
            // A container's arguments go on from its command.
            let program = if field == "args" {
                map.get("command").items().first().map(Value::text)
            } else {
                None
            };
            (
                field,
                FieldContext {
                    item_name: program,
                    ..self.field(field)
                },
                value,
            )
        })
    }

    /// The items of the list that is here. In a command, an item may be secret by the ones before it.
    pub fn items(self, items: &'a [Value]) -> impl Iterator<Item = (FieldContext<'a>, &'a Value)> {
        let is_command = items.iter().all(Value::is_scalar) && items.iter().any(|item| item.text().starts_with('-'));
        let mut line = self.item_name.unwrap_or_default().to_owned();
        let mut spans = Vec::new();
        let words = if is_command || self.field == "command" {
            items
        } else {
            &[]
        };
        for item in words {
            line.push(' ');
            let start = line.len();
            line += &item.to_string();
            spans.push(start..line.len());
        }
        let secrets = secrets_in_text(&line, Sense::Neutral);
        items.iter().enumerate().map(move |(index, item)| {
            let has_secret = |span: &std::ops::Range<usize>| secrets.iter().any(|secret| span.contains(&secret.start));
            let is_secret =
                spans.get(index).is_some_and(has_secret) && secrets_in_text(item.text(), Sense::Neutral).is_empty();
            (
                FieldContext {
                    sense: if is_secret { Sense::Password } else { self.sense },
                    item_name: None,
                    ..self
                },
                item,
            )
        })
    }

    pub fn is_last_applied(self) -> bool {
        self.field == LAST_APPLIED
    }

    /// Whether a scalar here is hidden whatever it is.
    pub fn is_in_secret(self) -> bool {
        matches!(self.area, Area::Secret(part) if part != Part::Shown)
    }

    fn field(self, field: &'a str) -> FieldContext<'a> {
        let name = if field == "value" {
            self.item_name.unwrap_or(field)
        } else {
            field
        };
        let by_name = || self.sense.of_field(self.field, name);
        let is_label_map =
            field == "selector" || field == "labels" || field.ends_with("Labels") || field.ends_with("Selector");
        let (area, sense) = match self.area {
            Area::Secret(part) => {
                let area = in_secret(part, field);
                (
                    area,
                    if matches!(area, Area::Secret(part) if part != Part::Shown) {
                        sense_of(field)
                    } else {
                        Sense::Identifier
                    },
                )
            }
            _ if self.sense == Sense::SecretData && self.area != Area::BuiltIn => (Area::Free, self.sense),
            Area::Labels => (Area::Labels, Sense::Identifier),
            _ if is_label_map && self.field != "data" => (Area::Labels, Sense::Identifier),
            _ if self.field == "annotations" && is_of(STEERING_DOMAINS, field) => (Area::BuiltIn, Sense::Identifier),
            // Argo CD's settings are named after kinds, as in `resource.customizations.ignoreDifferences._Secret`.
            Area::Free if field.starts_with("resource.") => (Area::Free, Sense::Setting),
            Area::BuiltIn if is_among(FREE_FIELDS, field) => (Area::Free, sense_of(name)),
            Area::BuiltIn => match sense_of(field) {
                sense @ (Sense::Public | Sense::Credential | Sense::Password) => (Area::BuiltIn, sense),
                _ => (Area::BuiltIn, Sense::Identifier),
            },
            Area::Custom if !is_among(VALUES_FIELDS, field) => (Area::Custom, by_name()),
            Area::Custom | Area::Free => (Area::Free, by_name()),
        };
        FieldContext {
            area,
            sense,
            field,
            item_name: None,
        }
    }
}

fn in_secret(parent: Part, field: &str) -> Area {
    Area::Secret(match (parent, field) {
        (Part::Root | Part::Unrendered, "metadata") => Part::Metadata,
        (Part::Root | Part::Unrendered, _) if is_among(SHOWN_IN_SECRETS, field) => Part::Shown,
        (Part::Root, "data") | (Part::Encoded, _) => Part::Encoded,
        (Part::Metadata, "labels") => Part::Labels,
        (Part::Metadata, "annotations") => Part::Annotations,
        (Part::Metadata, "ownerReferences" | "finalizers" | "managedFields") => return Area::BuiltIn,
        (Part::Metadata, _) if is_among(SHOWN_METADATA, field) => Part::Shown,
        (Part::Labels, _) if !is_among("data stringData", field) => return Area::Labels,
        (Part::Annotations, "objectset.rio.cattle.io/id") => Part::Shown,
        (Part::Annotations, _) if is_of(STEERING_DOMAINS, field) => Part::Shown,
        // OpenShift copies a ServiceAccount's token into an annotation.
        (Part::Annotations, _) if is_of(DESCRIBING_DOMAINS, field) && sense_of(field) < Sense::Doubtful => Part::Shown,
        _ => Part::Hidden,
    })
}

fn is_of(domains: &[&str], annotation: &str) -> bool {
    annotation
        .split_once('/')
        .is_some_and(|(own, _)| domains.iter().any(|domain| own.ends_with(domain)))
}

/// What a last-applied annotation holds. Controllers copy it to objects of other kinds, so its own kind counts.
pub(super) fn manifest_in(json: &str) -> Option<(ObjectKey, Value)> {
    let declared = Declared::new(serde_json::from_str(json).ok()?, Vec::new(), Origin::Unknown);
    let key = declared.key("");
    (!key.kind.is_empty()).then_some((key, declared.body))
}
