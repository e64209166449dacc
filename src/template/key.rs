//! A place in a release's values, and how Helm merges values.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::{Str, Value};

/// A key of a chart's values. It prints as `--set` spells it: `image.tag`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(pub Vec<Str>);

impl Key {
    pub fn child(&self, name: &str) -> Key {
        Key(self.0.iter().cloned().chain([name.into()]).collect())
    }

    pub fn parent(&self) -> Key {
        Key(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    pub fn name(&self) -> &str {
        self.0.last().map_or("", Str::as_str)
    }

    pub fn find<'v>(&self, values: &'v Value) -> Option<&'v Value> {
        self.0
            .iter()
            .try_fold(values, |parent, name| parent.as_map()?.get(name))
    }

    /// The values that set this key and no other.
    pub fn set_to(&self, value: Value) -> Value {
        self.0
            .iter()
            .rev()
            .fold(value, |value, name| Value::from_iter([(name.clone(), value)]))
    }

    /// Each key that holds anything but a map. Helm replaces a list whole, so a list is one value.
    pub fn leaves(values: &Value) -> Vec<(Key, &Value)> {
        let mut leaves = Vec::new();
        Key::default().add_leaves(values, &mut leaves);
        leaves
    }

    fn add_leaves<'v>(&self, map: &'v Value, leaves: &mut Vec<(Key, &'v Value)>) {
        for (name, value) in map.entries() {
            if value.as_map().is_some() {
                self.child(name).add_leaves(value, leaves);
            } else {
                leaves.push((self.child(name), value));
            }
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self
                .0
                .iter()
                .map(|name| name.replace('.', "\\."))
                .collect::<Vec<_>>()
                .join("."),
        )
    }
}

/// Merges `over` into `under`. A null removes what is under it.
pub fn merged(under: &Value, over: &Value) -> Value {
    let kept = under
        .entries()
        .filter(|(name, _)| over.as_map().is_none_or(|over| over.get(name).is_none()));
    let given = over
        .entries()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| {
            (
                name.clone(),
                if value.as_map().is_some() {
                    merged(under.get(name), value)
                } else {
                    value.clone()
                },
            )
        });
    kept.map(|(name, value)| (name.clone(), value.clone()))
        .chain(given)
        .collect()
}
