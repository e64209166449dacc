//! A place in an object, with the schema that describes it.

use crate::diff;
use crate::model::{ObjectKey, Path, Schema, Shape, Step, Str, Value};

pub(super) struct Field<'a> {
    pub object: &'a ObjectKey,
    pub schema: Schema<'a>,
    pub path: Path,
}

impl<'a> Field<'a> {
    pub fn child(&self, name: &str) -> Field<'a> {
        Field {
            object: self.object,
            schema: self.schema.field(name),
            path: self.path.field(name),
        }
    }

    /// An item of the list here, whose items are identified by `keys`.
    pub fn item(&self, keys: &[Str], index: usize, item: &Value) -> Field<'a> {
        let step = if keys.is_empty() {
            Step::item(index, item)
        } else {
            Step::Item {
                index,
                keys: self.identity(keys, item),
            }
        };
        Field {
            object: self.object,
            schema: self.schema.items(),
            path: self.path.then(step),
        }
    }

    /// The fields that identify an item of the list here. Without any, the list is written whole.
    pub fn item_keys(&self, list: &Value) -> Vec<Str> {
        diff::item_keys(self.object, &self.path, self.schema, list)
    }

    pub fn identity(&self, keys: &[Str], item: &Value) -> Vec<(Str, Value)> {
        diff::identity(keys, self.schema.items(), item)
    }

    /// Returns, for each of `items`, the position of its counterpart among `others`. Items with one key pair up in
    /// order.
    pub fn counterparts(&self, keys: &[Str], items: &[Value], others: &[Value]) -> Vec<Option<usize>> {
        let mut unpaired: Vec<_> = others.iter().map(|other| Some(self.identity(keys, other))).collect();
        let pair = |item| {
            let identity = Some(self.identity(keys, item));
            let position = unpaired.iter().position(|other| *other == identity)?;
            unpaired[position] = None;
            Some(position)
        };
        items.iter().map(pair).collect()
    }

    pub fn is_set(&self) -> bool {
        diff::is_set(&self.path, self.schema)
    }

    /// Whether the map here has keys of the user's choosing, and is no struct.
    pub fn is_open_map(&self) -> bool {
        match self.schema.shape() {
            Shape::Object { fields, others } => fields.is_empty() && others.is_some(),
            _ => self
                .path
                .0
                .last()
                .and_then(Step::field)
                .is_some_and(|name| diff::STRING_MAPS.contains(&name)),
        }
    }
}

/// Sets a field of a map, or removes it for a null.
pub(super) fn set(map: &mut Value, name: &str, value: Value) {
    let Some(map) = map.as_map_mut() else { return };
    if value.is_null() {
        map.remove(name);
    } else {
        map.insert(name, value);
    }
}

pub(super) fn has(map: &Value, name: &str) -> bool {
    map.as_map().is_some_and(|map| map.get(name).is_some())
}
