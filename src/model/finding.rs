//! What a rule found. It may hold secrets: renderers get a `view::Finding`, which has been masked.

use std::fmt;
use std::ops::Range;

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::{Fix, ObjectKey, Origin, Path, Rule, SourceId, Str, Value};

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    /// The object and its API version.
    pub object: Option<(ObjectKey, Str)>,
    pub path: Option<Path>,
    pub desired: Option<Value>,
    pub live: Option<Value>,
    pub actor: Option<Actor>,
    pub next_apply: Option<NextApply>,
    /// The position of the cause among the same source's findings.
    pub caused_by: Option<usize>,
    pub location: Option<Location>,
    /// A few words for a row of a list.
    pub summary: String,
    pub message: String,
    /// More evidence, each piece under a short heading such as "Helm said".
    pub notes: Vec<(&'static str, String)>,
    pub mark: Option<Mark>,
    pub mutation: Option<Mutation>,
    pub fix: Option<Fix>,
    pub keep: Option<Keep>,
    pub time: Option<Timestamp>,
    /// Whether the finding is info only because the user's config accepts it.
    pub is_ignored: bool,
    /// Whether its fix restores service, and so comes before the fix of its cause.
    pub is_first_aid: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Warning,
    Error,
}

/// The tool that wrote a field, and that tool's latest write to the object.
#[derive(Clone, Debug, PartialEq)]
pub struct Actor {
    pub manager: Str,
    pub time: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NextApply {
    Reverts,
    Keeps,
    Fails,
}

/// Where to make the edit.
#[derive(Clone, Debug)]
pub struct Location {
    pub origin: Origin,
    pub path: Path,
}

/// How to declare a hand edit, so that the next upgrade keeps it.
#[derive(Clone, Debug, Default)]
pub struct Keep {
    /// The Helm values that declare the edit, where the record's templates and values settle that.
    pub values: Option<Value>,
    /// What else those values change, each as in `the image of Job migrate`.
    pub side_effects: Vec<String>,
    /// Whether that is more than whoever keeps the edit can want, such as the image of another workload.
    pub goes_too_far: bool,
    /// Where the chart prints the field.
    pub line: Option<TemplateLine>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TemplateLine {
    /// The template's path, as in `templates/deployment.yaml`.
    pub template: Str,
    pub line: usize,
}

/// A text, with the bytes at fault.
#[derive(Clone, Debug)]
pub struct Mark {
    pub text: String,
    pub range: Range<usize>,
    pub reason: String,
}

/// A chart version that tooling rewrote.
#[derive(Clone, Debug)]
pub struct Mutation {
    pub from: String,
    pub to: String,
    pub cause: String,
    /// Each place that holds the new version, and whether it can.
    pub landed: Vec<(String, bool)>,
}

/// A finding's id, which is the same for one fault on every run and every machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FindingId([u8; 6]);

impl Finding {
    pub fn is_scaling(&self) -> bool {
        self.rule.is_drift() && self.path.as_ref().is_some_and(|path| path.is("spec.replicas"))
    }

    pub fn is_scaling_to_zero(&self) -> bool {
        self.is_scaling() && self.live == Some(Value::Int(0))
    }
}

impl FindingId {
    /// `path` must be masked already, lest the id confirm a guess. `ordinal` sets apart findings that are otherwise alike.
    pub fn new(source: &SourceId, rule: Rule, object: Option<&ObjectKey>, path: &str, ordinal: usize) -> FindingId {
        let object = object.map(|key| format!("{}/{}/{}/{}", key.group, key.kind, key.namespace, key.name));
        let identity = format!(
            "{}\n{source}\n{}\n{}\n{path}\n{ordinal}",
            source.kind.name(),
            rule.name(),
            object.unwrap_or_default()
        );
        let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, identity.as_bytes());
        FindingId(std::array::from_fn(|index| digest.as_ref()[index]))
    }
}

impl fmt::Display for FindingId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl Serialize for FindingId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Info => "info",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }

    pub fn is_alarm(self) -> bool {
        self != Severity::Info
    }
}

impl NextApply {
    pub fn name(self) -> &'static str {
        match self {
            NextApply::Reverts => "reverts",
            NextApply::Keeps => "keeps",
            NextApply::Fails => "fails",
        }
    }
}
