//! Reads managedFields: which tools own a field.

use std::cell::OnceCell;

use crate::model::{Actor, Manager, Object, Path, Step, Value};

/// Stand-ins that the server files fields under when it no longer knows who wrote them.
const NO_ACTORS: [&str; 2] = ["before-first-apply", "ancient-changes"];

pub struct Ownership<'a> {
    object: &'a Object,
    /// Each manager's fields. They are parsed on first use, which for most objects is never.
    field_sets: OnceCell<Vec<(&'a Manager, Value)>>,
}

/// The managers of a field, or of anything below it.
#[derive(Debug, Default)]
pub struct Owners<'a> {
    pub managers: Vec<&'a Manager>,
    /// Whether they own it only as part of an atomic list or map further up.
    pub inherited: bool,
}

/// What one manager owns at some place in an object, and below it.
#[derive(Clone, Copy)]
pub struct FieldSet<'a, 'f> {
    pub manager: &'a Manager,
    node: &'f Value,
}

impl FieldSet<'_, '_> {
    /// The part that `step` leads to, where `live` is.
    pub fn below(self, step: &Step, live: &Value) -> Option<Self> {
        child(self.node, step, Some(live)).map(|node| FieldSet { node, ..self })
    }

    /// Whether the field set names no part of the value.
    pub fn is_leaf(self) -> bool {
        self.node.is_zero()
    }

    /// Whether the manager owns the place itself, and not only something below it.
    pub fn owns_place(self) -> bool {
        self.is_leaf() || !self.node.get(".").is_null()
    }
}

impl<'a> Ownership<'a> {
    pub fn of(object: &'a Object) -> Self {
        Ownership {
            object,
            field_sets: OnceCell::new(),
        }
    }

    pub fn owners(&self, live_path: &Path) -> Owners<'a> {
        self.owners_of(live_path, &Value::Null)
    }

    /// Returns the managers who own all of a value that is gone. A removal takes from their owner only the fields that
    /// were stored, so owning the rest, such as zeros that the server dropped, says nothing.
    pub fn owners_of(&self, live_path: &Path, gone: &Value) -> Owners<'a> {
        let mut nodes: Vec<_> = self
            .field_sets()
            .iter()
            .map(|(manager, fields)| (*manager, fields))
            .collect();
        let mut live = Some(&self.object.body);
        let mut parent = "";
        for (depth, step) in live_path.0.iter().enumerate() {
            if nodes.iter().all(|(_, node)| node.is_zero()) {
                // A set with nothing below it is an atomic value, or a map whose keys have all been taken away.
                let is_atomic = live.is_some() && !["", "labels", "annotations", "data"].contains(&parent);
                let managers = if is_atomic {
                    nodes.into_iter().map(|(manager, _)| manager).collect()
                } else {
                    Vec::new()
                };
                return Owners {
                    managers,
                    inherited: true,
                };
            }
            // A set's member is known by its value. What is in its place now is another.
            let is_gone_member =
                depth + 1 == live_path.0.len() && step.field().is_none() && gone.is_scalar() && !gone.is_null();
            live = if is_gone_member {
                Some(gone)
            } else {
                live.and_then(|live| step.find(live))
            };
            nodes = nodes
                .into_iter()
                .filter_map(|(manager, node)| Some((manager, child(node, step, live)?)))
                .collect();
            parent = step.field().unwrap_or(parent);
        }
        nodes.retain(|(_, node)| covers(node, gone));
        // Whoever wrote the empty map does not own what others have put in it.
        let is_granular = nodes.iter().any(|(_, node)| !node.is_zero());
        if is_granular {
            nodes.retain(|(_, node)| !node.is_zero());
        }
        Owners {
            managers: nodes.into_iter().map(|(manager, _)| manager).collect(),
            inherited: false,
        }
    }

    /// Each manager's fields, at the object's root.
    pub fn roots(&self) -> Vec<FieldSet<'a, '_>> {
        self.field_sets()
            .iter()
            .map(|(manager, node)| FieldSet { manager, node })
            .collect()
    }

    fn field_sets(&self) -> &[(&'a Manager, Value)] {
        self.field_sets.get_or_init(|| {
            let parsed =
                |manager: &'a Manager| Some((manager, serde_json::from_str(manager.fields.as_ref()?.get()).ok()?));
            self.object
                .managers
                .iter()
                .filter(|manager| manager.subresource != "status")
                .filter_map(parsed)
                .collect()
        })
    }
}

