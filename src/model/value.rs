//! A compact JSON tree. A cluster's worth of these stays in memory, so a node takes 24 bytes.

use std::fmt;

use serde::de::{self, MapAccess, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Str, shared};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// A number that is never a whole number that fits `Int`: build it with `Value::from(f64)`.
    Float(f64),
    Str(Str),
    List(Box<[Value]>),
    Map(Map),
}

impl Value {
    /// The field's value, or null where there is no such field or this is no map.
    pub fn get(&self, key: &str) -> &Value {
        self.as_map().and_then(|map| map.get(key)).unwrap_or(&Value::Null)
    }

    /// Follows dotted field names, as in `spec.template.metadata`. Returns null where one is missing.
    pub fn at(&self, dotted: &str) -> &Value {
        dotted.split('.').fold(self, Value::get)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.as_map_mut()?.get_mut(key)
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Value::Map(map) = self { Some(map) } else { None }
    }

    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        if let Value::Map(map) = self { Some(map) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::Str(text) = self { Some(text) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Value::Int(number) = self {
            Some(*number)
        } else {
            None
        }
    }

    /// Returns the string, or "" for anything else.
    pub fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    /// Returns the string, unless it is empty: Kubernetes treats "" as unset.
    pub fn non_empty(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    pub fn time(&self) -> Option<jiff::Timestamp> {
        self.as_str()?.parse().ok()
    }

    /// Returns the list's items, or no items if this is not a list.
    pub fn items(&self) -> &[Value] {
        if let Value::List(items) = self { items } else { &[] }
    }

    /// Returns the map's entries in key order, or no entries if this is not a map.
    pub fn entries(&self) -> impl Iterator<Item = (&Str, &Value)> {
        self.as_map().into_iter().flat_map(Map::iter)
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    pub fn is_scalar(&self) -> bool {
        !matches!(self, Value::List(_) | Value::Map(_))
    }

    /// Whether this is Go's zero value for its type, which the server may not store.
    pub fn is_zero(&self) -> bool {
        match self {
            Value::Null | Value::Bool(false) | Value::Int(0) => true,
            Value::Str(text) => text.is_empty(),
            Value::List(items) => items.is_empty(),
            Value::Map(map) => map.is_empty(),
            Value::Bool(true) | Value::Int(_) | Value::Float(_) => false,
        }
    }

    /// Returns a copy with every string and key changed.
    pub fn map_text(&self, change: &impl Fn(&str) -> Str) -> Value {
        match self {
            Value::Str(text) => Value::Str(change(text)),
            Value::List(items) => items.iter().map(|item| item.map_text(change)).collect(),
            Value::Map(map) => map
                .iter()
                .map(|(key, value)| (change(key), value.map_text(change)))
                .collect(),
            other => other.clone(),
        }
    }

    fn into_str(self) -> Str {
        if let Value::Str(text) = self {
            text
        } else {
            self.to_json().into()
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// Prints a string as it is, and anything else as JSON.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Str(text) => f.write_str(text),
            other => f.write_str(&other.to_json()),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Value::Str(text.into())
    }
}

impl From<f64> for Value {
    #[expect(clippy::cast_possible_truncation, reason = "the number is whole and in range")]
    fn from(number: f64) -> Self {
        if number.fract() == 0.0 && number.abs() < 9e18 {
            Value::Int(number as i64)
        } else {
            Value::Float(number)
        }
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Value::List(fitted(items.into_iter().collect()))
    }
}

impl<K: Into<Str>> FromIterator<(K, Value)> for Value {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        Value::Map(
            entries
                .into_iter()
                .map(|(key, value)| (key.into(), value))
                .collect::<Vec<_>>()
                .into(),
        )
    }
}

/// A map whose entries are sorted by key, with each key once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Map(Box<[(Str, Value)]>);

impl Map {
    pub fn get(&self, key: &str) -> Option<&Value> {
        // Most keys differ in length, so among a few it is quicker to try each than to order them.
        if self.0.len() <= 16 {
            return self.0.iter().find(|(other, _)| other == key).map(|(_, value)| value);
        }
        self.position(key).ok().map(|index| &self.0[index].1)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.position(key).ok().map(|index| &mut self.0[index].1)
    }

    pub fn insert(&mut self, key: &str, value: Value) {
        match self.position(key) {
            Ok(index) => self.0[index].1 = value,
            Err(index) => self.edit(|entries| entries.insert(index, (key.into(), value))),
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        let index = self.position(key).ok()?;
        Some(self.edit(|entries| entries.remove(index).1))
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str, &Value) -> bool) {
        self.edit(|entries| entries.retain(|(key, value)| keep(key, value)));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Str, &Value)> {
        self.0.iter().map(|(key, value)| (key, value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&Str, &mut Value)> {
        self.0.iter_mut().map(|(key, value)| (&*key, value))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn position(&self, key: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(other, _)| other.as_str().cmp(key))
    }

    fn edit<T>(&mut self, change: impl FnOnce(&mut Vec<(Str, Value)>) -> T) -> T {
        let mut entries = std::mem::take(&mut self.0).into_vec();
        let result = change(&mut entries);
        self.0 = fitted(entries);
        result
    }
}

/// Of duplicate keys the last wins, as in Kubernetes.
impl From<Vec<(Str, Value)>> for Map {
    fn from(mut entries: Vec<(Str, Value)>) -> Self {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|later, earlier| {
            let same = later.0 == earlier.0;
            if same {
                std::mem::swap(later, earlier);
            }
            same
        });
        Map(fitted(entries))
    }
}

/// Returns a copy of just the right size. Allocators shrink a block in place, and keep the rest of it.
fn fitted<T>(mut items: Vec<T>) -> Box<[T]> {
    if items.len() == items.capacity() {
        return items.into();
    }
    let mut exact = Vec::with_capacity(items.len());
    exact.append(&mut items);
    exact.into()
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(flag) => serializer.serialize_bool(*flag),
            Value::Int(number) => serializer.serialize_i64(*number),
            Value::Float(number) => serializer.serialize_f64(*number),
            Value::Str(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items),
            Value::Map(map) => serializer.collect_map(map.iter()),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> de::Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Int(number))
    }

    #[expect(
        clippy::cast_precision_loss,
        reason = "Kubernetes reads such a number as a float too"
    )]
    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(i64::try_from(number).map_or(Value::Float(number as f64), Value::Int))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Str(shared(text)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| access.next_element::<Value>().transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let entries = std::iter::from_fn(|| access.next_entry::<Value, Value>().transpose());
        entries
            .map(|entry| entry.map(|(key, value)| (key.into_str(), value)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn last_duplicate_key_wins_and_whole_floats_are_integers() {
        let value: Value = serde_json::from_str(r#"{"b": 1, "a": 2.0, "b": 3, "b": 4.5}"#).unwrap();
        assert_eq!(value.to_json(), r#"{"a":2,"b":4.5}"#);
    }

    #[test]
    fn a_node_takes_three_words() {
        assert_eq!(size_of::<Value>(), 3 * size_of::<usize>());
    }
}
