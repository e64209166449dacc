//! How findings name things.

use crate::model::{ObjectKey, Path, Step};
use crate::sources::{Member, Source};

/// Lists whose items have a name of their own.
const ITEMS: &[(&str, &str)] = &[
    ("env", "env"),
    ("containers", "container"),
    ("initContainers", "init container"),
    ("volumes", "volume"),
    ("volumeMounts", "mount"),
    ("ports", "port"),
    ("rules", "rule"),
    ("subjects", "subject"),
    ("tolerations", "toleration"),
    ("finalizers", "finalizer"),
    ("webhooks", "webhook"),
];

/// Names a field in a few words, as in `image`, `env DEBUG`, `memory limit` or `Secret key password`.
pub fn subject(object: &ObjectKey, path: &Path) -> String {
    let field = field(path);
    if field.starts_with("key ") {
        format!("{} {field}", object.kind)
    } else {
        field
    }
}

/// Names a field as `subject` does, for a text that names the object beside it.
pub fn field(path: &Path) -> String {
    let item = |list: &str, step: &Step| {
        let noun = ITEMS
            .iter()
            .find(|(name, _)| *name == list)
            .map_or_else(|| format!("{list} item"), |(_, noun)| (*noun).into());
        match step {
            Step::Item { keys, .. } if !keys.is_empty() => format!("{noun} {}", keys[0].1),
            _ => noun,
        }
    };
    match &path.0[..] {
        [.., Step::Field(list), step @ Step::Item { .. }] => item(list, step),
        [.., Step::Field(list), step @ Step::Item { .. }, Step::Field(_)] if list == "env" => item(list, step),
        // Alone, such a word would be read as the object's own.
        [.., Step::Field(list), step @ Step::Item { .. }, Step::Field(key)]
            if ["name", "key", "value", "type"].contains(&key.as_str()) =>
        {
            format!("{key} of {}", item(list, step))
        }
        [.., Step::Field(map), Step::Field(key)] => match map.as_str() {
            "labels" if path.0.len() > 3 => format!("pod label {key}"),
            "labels" => format!("label {key}"),
            "annotations" => format!("annotation {key}"),
            "selector" | "matchLabels" | "nodeSelector" if key != "matchLabels" => format!("selector label {key}"),
            "data" | "binaryData" => format!("key {key}"),
            "limits" => format!("{key} limit"),
            "requests" => format!("{key} request"),
            "spec" => key.to_string(),
            _ if key.len() <= 6 => format!("{map}.{key}"),
            _ => key.to_string(),
        },
        _ => path.last_field().into(),
    }
}

/// Who declares the source's members, as in "`revision 3` declares it".
pub fn declarer(source: &Source) -> String {
    match source.release.as_ref().and_then(|release| release.declared) {
        Some(record) => format!("revision {}", record.revision),
        None => source.profile().declarer.into(),
    }
}

/// Where a member's manifest is edited, as in "quote it in `cart/templates/service.yaml`".
pub fn place_to_edit(source: &Source, member: &Member) -> String {
    match member.declared.as_ref().and_then(|declared| declared.template()) {
        Some(template) => format!("{template} (or the values)"),
        None => source.profile().place_to_edit.into(),
    }
}

/// A sentence to follow a fix, where a controller would undo one made on the cluster.
pub fn only_at_source(source: &Source) -> String {
    let warning = |tool| format!(" Change it at the source: {tool} would undo an edit made on the cluster.");
    source.tool().map(|tool| warning(tool.name())).unwrap_or_default()
}

pub fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    chars
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(chars)
        .collect()
}
