//! What changed between two versions of one document, field by field.
//!
//! Both versions come from the same kind of writer, so unlike in `compare` nothing is a default, and spelling counts.

use foldhash::{HashMap, HashSet};

use super::Difference;
use crate::model::{Actor, Path, Step, Str, Value};

/// A change to one field. A side is `None` where the field is not there. An edit may hold secrets.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub path: Path,
    pub before: Option<Value>,
    pub after: Option<Value>,
    pub actor: Option<Actor>,
}

pub fn between(before: &Value, after: &Value) -> Vec<Edit> {
    let mut edits = Vec::new();
    maps(&Path::default(), before, after, &mut edits);
    edits
}

/// Works as `between` does, but a map that one side lacks is told field by field, as people set values. A list's item
/// stays whole.
pub fn between_values(before: &Value, after: &Value) -> Vec<Edit> {
    fn leaves(edit: Edit) -> Vec<Edit> {
        let ((Some(map @ Value::Map(_)), None) | (None, Some(map @ Value::Map(_)))) = (&edit.before, &edit.after)
        else {
            return vec![edit];
        };
        if matches!(edit.path.0.last(), Some(Step::Item { .. })) {
            return vec![edit];
        }
        let part = |(name, value)| {
            let [before, after] = [&edit.before, &edit.after].map(|side| side.as_ref().map(|_| value));
            Edit::new(edit.path.then(Step::Field(Str::clone(name))), before, after)
        };
        let parts: Vec<_> = map.entries().map(part).flat_map(leaves).collect();
        if parts.is_empty() { vec![edit] } else { parts }
    }
    between(before, after).into_iter().flat_map(leaves).collect()
}

/// Returns `base` as it is after the edits. Their paths count list items as `base` has them.
pub fn applied(base: &Value, edits: &[Edit]) -> Value {
    let (mut removals, others): (Vec<_>, Vec<_>) = edits.iter().partition(|edit| edit.after.is_none());
    // Taking an item out of a list moves the ones after it.
    let place = |step: &Step| if let Step::Item { index, .. } = step { *index } else { 0 };
    removals.sort_by_cached_key(|edit| edit.path.0.iter().map(place).collect::<Vec<_>>());
    let mut result = base.clone();
    for edit in others.into_iter().chain(removals.into_iter().rev()) {
        put(&mut result, &edit.path.0, edit);
    }
    result
}

/// Whether one of the two is at or below the other, however each names its list items.
pub fn are_related(ours: &Path, theirs: &Path) -> bool {
    ours.0.iter().zip(&theirs.0).all(|steps| match steps {
        (
            Step::Item { index, keys },
            Step::Item {
                index: their_index,
                keys: their_keys,
            },
        ) => match (keys.first(), their_keys.first()) {
            (Some(key), Some(their_key)) if key.0 == their_key.0 => key.1 == their_key.1,
            _ => index == their_index,
        },
        (ours, theirs) => ours == theirs,
    })
}

impl Edit {
    pub fn new(path: Path, before: Option<&Value>, after: Option<&Value>) -> Edit {
        Edit {
            path,
            before: before.cloned(),
            after: after.cloned(),
            actor: None,
        }
    }

    /// Returns the values before and after, or `None` for an addition or a removal.
    pub fn both(&self) -> Option<(&Value, &Value)> {
        self.before.as_ref().zip(self.after.as_ref())
    }

    pub fn reversed(self) -> Edit {
        Edit {
            before: self.after,
            after: self.before,
            ..self
        }
    }
}

impl From<&Difference<'_>> for Edit {
    fn from(difference: &Difference) -> Edit {
        Edit::new(difference.path.clone(), difference.declared, difference.live)
    }
}

/// Collects the edits between two maps. Either side may be null, for a map that it lacks.
fn maps(path: &Path, before: &Value, after: &Value, edits: &mut Vec<Edit>) {
    let mut names: Vec<_> = before.entries().chain(after.entries()).map(|(name, _)| name).collect();
    names.sort();
    names.dedup();
    for name in names {
        let [old, new] = [before, after].map(|side| side.as_map().and_then(|map| map.get(name)));
        if old != new {
            values(path.field(name), old, new, edits);
        }
    }
}

fn values(path: Path, before: Option<&Value>, after: Option<&Value>, edits: &mut Vec<Edit>) {
    let [old, new] = [before, after].map(|side| side.unwrap_or(&Value::Null));
    let is_collection = ["labels", "annotations", "data"].contains(&path.last_field());
    match (old, new) {
        (Value::Map(_), Value::Map(_)) => maps(&path, old, new, edits),
        (Value::Map(map), Value::Null) | (Value::Null, Value::Map(map)) if is_collection && !map.is_empty() => {
            maps(&path, old, new, edits);
        }
        (Value::List(_), Value::List(_) | Value::Null) | (Value::Null, Value::List(_))
            if items(&path, old.items(), new.items(), edits) => {}
        _ => edits.push(Edit::new(path, before, after)),
    }
}

