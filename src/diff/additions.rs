//! Narrows an addition down to the parts that certain tools wrote.

use super::walk::Walk;
use super::{Difference, Kind, Ownership};
use crate::model::{Manager, ObjectKey, Value};

/// The largest parts of `added` that nobody but managers who pass `counts` has written.
pub fn credited<'a>(
    key: &ObjectKey,
    added: Difference<'a>,
    ownership: &Ownership,
    counts: &impl Fn(&Manager) -> bool,
) -> Vec<Difference<'a>> {
    let owners = ownership.owners(&added.live_path);
    if !owners.any(counts) {
        return Vec::new();
    }
    if owners.only(counts) {
        return vec![added];
    }
    let mut walk = Walk {
        path: added.path,
        live_path: added.live_path,
        in_atomic_list: added.in_atomic_list,
        ..Walk::new(key)
    };
    if let Some(live @ Value::Map(_)) = added.live {
        walk.maps(added.schema, &Value::Null, live);
    }
    let parts = walk.found.into_iter().filter(|part| part.kind == Kind::Added);
    parts.flat_map(|part| credited(key, part, ownership, counts)).collect()
}
