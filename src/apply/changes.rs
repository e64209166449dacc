//! Lists the fields in which two stored objects differ. Unlike a check for drift it is exact, because any change to a
//! pod template restarts its pods.

use super::field::{Field, has};
use crate::diff::edits::Edit;
use crate::model::{Str, Value};

/// Lists the changes from `live` to `stored`. A path is the place in the live object, or in the stored one for what is
/// added.
pub(super) fn between(root: &Field, live: &Value, stored: &Value) -> Vec<Edit> {
    let mut changes = Vec::new();
    compare(root, live, stored, &mut changes);
    changes
}

fn compare(field: &Field, from: &Value, to: &Value, changes: &mut Vec<Edit>) {
    if from == to {
        return;
    }
    let before = changes.len();
    let either = if from.is_null() { to } else { from };
    match (from, to) {
        (Value::Map(_), Value::Map(_)) => return maps(field, from, to, changes),
        (Value::Map(_) | Value::Null, Value::Map(_) | Value::Null) if field.is_open_map() => {
            maps(field, from, to, changes);
        }
        (Value::List(_) | Value::Null, Value::List(_) | Value::Null) => {
            let keys = field.item_keys(either);
            if !keys.is_empty() {
                return keyed_lists(field, &keys, from, to, changes);
            }
            if from.items().len() == to.items().len() && !either.items().iter().all(Value::is_scalar) {
                for (index, (from, to)) in from.items().iter().zip(to.items()).enumerate() {
                    compare(&field.item(&[], index, from), from, to, changes);
                }
                return;
            }
        }
        _ => {}
    }
    if changes.len() == before {
        changes.push(edit(field, from, to));
    }
}

fn maps(field: &Field, from: &Value, to: &Value, changes: &mut Vec<Edit>) {
    for (name, _) in from.entries().chain(to.entries().filter(|(name, _)| !has(from, name))) {
        if from.get(name) != to.get(name) {
            compare(&field.child(name), from.get(name), to.get(name), changes);
        }
    }
}

fn keyed_lists(field: &Field, keys: &[Str], from: &Value, to: &Value, changes: &mut Vec<Edit>) {
    let counterparts = field.counterparts(keys, from.items(), to.items());
    for (index, (item, counterpart)) in from.items().iter().zip(&counterparts).enumerate() {
        let counterpart = counterpart.map_or(&Value::Null, |position| &to.items()[position]);
        compare(&field.item(keys, index, item), item, counterpart, changes);
    }
    for (position, item) in to.items().iter().enumerate() {
        if !counterparts.contains(&Some(position)) {
            changes.push(edit(&field.item(keys, position, item), &Value::Null, item));
        }
    }
    // A new order is shown as the items' keys alone.
    if !counterparts.iter().flatten().is_sorted() {
        let [from, to] = [from, to].map(|list| list.items().iter().map(|item| item.get(&keys[0]).clone()).collect());
        changes.push(edit(field, &from, &to));
    }
}

fn edit(field: &Field, from: &Value, to: &Value) -> Edit {
    let [from, to] = [from, to].map(|value| (!value.is_null()).then_some(value));
    Edit::new(field.path.clone(), from, to)
}
