//! Folds the labels that only follow a chart's version, which change on every object at once.

use std::collections::{BTreeMap, BTreeSet};

use super::sections::Writer;
use super::{lines, phrases};
use crate::diff::edits::Edit;
use crate::mask::line_of;
use crate::model::{ObjectKey, Step, Value};
use crate::present::phrases::count;
use crate::sources::helm::record::Chart;
use crate::view::{Change, LineKind, Section};

/// Whether the edit does nothing but carry the new chart or app version into a label.
pub fn is_one(edit: &Edit, before: &Chart, after: &Chart) -> bool {
    let is_label = matches!(edit.path.0.as_slice(), [.., Step::Field(parent), _] if parent == "labels");
    let (Some(Value::Str(old)), Some(Value::Str(new)), true) = (&edit.before, &edit.after, is_label) else {
        return false;
    };
    // Charts turn a `+` into `_`, since a label cannot hold it.
    let plain = |text: &str| text.replace('+', "_");
    let versions = [
        (&before.version, &after.version),
        (&before.app_version, &after.app_version),
    ];
    versions
        .into_iter()
        .filter(|(from, to)| !from.is_empty() && from != to)
        .any(|(from, to)| {
            plain(old)
                .strip_suffix(&plain(from))
                .is_some_and(|name| plain(new) == format!("{name}{}", plain(to)))
        })
}

/// Writes one line for each version label, however many objects bear it.
pub fn section(writer: Writer, edits: &[(&ObjectKey, &Edit)]) -> Option<Section> {
    let line = |(key, edit): &(&ObjectKey, &Edit)| {
        let outcome = phrases::outcome(writer.mask, Some(key), edit);
        (
            line_of!("{}: {}", writer.mask.text(edit.path.last_field()), outcome),
            writer.of(key, "").field_change(edit),
        )
    };
    let distinct: BTreeMap<_, _> = edits.iter().map(line).collect();
    let objects: BTreeSet<_> = edits.iter().map(|(key, _)| key).collect();
    let pods = if edits.iter().any(|(_, edit)| edit.path.is_under("spec.template")) {
        ", and on pods"
    } else {
        ""
    };
    (!edits.is_empty()).then(|| Section {
        title: "Version labels".into(),
        note: Some(line_of!("on {}{}", count(objects.len(), "object"), pods)),
        lines: distinct
            .keys()
            .map(|text| lines::line(LineKind::Fold, text.clone()))
            .collect(),
        fields: distinct.into_values().collect(),
        ..writer.titled(Change::Changed)
    })
}
