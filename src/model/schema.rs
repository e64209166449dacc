//! What a cluster's OpenAPI documents say about a kind's fields, cut down to what a comparison needs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Str, Value};

/// The schemas of one API version's kinds. Nodes refer to each other by position, since schemas can be recursive.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Schemas {
    pub nodes: Vec<SchemaNode>,
    pub kinds: BTreeMap<Str, NodeId>,
}

pub type NodeId = u32;

/// It leads to no node, and so to `Schema::UNKNOWN`.
const UNKNOWN_NODE: NodeId = NodeId::MAX;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SchemaNode {
    pub shape: Shape,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    /// A custom resource's `self == oldSelf` rule.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub immutable: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    /// Nothing is known, or anything is kept.
    #[default]
    Any,
    /// A boolean, a number, a string, or an int-or-string.
    Scalar,
    /// A built-in `Quantity`, or a custom field with the quantity pattern.
    Quantity,
    /// Base64 text: `format: byte`.
    Bytes,
    /// A struct or a map. The server drops a field that is not in `fields`, unless there are `others`.
    Object { fields: BTreeMap<Str, NodeId>, others: Option<NodeId> },
    /// `keys` identify an item; a list without them is compared whole. A `set` has no order.
    List { items: NodeId, keys: Vec<Str>, set: bool },
}

impl Schemas {
    pub fn of(&self, kind: &str) -> Schema<'_> {
        self.kinds.get(kind).map_or(Schema::UNKNOWN, |id| self.node(*id))
    }

    /// Adds the defaults that a custom kind's `openAPIV3Schema` has.
    pub fn add_defaults(&mut self, kind: &str, published: &Value) {
        let root = self.with_defaults(self.kinds.get(kind).copied(), published);
        self.kinds.extend(root.map(|root| (kind.into(), root)));
    }

    /// A new node, since others may share the old one. None where there is no default at or below it.
    fn with_defaults(&mut self, old: Option<NodeId>, published: &Value) -> Option<NodeId> {
        published.as_map()?;
        let mut node = old.and_then(|id| self.nodes.get(id as usize)).cloned().unwrap_or_default();
        let (known, before) = (node.shape.clone(), self.nodes.len());
        let (mut fields, others) = match &known {
            Shape::Object { fields, others } => (fields.clone(), *others),
            _ => (BTreeMap::new(), Some(UNKNOWN_NODE)),
        };
        for (name, property) in published.get("properties").entries() {
            let field = self.with_defaults(fields.get(name).copied(), property);
            fields.extend(field.map(|field| (name.clone(), field)));
        }
        let others = self.with_defaults(others, published.get("additionalProperties")).or(others);
        if self.nodes.len() > before {
            node.shape = Shape::Object { fields, others };
        }
        let (items, keys, set) = match known {
            Shape::List { items, keys, set } => (Some(items), keys, set),
            _ => (None, Vec::new(), false),
        };
        if let Some(items) = self.with_defaults(items, published.get("items")) {
            node.shape = Shape::List { items, keys, set };
        }
        node.default = Some(published.get("default").clone()).filter(|default| !default.is_null());
        (node.default.is_some() || self.nodes.len() > before).then(|| {
            self.nodes.push(node);
            NodeId::try_from(self.nodes.len() - 1).unwrap_or(UNKNOWN_NODE)
        })
    }

    fn node(&self, id: NodeId) -> Schema<'_> {
        Schema(self.nodes.get(id as usize).map(|node| (self, node)))
    }
}

/// A place in a schema, or no schema at all: a comparison walks both the same way.
#[derive(Clone, Copy)]
pub struct Schema<'a>(Option<(&'a Schemas, &'a SchemaNode)>);

impl<'a> Schema<'a> {
    pub const UNKNOWN: Schema<'static> = Schema(None);

    pub fn shape(self) -> &'a Shape {
        self.0.map_or(&Shape::Any, |(_, node)| &node.shape)
    }

    pub fn default_value(self) -> Option<&'a Value> {
        self.0?.1.default.as_ref()
    }

    pub fn is_immutable(self) -> bool {
        self.0.is_some_and(|(_, node)| node.immutable)
    }

    pub fn field(self, name: &str) -> Schema<'a> {
        match (self.0, self.shape()) {
            (Some((all, _)), Shape::Object { fields, others }) => {
                fields.get(name).or(others.as_ref()).map_or(Schema::UNKNOWN, |id| all.node(*id))
            }
            _ => Schema::UNKNOWN,
        }
    }

    pub fn items(self) -> Schema<'a> {
        match (self.0, self.shape()) {
            (Some((all, _)), Shape::List { items, .. }) => all.node(*items),
            _ => Schema::UNKNOWN,
        }
    }

    /// Whether the server is known to drop this field.
    pub fn lacks(self, name: &str) -> bool {
        matches!(self.shape(), Shape::Object { fields, others: None } if !fields.contains_key(name))
    }

    pub fn field_names(self) -> impl Iterator<Item = &'a Str> {
        let fields = if let Shape::Object { fields, .. } = self.shape() { Some(fields) } else { None };
        fields.into_iter().flat_map(BTreeMap::keys)
    }
}