/// Returns false where the lists are better shown whole: `--port 80` is one setting in two items.
fn items(path: &Path, before: &[Value], after: &[Value], edits: &mut Vec<Edit>) -> bool {
    let step = |list: &[Value], index| path.then(Step::item(index, &list[index]));
    let pairs: Vec<_> = if are_named(before) && are_named(after) {
        let places: HashMap<_, _> = after
            .iter()
            .enumerate()
            .map(|(index, item)| (name(item), index))
            .collect();
        before
            .iter()
            .enumerate()
            .filter_map(|(old, item)| Some((old, *places.get(name(item))?)))
            .collect()
    } else if before.len() == after.len() && !before.iter().chain(after).any(Value::is_scalar) {
        // An item's name says whether its value is a secret, so no item takes the place of one with another name.
        (0..before.len())
            .filter(|&index| name(&before[index]) == name(&after[index]))
            .map(|it| (it, it))
            .collect()
    } else {
        return false;
    };
    if !pairs.is_sorted_by_key(|(_, new)| new) || before.is_empty() && after.is_empty() {
        return false;
    }
    let (kept_old, kept_new): (HashSet<_>, HashSet<_>) = pairs.iter().copied().unzip();
    let removed = (0..before.len()).filter(|old| !kept_old.contains(old));
    edits.extend(removed.map(|old| Edit::new(step(before, old), Some(&before[old]), None)));
    let added = (0..after.len()).filter(|new| !kept_new.contains(new));
    edits.extend(added.map(|new| Edit::new(step(after, new), None, Some(&after[new]))));
    for (old, new) in pairs.into_iter().filter(|&(old, new)| before[old] != after[new]) {
        values(step(after, new), Some(&before[old]), Some(&after[new]), edits);
    }
    true
}

fn name(item: &Value) -> &str {
    item.get("name").text()
}

fn are_named(items: &[Value]) -> bool {
    let mut seen = HashSet::default();
    items
        .iter()
        .all(|item| !name(item).is_empty() && seen.insert(name(item)))
}

fn put(parent: &mut Value, steps: &[Step], edit: &Edit) {
    let Some((step, rest)) = steps.split_first() else {
        return *parent = edit.after.clone().unwrap_or_default();
    };
    let is_removal = rest.is_empty() && edit.after.is_none();
    if let Step::Field(name) = step {
        if parent.as_map().is_none() {
            *parent = Value::Map(crate::model::Map::default());
        }
        let Some(map) = parent.as_map_mut() else { return };
        let mut child = map.remove(name).unwrap_or_default();
        if !is_removal {
            put(&mut child, rest, edit);
            map.insert(name, child);
        }
        return;
    }
    let found = if rest.is_empty() && edit.before.is_none() {
        None
    } else {
        step.find(parent)
    };
    let position = found.and_then(|found| parent.items().iter().position(|item| std::ptr::eq(item, found)));
    let mut items = if let Value::List(items) = std::mem::take(parent) {
        items.into_vec()
    } else {
        Vec::new()
    };
    match position {
        Some(position) if is_removal => drop(items.remove(position)),
        Some(position) => put(&mut items[position], rest, edit),
        None if edit.after.is_none() => {}
        None => {
            let keys = if let Step::Item { keys, .. } = step {
                keys.clone()
            } else {
                Vec::new()
            };
            let mut item = keys.into_iter().collect();
            put(&mut item, rest, edit);
            items.push(item);
        }
    }
    *parent = items.into_iter().collect();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::parse;

    fn check(before: &str, after: &str, expected: &[&str]) {
        let [before, after] = [before, after].map(|text| parse(text).unwrap());
        let edits = between(&before, &after);
        assert_eq!(
            edits.iter().map(|edit| edit.path.to_string()).collect::<Vec<_>>(),
            expected
        );
        assert_eq!(applied(&before, &edits), after);
    }

    #[test]
    fn named_items_pair_up_wherever_they_are() {
        let before = "env: [{name: A}, {name: B, value: x}, {name: C}]";
        check(
            before,
            "env: [{name: B, value: z}, {name: D}]",
            &["env[A]", "env[C]", "env[D]", "env[B].value"],
        );
    }

    #[test]
    fn scalar_and_reordered_lists_change_whole() {
        check("args: [--port, '80']", "args: [--port, '81']", &["args"]);
        check(
            "init: [{name: a}, {name: b}]",
            "init: [{name: b}, {name: a}]",
            &["init"],
        );
    }

    #[test]
    fn values_are_told_field_by_field_and_items_whole() {
        let edits = between_values(
            &parse("{}").unwrap(),
            &parse("{db: {port: 1}, env: [{name: A, value: x}]}").unwrap(),
        );
        assert_eq!(
            edits.iter().map(|edit| edit.path.to_string()).collect::<Vec<_>>(),
            ["db.port", "env[A]"]
        );
    }

    #[test]
    fn first_label_is_named_and_null_is_a_value() {
        check("{a: 1}", "{a: 1, b: null, labels: {tier: web}}", &["b", "labels.tier"]);
    }
}
