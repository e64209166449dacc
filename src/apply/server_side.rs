//! Server-side apply. It sets what the manifest has, and removes what the applier alone owned and no longer sends.
//! To change a value that another manager owns is a conflict.

use super::field::{Field, has, set};
use super::{Reason, Refusal};
use crate::diff::{FieldSet, Ownership};
use crate::model::{Actor, Manager, Object, Path, Shape, Step, Str, Value};

/// Returns the merged object, and the refusals that stand in its way. Force overcomes those that are conflicts.
pub(super) fn merge(
    root: &Field,
    new: &Value,
    live: &Object,
    is_own: &dyn Fn(&Manager) -> bool,
) -> (Value, Vec<Refusal>) {
    let ownership = Ownership::of(live);
    let mut merge = Merge {
        is_own,
        has_schema: *root.schema.shape() != Shape::Any,
        refusals: Vec::new(),
    };
    let merged = merge.map(root, new, &live.body, &ownership.roots());
    (merged, merge.refusals)
}

struct Merge<'m> {
    is_own: &'m dyn Fn(&Manager) -> bool,
    has_schema: bool,
    refusals: Vec<Refusal>,
}

impl Merge<'_> {
    fn value(&mut self, field: &Field, new: &Value, live: &Value, owners: &[FieldSet]) -> Value {
        match (new, live) {
            _ if new == live => live.clone(),
            (Value::Null, _) if live.is_zero() && !live.is_scalar() => Value::Null,
            // A null stands for an empty map or list, where those are merged part by part.
            (Value::Map(_) | Value::Null, Value::Map(_)) if !is_atomic(field, live, owners) => {
                self.map(field, new, live, owners)
            }
            (Value::List(_) | Value::Null, Value::List(_)) if field.is_set() || !field.item_keys(live).is_empty() => {
                self.list(field, new, live, owners)
            }
            (_, Value::Null) if !new.is_scalar() && !owners.iter().all(|owner| owner.is_leaf()) => new.clone(),
            _ => {
                self.contest(&field.path, owners);
                new.clone()
            }
        }
    }

    fn map(&mut self, field: &Field, new: &Value, live: &Value, owners: &[FieldSet]) -> Value {
        let mut merged = live.clone();
        for (name, value) in live.entries().filter(|(name, _)| !has(new, name)) {
            let owners = below(owners, &Step::Field(name.clone()), value);
            let is_key = self.has_schema && !field.schema.names(name);
            if is_key && self.is_held_by_applier_alone(&owners) {
                set(&mut merged, name, Value::Null);
            } else if owners.iter().any(|owner| (self.is_own)(owner.manager)) {
                set(&mut merged, name, self.unsent(&field.child(name), value, &owners));
            }
        }
        for (name, value) in new.entries().filter(|(name, value)| *value != live.get(name)) {
            let owners = below(owners, &Step::Field(name.clone()), live.get(name));
            set(
                &mut merged,
                name,
                self.value(&field.child(name), value, live.get(name), &owners),
            );
        }
        if !field.object.is_built_in() && !field.path.is_under("metadata") {
            self.refuse_emptied(field, &merged, live, owners);
        }
        if field.is_open_map()
            && let Some(merged) = merged.as_map_mut()
        {
            // The server stores a null in such a map as an empty value.
            new.entries()
                .filter(|(_, value)| value.is_null())
                .for_each(|(name, _)| merged.insert(name, Value::Null));
        }
        merged
    }

    /// Refuses an emptied map or list that becomes a forbidden null. A built-in kind reads the null that the server
    /// leaves as an empty map or list.
    fn refuse_emptied(&mut self, field: &Field, merged: &Value, live: &Value, owners: &[FieldSet]) {
        for (name, value) in merged.entries().filter(|(_, value)| value.is_zero()) {
            let (child, was) = (field.child(name), live.get(name));
            let becomes_null = match value {
                _ if was.is_zero() || child.path.is("metadata") => false,
                Value::Map(_) => !child.schema.is_atomic(),
                // Nobody owns an empty list, so it goes altogether unless another manager had a part in it.
                Value::List(_) if child.is_set() || !child.item_keys(was).is_empty() => {
                    let owners = below(owners, &Step::Field(name.clone()), was);
                    owners.iter().any(|owner| !(self.is_own)(owner.manager))
                }
                _ => false,
            };
            if becomes_null && field.schema.refuses_null(name) {
                self.refusals.push(Refusal::new(child.path, Reason::Emptied));
            }
        }
    }

    /// A list's item or a map's key goes with its last holder. Owning a field inside it does not keep it.
    fn is_held_by_applier_alone(&self, owners: &[FieldSet]) -> bool {
        let mut holders = owners.iter().filter(|owner| owner.owns_place()).peekable();
        holders.peek().is_some() && holders.all(|owner| (self.is_own)(owner.manager))
    }

    /// What remains of a field that the applier owned, and no longer sends.
    fn unsent(&mut self, field: &Field, live: &Value, owners: &[FieldSet]) -> Value {
        if owners.iter().all(|owner| (self.is_own)(owner.manager)) {
            Value::Null
        } else if live.is_scalar() || owners.iter().all(|owner| owner.is_leaf()) {
            live.clone()
        } else {
            self.value(field, &Value::Null, live, owners)
        }
    }

    fn list(&mut self, field: &Field, new: &Value, live: &Value, owners: &[FieldSet]) -> Value {
        let keys = field.item_keys(live);
        let (new, live) = (new.items(), live.items());
        let counterparts = counterparts(field, &keys, new, live);
        let mut merged = Vec::new();
        for source in interleave(&counterparts, live.len()) {
            let (sent, position) = match source {
                Item::Sent(index) => (&new[index], counterparts[index]),
                Item::Unsent(position) => (&Value::Null, Some(position)),
            };
            let Some(position) = position else {
                merged.push(sent.clone());
                continue;
            };
            let item = &live[position];
            let place = field.item(&keys, position, item);
            let owners = place
                .path
                .0
                .last()
                .map_or_else(Vec::new, |step| below(owners, step, item));
            match sent {
                Value::Null if self.is_held_by_applier_alone(&owners) => {}
                Value::Null if item.is_scalar() => merged.push(item.clone()),
                Value::Null => merged.push(with_keys(self.map(&place, sent, item, &owners), &keys, item)),
                _ => merged.push(self.value(&place, sent, item, &owners)),
            }
        }
        merged.into_iter().collect()
    }

    fn contest(&mut self, path: &Path, owners: &[FieldSet]) {
        let rivals = owners
            .iter()
            .filter(|owner| owner.owns_place() && !(self.is_own)(owner.manager));
        if let Some(rival) = rivals.map(|owner| owner.manager).max_by_key(|manager| manager.time) {
            let actor = Actor {
                manager: rival.name.clone(),
                time: rival.time,
            };
            self.refusals.push(Refusal::new(path.clone(), Reason::Conflict(actor)));
        }
    }
}

