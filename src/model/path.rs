//! The way from an object's root to one of its fields.

use std::fmt::{self, Write};

use super::{Str, Value};

/// The place of a field in a value. It prints as `spec.containers[app].env[DEBUG]` or
/// `metadata.labels["example.com/tier"]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Field(Str),
    /// A list item, with the fields that identify it where the list has such keys.
    Item {
        index: usize,
        keys: Vec<(Str, Value)>,
    },
}

impl Step {
    /// The step to a list item, known by its `name` where it has one.
    pub fn item(index: usize, item: &Value) -> Step {
        let name = item.get("name").non_empty().map(|name| ("name".into(), name.into()));
        Step::Item {
            index,
            keys: name.into_iter().collect(),
        }
    }

    pub fn find<'a>(&self, parent: &'a Value) -> Option<&'a Value> {
        let (index, keys) = match self {
            Step::Field(name) => return parent.as_map()?.get(name),
            Step::Item { index, keys } => (*index, keys),
        };
        // A later key that the item lacks was filled in by a default.
        let fits = |item: &&Value| {
            keys.iter()
                .enumerate()
                .all(|(n, (key, id))| item.get(key) == id || n > 0 && item.get(key).is_null())
        };
        let in_place = parent.items().get(index).filter(fits);
        if keys.is_empty() {
            in_place
        } else {
            in_place.or_else(|| parent.items().iter().find(fits))
        }
    }

    fn is_same_place(&self, other: &Step) -> bool {
        match (self, other) {
            (Step::Item { keys, .. }, Step::Item { keys: theirs, .. }) if !keys.is_empty() => keys == theirs,
            _ => self == other,
        }
    }

    pub fn field(&self) -> Option<&str> {
        if let Step::Field(name) = self { Some(name) } else { None }
    }
}

impl Path {
    /// The path of dotted field names, as in `spec.selector`.
    pub fn of(dotted: &str) -> Path {
        Path::default().join(dotted)
    }

    pub fn join(mut self, dotted: &str) -> Path {
        self.0.extend(
            dotted
                .split('.')
                .filter(|name| !name.is_empty())
                .map(|name| Step::Field(name.into())),
        );
        self
    }

    /// Returns this path and one more field, whose name may hold dots.
    pub fn field(&self, name: &str) -> Path {
        self.then(Step::Field(name.into()))
    }

    pub fn then(&self, step: Step) -> Path {
        Path(self.0.iter().cloned().chain([step]).collect())
    }

    /// Returns the field names alone, without the list items between them.
    pub fn fields(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter_map(Step::field)
    }

    pub fn last_field(&self) -> &str {
        self.fields().next_back().unwrap_or_default()
    }

    /// Whether the field names begin with these dotted ones.
    pub fn is_under(&self, dotted: &str) -> bool {
        let mut fields = self.fields();
        dotted.split('.').all(|name| fields.next() == Some(name))
    }

    /// Whether the field names end with these dotted ones.
    pub fn ends_with(&self, dotted: &str) -> bool {
        let mut fields = self.fields().rev();
        dotted.rsplit('.').all(|name| fields.next() == Some(name))
    }

    /// Whether `other` is this place, or one below it.
    pub fn leads_to(&self, other: &Path) -> bool {
        self.0.len() <= other.0.len()
            && self
                .0
                .iter()
                .zip(&other.0)
                .all(|(ours, theirs)| ours.is_same_place(theirs))
    }

    pub fn is(&self, dotted: &str) -> bool {
        self.is_under(dotted) && self.fields().count() == dotted.split('.').count()
    }

    /// Returns the value at this path. An item is found by its keys, so the path holds in another revision of the
    /// object.
    pub fn find<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, step| step.find(value))
    }

    /// Returns the path in the RFC 6901 form, as JSON patches and GitOps ignore rules have it.
    pub fn pointer(&self) -> String {
        self.0.iter().fold(String::new(), |mut pointer, step| {
            let _ = match step {
                Step::Field(name) => write!(pointer, "/{}", name.replace('~', "~0").replace('/', "~1")),
                Step::Item { index, .. } => write!(pointer, "/{index}"),
            };
            pointer
        })
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Field(name) if !is_plain(name) => write!(f, "[\"{name}\"]")?,
                Step::Field(name) if position == 0 => f.write_str(name)?,
                Step::Field(name) => write!(f, ".{name}")?,
                Step::Item { index, keys } if keys.is_empty() => write!(f, "[{index}]")?,
                Step::Item { keys, .. } => {
                    let ids: Vec<_> = keys.iter().map(|(_, id)| id.to_string()).collect();
                    write!(f, "[{}]", ids.join("/"))?;
                }
            }
        }
        Ok(())
    }
}
