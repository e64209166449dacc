//! Client-side applies: a strategic merge patch for a built-in kind, and a JSON merge patch for a custom one.
//!
//! The patch deletes what the old manifest has and the new one lacks, and sets what differs from the object that the
//! client looked at.

use super::field::{Field, has, set};
use super::{Apply, Method, Reason, Refusal};
use crate::model::{Step, Str, Value};

/// Lists that have keys for server-side apply, and that a patch replaces all the same.
const REPLACED_LISTS: &[&str] = &["resources.claims"];

/// An older server takes a deletion from a map that it does not have, such as `stringData`, for an empty value.
const NULLS_DISCARDED_SINCE: u32 = 24;

/// An older server takes the deletion of an item, from a list that it does not have, for an item with only that key.
const DELETIONS_DISCARDED_SINCE: u32 = 28;

pub(super) fn merge(apply: &Apply, live: &Value, refusals: &mut Vec<Refusal>) -> Value {
    // Neither client has the Go type of an APIService.
    let is_strategic = apply.key.is_built_in() && apply.key.group != "apiregistration.k8s.io";
    let is_two_way = !is_strategic && matches!(apply.method, Method::HelmPatch);
    let keeps_nulls = is_strategic && apply.is_server_older_than(NULLS_DISCARDED_SINCE);
    let seen = if is_two_way { apply.old } else { live };
    Patch {
        is_strategic,
        keeps_nulls,
        keeps_deletions: apply.is_server_older_than(DELETIONS_DISCARDED_SINCE),
        refusals,
    }
    .value(
        &apply.root(),
        Versions {
            old: apply.old,
            new: apply.new,
            seen,
        },
        live,
    )
}

/// The three values that a client computes its patch from.
#[derive(Clone, Copy)]
struct Versions<'v> {
    old: &'v Value,
    new: &'v Value,
    /// What the client takes to be live.
    seen: &'v Value,
}

struct Patch<'r> {
    is_strategic: bool,
    keeps_nulls: bool,
    keeps_deletions: bool,
    refusals: &'r mut Vec<Refusal>,
}

