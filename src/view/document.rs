//! Lines of YAML or of a diff: one shape for manifests, values, live objects and every comparison of them.

use std::ops::Range;

use super::{Actor, Field, Gap, ObjectName};
use crate::mask::{Shown, Text};
use crate::model::SourceId;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    /// What `-` and `+` stand for, as in `declared (rev 1)` and `live`. It is `None` if this is not a diff.
    pub sides: Option<(Text, Text)>,
    /// A summary of the document, as in `2 of 5 objects differ, server defaults hidden`, or `manifest of rev 3`.
    pub summary: Text,
    /// Whether the sides differ in a way that counts for the exit status.
    pub differs: bool,
    pub sections: Vec<Section>,
    pub gaps: Vec<Gap>,
}

/// One object, one template, or the values.
#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    pub source: SourceId,
    pub object: Option<ObjectName>,
    /// The section's title, as in `Deployment cart-app`.
    pub title: Text,
    pub change: Change,
    /// A remark on the section, as in `at rev 2, which failed`.
    pub note: Option<Text>,
    /// The tools that made the changes, newest first.
    pub actors: Vec<Actor>,
    pub lines: Vec<Line>,
    /// The same changes as data, for JSON.
    pub fields: Vec<FieldChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Same,
    Changed,
    Added,
    Removed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub kind: LineKind,
    /// The line's text, indented, without the `-` or `+`.
    pub text: Text,
    /// The bytes that differ from the line's counterpart.
    pub emphasis: Vec<Range<usize>>,
    /// The tool that owns the line's field or, in a diff with several actors, that made the change which ends here.
    pub manager: Option<Text>,
    /// The line's field, for blame and reveal.
    pub field: Option<Field>,
}

impl Line {
    pub fn is_change(&self) -> bool {
        matches!(self.kind, LineKind::Removed | LineKind::Added | LineKind::Hidden)
    }
}

/// The role of a line. A run of `Removed` lines comes before the run of `Added` lines that replaces it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// The path that the next lines sit under.
    Heading,
    Context,
    Removed,
    Added,
    /// A secret that differs.
    Hidden,
    /// Says what was left out, as in `312 equal lines`.
    Fold,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FieldChange {
    pub path: Text,
    pub from: Option<Shown>,
    pub to: Option<Shown>,
    pub actor: Option<Actor>,
}