fn below<'a, 'f>(owners: &[FieldSet<'a, 'f>], step: &Step, live: &Value) -> Vec<FieldSet<'a, 'f>> {
    owners.iter().filter_map(|owner| owner.below(step, live)).collect()
}

/// Whether the map is owned as a whole. Without a schema that says so, a map shows that it is atomic where an edit owns
/// it and names none of its keys.
fn is_atomic(field: &Field, live: &Value, owners: &[FieldSet]) -> bool {
    let is_owned_whole = owners.iter().all(|owner| owner.is_leaf())
        && owners.iter().any(|owner| owner.manager.operation == "Update")
        && !["labels", "annotations", "data"].contains(&field.path.last_field());
    field.schema.is_atomic() || is_owned_whole && !live.is_zero()
}

fn counterparts(field: &Field, keys: &[Str], new: &[Value], live: &[Value]) -> Vec<Option<usize>> {
    if keys.is_empty() {
        return new
            .iter()
            .map(|member| live.iter().position(|other| other == member))
            .collect();
    }
    field.counterparts(keys, new, live)
}

fn with_keys(mut pruned: Value, keys: &[Str], item: &Value) -> Value {
    for key in keys {
        set(&mut pruned, key, item.get(key).clone());
    }
    pruned
}

enum Item {
    /// A position in the manifest's list.
    Sent(usize),
    /// A position in the live list.
    Unsent(usize),
}

/// The server's order for a merged list: the manifest's, with each other item kept behind the one that it followed.
fn interleave(counterparts: &[Option<usize>], live_length: usize) -> Vec<Item> {
    let mut order = Vec::new();
    let (mut position, mut index) = (0, 0);
    while position < live_length || index < counterparts.len() {
        let next_shared = counterparts[index..].iter().flatten().next();
        if position < live_length && !counterparts.contains(&Some(position)) {
            order.push(Item::Unsent(position));
            position += 1;
        } else if position < live_length && next_shared != Some(&position) {
            position += 1;
        } else {
            order.push(Item::Sent(index));
            index += 1;
        }
    }
    order
}