impl Patch<'_> {
    /// Returns `target` with the patch applied.
    fn value(&mut self, field: &Field, versions: Versions, target: &Value) -> Value {
        let Versions { old, new, seen } = versions;
        match (new, seen) {
            _ if new == seen && new == old => target.clone(),
            (Value::Map(_), Value::Null) if self.keeps_nulls && field.is_open_map() => {
                let deleted = old.entries().map(|(name, _)| (name.clone(), Value::Null));
                deleted
                    .chain(new.entries().map(|(name, value)| (name.clone(), value.clone())))
                    .collect()
            }
            (Value::List(_), Value::Null) if self.keeps_deletions => self.with_deleted_keys(field, versions),
            (Value::Map(_), Value::Map(_)) if !self.is_replaced_map(field) => self.map(field, versions, target),
            // A JSON merge patch merges a map that is new to the client into whatever is there.
            (Value::Map(_), _) if !self.is_strategic && target.as_map().is_some() => self.map(field, versions, target),
            (Value::List(_), Value::List(_)) if self.is_strategic && field.path.is("metadata.finalizers") => {
                let kept = target
                    .items()
                    .iter()
                    .filter(|it| !old.items().contains(it) && !new.items().contains(it));
                new.items().iter().chain(kept).cloned().collect()
            }
            (Value::List(_), Value::List(_)) => match self.merge_key(field, versions) {
                Some(key) => self.list(field, &key, versions, target),
                None if new == seen => target.clone(),
                None => new.clone(),
            },
            _ if new == seen => target.clone(),
            _ => new.clone(),
        }
    }

    fn map(&mut self, field: &Field, Versions { old, new, seen }: Versions, target: &Value) -> Value {
        let mut merged = if target.as_map().is_some() {
            target.clone()
        } else {
            Value::Map(Vec::new().into())
        };
        for (name, _) in old.entries().filter(|(name, _)| !has(new, name)) {
            set(&mut merged, name, Value::Null);
        }
        for (name, value) in new.entries() {
            if value.is_null() {
                // A patch between two manifests leaves out a null that both have.
                let is_sent = !has(seen, name) || !seen.get(name).is_null();
                if is_sent {
                    set(&mut merged, name, Value::Null);
                }
                continue;
            }
            let versions = Versions {
                old: old.get(name),
                new: value,
                seen: seen.get(name),
            };
            set(
                &mut merged,
                name,
                self.value(&field.child(name), versions, target.get(name)),
            );
        }
        if self.retains_only_declared_keys(field)
            && new.entries().any(|(_, value)| !value.is_null())
            && let Some(merged) = merged.as_map_mut()
        {
            merged.retain(|name, _| !new.get(name).is_null());
        }
        merged
    }

    /// Patches a list. A patch names an item by one key alone. Where two items share it, the server takes both for the
    /// first.
    fn list(&mut self, field: &Field, key: &Str, Versions { old, new, seen }: Versions, target: &Value) -> Value {
        let keys = std::slice::from_ref(key);
        let count = |list: &Value, id: &Value| list.items().iter().filter(|item| item.get(key) == id).count();
        let is_deleted = |item: &Value| count(old, item.get(key)) > count(new, item.get(key));
        let mut merged: Vec<_> = target
            .items()
            .iter()
            .filter(|item| !is_deleted(item))
            .cloned()
            .collect();
        let [in_old, in_seen] = [old, seen].map(|others| field.counterparts(keys, new.items(), others.items()));
        let all_keys = field.item_keys(new);
        let mut patched = Vec::new();
        for (index, item) in new.items().iter().enumerate() {
            let [old, seen] = [(old, in_old[index]), (seen, in_seen[index])]
                .map(|(list, position)| position.map_or(&Value::Null, |position| &list.items()[position]));
            let (place, versions) = (field.item(&all_keys, index, item), Versions { old, new: item, seen });
            let alone = self.value(&place, versions, seen);
            if alone == *seen {
                continue;
            }
            patched.push(item.get(key));
            match merged.iter_mut().find(|other| other.get(key) == item.get(key)) {
                Some(first) if first == seen => *first = alone,
                Some(first) => *first = self.map(&place, versions, first),
                None => merged.push(alone),
            }
        }
        let order: Vec<_> = new.items().iter().map(|item| item.get(key)).collect();
        let is_in_order = order.iter().copied().eq(seen.items().iter().map(|item| item.get(key)));
        if patched.is_empty() && is_in_order {
            return merged.into_iter().collect();
        }
        if let Some(repeated) = repeated_out_of_order(patched, &order) {
            self.refusals.push(Refusal::new(
                field.path.clone(),
                Reason::RepeatedKey(key.clone(), repeated.clone()),
            ));
        }
        in_declared_order(merged, key, &order, target.items())
    }

    /// Returns the new list, followed by the bare key of each item that has left the manifest.
    fn with_deleted_keys(&self, field: &Field, Versions { old, new, .. }: Versions) -> Value {
        let Some(key) = self.merge_key(field, Versions { old, new, seen: old }) else {
            return new.clone();
        };
        let ids = old.items().iter().map(|item| item.get(&key));
        let deleted = ids.filter(|id| new.items().iter().all(|item| item.get(&key) != *id));
        let bare = deleted.map(|id| [(key.clone(), id.clone())].into_iter().collect());
        new.items().iter().cloned().chain(bare).collect()
    }

    fn merge_key(&self, field: &Field, versions: Versions) -> Option<Str> {
        if !self.is_strategic || REPLACED_LISTS.iter().any(|place| field.path.ends_with(place)) {
            return None;
        }
        field
            .item_keys(if versions.new.is_zero() {
                versions.seen
            } else {
                versions.new
            })
            .into_iter()
            .next()
    }

    fn is_replaced_map(&self, field: &Field) -> bool {
        self.is_strategic && field.object.is("policy", "PodDisruptionBudget") && field.path.is("spec.selector")
    }

    /// A patch to a Deployment's strategy, or to a volume, lists the declared keys and drops all others.
    fn retains_only_declared_keys(&self, field: &Field) -> bool {
        let is_item = matches!(field.path.0.last(), Some(Step::Item { .. }));
        self.is_strategic && (field.path.is("spec.strategy") || is_item && field.path.ends_with("spec.volumes"))
    }
}

/// Finds a repeated key that puts the patch out of order. The client sorts a patch's items by where their key first
/// occurs, and the server then wants them in declared order.
fn repeated_out_of_order<'v>(mut patched: Vec<&'v Value>, order: &[&'v Value]) -> Option<&'v Value> {
    patched.sort_by_key(|id| order.iter().position(|other| other == id));
    let mut rest = order.iter();
    if patched.iter().all(|id| rest.any(|other| other == id)) {
        return None;
    }
    patched
        .into_iter()
        .find(|id| order.iter().filter(|other| *other == id).count() > 1)
}

/// Sorts the items into declared order. An undeclared item stays ahead of a declared one only where it was ahead of it
/// before.
fn in_declared_order(items: Vec<Value>, key: &str, order: &[&Value], before: &[Value]) -> Value {
    let rank = |item: &Value| order.iter().position(|id| *id == item.get(key));
    let old_position = |item: &Value| before.iter().position(|other| other.get(key) == item.get(key));
    let (mut declared, undeclared): (Vec<_>, Vec<_>) = items.into_iter().partition(|item| rank(item).is_some());
    declared.sort_by_key(rank);
    let mut undeclared = undeclared.into_iter().peekable();
    let mut ordered = Vec::new();
    for item in declared {
        let was_ahead = |other: &Value| old_position(other) < old_position(&item);
        ordered.extend(std::iter::from_fn(|| undeclared.next_if(was_ahead)));
        ordered.push(item);
    }
    ordered.into_iter().chain(undeclared).collect()
}
