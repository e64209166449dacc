//! Reads the API server's refusals out of a tool's error, which is the only evidence where the manifest is in Git.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::ObjectKey;

/// One field of one object that the server refused.
#[derive(Debug, PartialEq)]
pub struct Refusal<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    /// The field as the server spells it, such as `spec.selector`.
    pub field: &'a str,
    /// All that follows the field's name.
    pub reason: &'a str,
}

/// How the server words the refusal of a change.
const IMMUTABLE: &[&str] = &[
    "immutable",
    "may not change",
    "cannot change",
    "updates to statefulset spec",
];

pub fn in_error(error: &str) -> Vec<Refusal<'_>> {
    static OBJECT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"([A-Z][A-Za-z0-9]*)(?:\.[a-z0-9.-]+)? "([^"]+)" is invalid: "#).expect("a valid pattern")
    });
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        let kinds = "Invalid value|Forbidden|Required value|Too long|Duplicate value|Unsupported value";
        Regex::new(&format!(r"(?:^\[?|, )([a-zA-Z][^ :]*): (?:{kinds})")).expect("a valid pattern")
    });
    let mut refusals = Vec::new();
    for (object, details) in OBJECT.captures_iter(error).zip(OBJECT.split(error).skip(1)) {
        let (_, [kind, name]) = object.extract();
        let fields: Vec<_> = FIELD.captures_iter(details).filter_map(|found| found.get(1)).collect();
        for (position, field) in fields.iter().enumerate() {
            let end = fields.get(position + 1).map_or(details.len(), regex::Match::start);
            let reason = details[field.end()..end].trim_matches([':', ',', ' ']);
            refusals.push(Refusal {
                kind,
                name,
                field: field.as_str(),
                reason,
            });
        }
    }
    refusals
}

/// Whether an object could not be decoded because of a label that is no string. Such an error names no key.
pub fn is_of_a_label_type(error: &str) -> bool {
    error.contains("cannot unmarshal") && error.contains("metadata.labels of type string")
}

impl Refusal<'_> {
    pub fn is_about(&self, key: &ObjectKey) -> bool {
        key.kind == self.kind && key.name == self.name
    }

    pub fn is_of_a_change(&self) -> bool {
        IMMUTABLE.iter().any(|words| self.reason.contains(words))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_field_of_each_object_has_its_own_reason() {
        let error = r#"failed: Deployment.apps "web" is invalid: [spec.replicas: Invalid value: -1: must be positive, spec.selector: Invalid value: {"a":"b, c"}: field is immutable] && Service "api" is invalid: spec.clusterIPs[0]: Invalid value: ["None"]: may not change once set"#;
        let found: Vec<_> = in_error(error)
            .iter()
            .map(|it| (it.name, it.field, it.is_of_a_change()))
            .collect();
        assert_eq!(
            found,
            [
                ("web", "spec.replicas", false),
                ("web", "spec.selector", true),
                ("api", "spec.clusterIPs[0]", true)
            ]
        );
    }
}
