//! What a template computes with. Unlike a `Value`, a map is shared and can be changed, as in Go.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::Key;
use crate::model::{Str, Value};

/// Stands in a text for what the record does not settle: a subchart's helper, a file, a look-up in the cluster.
pub const UNKNOWN: char = '\u{E000}';

/// Stands for what is made up anew at each render.
pub const RANDOM: char = '\u{E001}';

/// The limit on nesting. A template can put a map inside itself, or double one again and again.
const MAX_DEPTH: usize = 100;
const MAX_NODES: usize = 200_000;

#[derive(Clone)]
pub enum Datum {
    /// A value that is never a list or a map.
    Scalar(Value),
    List(Rc<[Datum]>),
    Map(Rc<Map>),
}

pub struct Map {
    pub entries: RefCell<BTreeMap<Str, Datum>>,
    /// Where the map is in the release's values, if it is part of them.
    pub key: Option<Key>,
}

impl Datum {
    pub const NULL: Datum = Datum::Scalar(Value::Null);

    pub fn new(value: &Value, key: Option<Key>) -> Datum {
        match value {
            Value::List(items) => Datum::List(items.iter().map(|item| Datum::new(item, None)).collect()),
            Value::Map(map) => {
                let entry = |(name, value): (&Str, &Value)| {
                    let own = if value.as_map().is_some() {
                        key.as_ref().map(|key| key.child(name))
                    } else {
                        None
                    };
                    (name.clone(), Datum::new(value, own))
                };
                let entries = RefCell::new(map.iter().map(entry).collect());
                Datum::Map(Rc::new(Map { entries, key }))
            }
            scalar => Datum::Scalar(scalar.clone()),
        }
    }

    pub fn map<K: Into<Str>>(entries: impl IntoIterator<Item = (K, Datum)>) -> Datum {
        let entries = entries.into_iter().map(|(name, datum)| (name.into(), datum)).collect();
        Datum::Map(Rc::new(Map {
            entries: RefCell::new(entries),
            key: None,
        }))
    }

    pub fn unknown() -> Datum {
        UNKNOWN.to_string().into()
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Datum::Scalar(Value::Str(text)) if is_unknown(text))
    }

    pub fn is_random(&self) -> bool {
        matches!(self, Datum::Scalar(Value::Str(text)) if text.contains(RANDOM))
    }

    /// Whether a template takes the datum for true. Returns `None` if nothing is known of it.
    pub fn is_true(&self) -> Option<bool> {
        match self {
            Datum::Scalar(Value::Str(text))
                if text.contains(UNKNOWN) && text.chars().all(|c| c == UNKNOWN || c.is_whitespace()) =>
            {
                None
            }
            Datum::Scalar(scalar) => Some(!scalar.is_zero()),
            Datum::List(items) => Some(!items.is_empty()),
            Datum::Map(map) => Some(!map.entries.borrow().is_empty()),
        }
    }

    pub fn get(&self, name: &str) -> Option<Datum> {
        match self {
            Datum::Map(map) => map.entries.borrow().get(name).cloned(),
            _ if self.is_unknown() => Some(Datum::unknown()),
            _ => None,
        }
    }

    pub fn entries(&self) -> Vec<(Str, Datum)> {
        let Datum::Map(map) = self else { return Vec::new() };
        map.entries
            .borrow()
            .iter()
            .map(|(name, datum)| (name.clone(), datum.clone()))
            .collect()
    }

    pub fn items(&self) -> &[Datum] {
        if let Datum::List(items) = self { items } else { &[] }
    }

    /// Returns the text that a template prints. Go's own form of a list or a map is of no use in a manifest, and is not
    /// imitated.
    pub fn text(&self) -> String {
        match self {
            Datum::Scalar(Value::Null) => String::new(),
            Datum::Scalar(scalar) => scalar.to_string(),
            Datum::List(_) | Datum::Map(_) => UNKNOWN.into(),
        }
    }

    pub fn whole_number(&self) -> Option<i64> {
        match self {
            Datum::Scalar(Value::Null) => Some(0),
            _ => self.text().parse().ok(),
        }
    }

    /// Converts the datum to a value. Returns `None` if it is too deep or too large, as one without end is.
    pub fn to_value(&self) -> Option<Value> {
        self.convert(MAX_DEPTH, &mut { MAX_NODES })
    }

    fn convert(&self, depth: usize, nodes: &mut usize) -> Option<Value> {
        let depth = depth.checked_sub(1)?;
        *nodes = nodes.checked_sub(1)?;
        match self {
            Datum::Scalar(scalar) => Some(scalar.clone()),
            Datum::List(items) => items.iter().map(|item| item.convert(depth, nodes)).collect(),
            Datum::Map(_) => self
                .entries()
                .into_iter()
                .map(|(name, datum)| Some((name, datum.convert(depth, nodes)?)))
                .collect(),
        }
    }
}

/// Whether a part of a rendered text is not known.
pub fn is_unknown(text: &str) -> bool {
    !text.is_ascii() && text.contains([UNKNOWN, RANDOM])
}

impl From<String> for Datum {
    fn from(text: String) -> Datum {
        Datum::Scalar(Value::Str(text.into()))
    }
}

impl From<&str> for Datum {
    fn from(text: &str) -> Datum {
        Datum::Scalar(text.into())
    }
}

impl From<bool> for Datum {
    fn from(flag: bool) -> Datum {
        Datum::Scalar(Value::Bool(flag))
    }
}

impl From<i64> for Datum {
    fn from(number: i64) -> Datum {
        Datum::Scalar(Value::Int(number))
    }
}