impl Owners<'_> {
    /// Returns the manager that wrote last, among those that pass `counts`.
    pub fn actor(&self, counts: impl Fn(&Manager) -> bool) -> Option<Actor> {
        let known = self
            .managers
            .iter()
            .filter(|manager| !NO_ACTORS.contains(&&*manager.name) && counts(manager));
        let latest = known.max_by_key(|manager| manager.time)?;
        Some(Actor {
            manager: latest.name.clone(),
            time: latest.time,
        })
    }

    pub fn any(&self, test: impl Fn(&Manager) -> bool) -> bool {
        self.managers.iter().any(|manager| test(manager))
    }

    /// Whether there are owners, and all pass the test.
    pub fn only(&self, test: impl Fn(&Manager) -> bool) -> bool {
        !self.managers.is_empty() && self.managers.iter().all(|manager| test(manager))
    }
}

/// Whether the field set holds every setting in `value`.
fn covers(node: &Value, value: &Value) -> bool {
    let is_held = |node: &Value| node.is_zero() || !node.get(".").is_null();
    match value {
        _ if node.is_zero() => true,
        Value::List(_) => node.entries().all(|(_, item)| is_held(item)),
        _ => value
            .entries()
            .filter(|(_, field)| !field.is_zero())
            .all(|(name, field)| {
                let child = node.get(&format!("f:{name}"));
                !child.is_null() && covers(child, field)
            }),
    }
}

/// The part of a field set that describes `step`, which leads to `live` if that exists.
fn child<'f>(node: &'f Value, step: &Step, live: Option<&Value>) -> Option<&'f Value> {
    let keys = match step {
        Step::Field(name) => return node.as_map()?.get(&format!("f:{name}")),
        Step::Item { keys, .. } => keys,
    };
    if let Some(element) = live.and_then(|item| element_of(node, item)) {
        return node.as_map()?.get(&element);
    }
    let describes = |element: &str| {
        let (prefix, json) = element.split_at_checked(2)?;
        let id: Value = serde_json::from_str(json).ok()?;
        Some(match (prefix, live) {
            ("v:", _) => Some(&id) == live,
            ("k:", Some(item)) => id
                .entries()
                .all(|(key, id)| item.get(key) == id || item.get(key).is_null()),
            ("k:", None) => !keys.is_empty() && keys.iter().all(|(key, value)| id.get(key) == value),
            _ => false,
        })
    };
    node.entries()
        .find(|(element, _)| describes(element) == Some(true))
        .map(|(_, child)| child)
}

/// How a field set spells the item, where that is certain. It spares a search of the whole list for each item.
fn element_of(node: &Value, item: &Value) -> Option<String> {
    let (prefix, sample) = node.entries().find_map(|(element, _)| element.split_at_checked(2))?;
    let id = match prefix {
        "k:" => {
            let sample: Value = serde_json::from_str(sample).ok()?;
            let keys = sample
                .entries()
                .map(|(key, _)| Some((key.clone(), item.as_map()?.get(key)?.clone())));
            keys.collect::<Option<Value>>()?
        }
        _ => item.clone(),
    };
    // Go escapes more characters than JSON asks for.
    let json = id.to_json();
    (json.is_ascii() && !json.contains(['<', '>', '&', '\\'])).then(|| format!("{prefix}{json}"))
}
