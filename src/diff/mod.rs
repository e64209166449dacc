//! Compares a declared object with its live counterpart, field by field.
//!
//! Meaning is compared, not text: list items pair up by their keys, quantities by their amount, and what the server
//! fills in or drops is no difference. This module never calls the cluster and never picks a severity.

mod additions;
mod defaults;
pub mod edits;
mod lists;
mod ownership;
pub mod quantity;
mod scalars;
#[cfg(test)]
mod tests;
mod walk;

pub use additions::credited;
pub use defaults::{DEFAULT_TOLERATION_SECONDS, default_of, is_chosen_by_server, is_default_item};
pub use lists::{identity, is_set, item_keys};
pub use ownership::{FieldSet, Owners, Ownership};
pub use scalars::are_equal;
pub use walk::{SERVER_METADATA, STRING_MAPS, alternatives};

use crate::model::{ObjectKey, Path, Schema, Step, Str, Value};

/// Lists every way in which `live` departs from `declared`, whoever caused it.
pub fn compare<'a>(key: &ObjectKey, schema: Schema<'a>, declared: &'a Value, live: &'a Value) -> Vec<Difference<'a>> {
    let mut walk = walk::Walk::new(key);
    walk.maps(schema, declared, live);
    walk.found
}

#[derive(Clone)]
pub struct Difference<'a> {
    pub kind: Kind,
    /// Where the difference is in the declared object, or would be.
    pub path: Path,
    /// The same place in the live object, whose lists may be in another order.
    pub live_path: Path,
    pub declared: Option<&'a Value>,
    pub live: Option<&'a Value>,
    /// Whether the difference lies in a list without keys, which is only ever written and owned whole.
    pub in_atomic_list: bool,
    /// The schema at this place. For `Kind::Unknown`, it is that of the map that lacks the field.
    pub schema: Schema<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Changed,
    /// The field is declared, and absent live.
    Removed,
    /// The field is live, is not declared, and is not a default. For a list of scalars that has only grown, both sides
    /// are the whole list.
    Added,
    /// The list has the same items in another order, and its order matters.
    Reordered,
    /// The field is declared, but not in the server's schema.
    Unknown,
}

impl Difference<'_> {
    /// Whether one alternative took another's place, as `value` can that of `valueFrom`. No other map changes whole.
    pub fn is_swap(&self) -> bool {
        [self.declared, self.live]
            .iter()
            .all(|side| side.is_some_and(|side| side.as_map().is_some()))
    }

    /// Returns the declared keys and the live keys, if the difference lies in an item whose keys were edited. To the
    /// server, and to an apply, that is another item.
    pub fn changed_keys(&self) -> Option<[&[(Str, Value)]; 2]> {
        self.path.0.iter().zip(&self.live_path.0).find_map(|steps| match steps {
            (Step::Item { keys: declared, .. }, Step::Item { keys: live, .. }) if !self.in_atomic_list => {
                (declared != live).then_some([&declared[..], &live[..]])
            }
            _ => None,
        })
    }

    /// Whether one of the two is at or below the other. List items count as the same where their keys or places are.
    pub fn overlaps(&self, other: &Difference) -> bool {
        self.live_path.leads_to(&other.live_path) || other.live_path.leads_to(&self.live_path)
    }
}
