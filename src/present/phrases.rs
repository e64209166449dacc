//! Says in one line what an edit did.

use super::lines;
use crate::diff::edits::Edit;
use crate::mask::{HIDDEN, Mask, Text, line_of};
use crate::model::{ObjectKey, Path, RESTARTED_AT, Step, Value};
use crate::rules;
use crate::view::LineKind;

pub const RESTARTED: &str = "restarted";

/// The longest value that a summary spells out. A longer value is left to the diff.
const LONGEST_IN_SUMMARY: usize = 32;
const LONGEST_IN_DETAIL: usize = 160;

/// Writes a number with its noun, as in `1 object` and `5 objects`.
pub fn count(number: usize, noun: &'static str) -> Text {
    line_of!("{} {}{}", number, noun, if number == 1 { "" } else { "s" })
}

/// Says how many of all differ, as in `2 of 5 objects differ`.
pub fn tally(differing: usize, all: usize, noun: &'static str) -> Text {
    line_of!(
        "{} of {} {}",
        differing,
        count(all, noun),
        if differing == 1 { "differs" } else { "differ" }
    )
}

/// Describes an edit in a few words, as in `image 1.2 -> 1.3`, `+env DEBUG` or `password changed`.
pub fn brief(mask: &Mask, object: &ObjectKey, edit: &Edit) -> Text {
    let (name, object) = (field_name(mask, object, edit), Some(object));
    let [before, after] = [&edit.before, &edit.after].map(|side| one_line(mask, object, &edit.path, side.as_ref()?));
    match (&edit.before, &edit.after, before.zip(after)) {
        (_, Some(_), _) if edit.path.last_field() == RESTARTED_AT => RESTARTED.into(),
        (None, ..) => line_of!("+{}", name),
        (_, None, _) => line_of!("-{}", name),
        (.., Some((before, after))) if before != after => {
            let (before, after) = if is_image(edit) {
                tags(&before, &after)
            } else {
                (before, after)
            };
            if before.len().max(after.len()) <= LONGEST_IN_SUMMARY {
                line_of!("{} {} -> {}", name, before, after)
            } else {
                line_of!("{} changed", name)
            }
        }
        _ => line_of!("{} changed", name),
    }
}

/// Describes an edit with its whole path, as in `spec.replicas: 1 -> 3`.
pub fn full(mask: &Mask, object: Option<&ObjectKey>, edit: &Edit) -> Text {
    line_of!("{}: {}", mask.text(&edit.path.to_string()), outcome(mask, object, edit))
}

/// Says what an edit did to the value, as in `1 -> 3` or `set to true`.
pub fn outcome(mask: &Mask, object: Option<&ObjectKey>, edit: &Edit) -> Text {
    let [before, after] = [&edit.before, &edit.after].map(|side| one_line(mask, object, &edit.path, side.as_ref()?));
    match (&edit.before, &edit.after, before, after) {
        (None, .., Some(after)) => line_of!("set to {}", after),
        (None, ..) => "added".into(),
        (_, None, Some(before), _) => line_of!("removed, was {}", before),
        (_, None, ..) => "removed".into(),
        (.., Some(before), Some(after)) if before != after => line_of!("{} -> {}", before, after),
        (.., Some(_), Some(_)) => line_of!("changed {}", HIDDEN),
        _ => first_changed_line(mask, object, edit).unwrap_or_else(|| "changed".into()),
    }
}

/// Returns the first `limit` lines, and one that counts the rest.
pub fn first_lines(all: impl ExactSizeIterator<Item = Text>, limit: usize) -> Vec<Text> {
    let total = all.len();
    all.take(limit)
        .chain((total > limit).then(|| line_of!("and {} more", total - limit)))
        .collect()
}

pub fn is_image(edit: &Edit) -> bool {
    matches!(edit.path.0.as_slice(), [.., Step::Item { .. }, Step::Field(field)] if field == "image")
}

/// What people call the field, as in `replicas`, `env DEBUG`, `image` or `sidecar image`.
pub fn field_name(mask: &Mask, object: &ObjectKey, edit: &Edit) -> Text {
    mask.text(&match edit.path.0.as_slice() {
        [.., Step::Field(list), Step::Item { index, keys }, _] if is_image(edit) => match keys.first() {
            Some((_, name)) if *index > 0 || list != "containers" => format!("{name} image"),
            _ => "image".into(),
        },
        _ => rules::subject(object, &edit.path),
    })
}

/// Describes an edit to a value of several lines by the first line that changed.
fn first_changed_line(mask: &Mask, object: Option<&ObjectKey>, edit: &Edit) -> Option<Text> {
    let shown =
        [&edit.before, &edit.after].map(|side| side.as_ref().map(|raw| (raw, mask.shown(object, &edit.path, raw))));
    let lines = lines::of_long_values(
        shown
            .each_ref()
            .map(|side| side.as_ref().map(|(raw, shown)| (*raw, shown))),
    );
    let of_kind = |kind| {
        lines
            .iter()
            .filter(move |line| line.kind == kind)
            .map(|line| line.text.part(str::trim))
    };
    let first = |kind| of_kind(kind).next().filter(|line| line.len() <= LONGEST_IN_DETAIL);
    let said = match (first(LineKind::Removed), first(LineKind::Added)) {
        (Some(before), Some(after)) => line_of!("line \"{}\" -> \"{}\"", before, after),
        (Some(before), None) => line_of!("line \"{}\" removed", before),
        (None, Some(after)) => line_of!("line \"{}\" added", after),
        (None, None) => return None,
    };
    let more = of_kind(LineKind::Removed).count().max(of_kind(LineKind::Added).count()) - 1;
    Some(if more == 0 {
        said
    } else {
        line_of!("{}, and {} more", said, more)
    })
}

fn one_line(mask: &Mask, object: Option<&ObjectKey>, path: &Path, value: &Value) -> Option<Text> {
    // The path names a variable already.
    if matches!(path.0.last(), Some(Step::Item { .. }))
        && value.entries().map(|(key, _)| key).eq(["name", "value"].iter())
    {
        let own = Path(path.0[..path.0.len() - 1].to_vec())
            .then(Step::item(0, value))
            .field("value");
        return one_line(mask, object, &own, value.get("value"));
    }
    let shown = mask.shown(object, path, value);
    let text = if value.is_scalar() { shown.text } else { shown.json() };
    (text.len() <= LONGEST_IN_DETAIL && !text.contains('\n')).then_some(text)
}

/// Returns only the tags of two images from one repository, and otherwise the whole images.
fn tags(before: &Text, after: &Text) -> (Text, Text) {
    let tag = |image: &Text| image.part(|image| image.rsplit(':').next().unwrap_or(image));
    match (before.rsplit_once(':'), after.rsplit_once(':')) {
        (Some((repository, _)), Some((other, _))) if repository == other => (tag(before), tag(after)),
        _ => (before.clone(), after.clone()),
    }
}
