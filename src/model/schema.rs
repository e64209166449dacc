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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SchemaNode {
    pub shape: Shape,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    /// Whether the field has a custom resource's `self == oldSelf` rule.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub immutable: bool,
    /// The scalar's type. It is `None` if the scalar may be of several types, as an int-or-string may, or if an older
    /// snapshot does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scalar: Option<ScalarType>,
    /// Whether this is a map that server-side apply replaces and owns as a whole.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub atomic: bool,
    /// Whether this is a custom resource's field that may be null.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub nullable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScalarType {
    String,
    Integer,
    Number,
    Boolean,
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
    Object {
        fields: BTreeMap<Str, NodeId>,
        others: Option<NodeId>,
    },
    /// `keys` identify an item; a list without them is compared whole. A `set` has no order.
    List { items: NodeId, keys: Vec<Str>, set: bool },
}

impl Schemas {
    pub fn of(&self, kind: &str) -> Schema<'_> {
        self.kinds.get(kind).map_or(Schema::UNKNOWN, |id| self.node(*id))
    }

    fn node(&self, id: NodeId) -> Schema<'_> {
        Schema {
            node: self.nodes.get(id as usize).map(|node| (self, node)),
            ..Schema::UNKNOWN
        }
    }
}

/// A place in a schema, or no schema at all: a comparison walks both the same way.
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    node: Option<(&'a Schemas, &'a SchemaNode)>,
    /// The same place in a custom kind's `openAPIV3Schema`, or null.
    definition: &'a Value,
}

impl<'a> Schema<'a> {
    pub const UNKNOWN: Schema<'static> = Schema {
        node: None,
        definition: &Value::Null,
    };

    /// Returns this schema with a custom kind's `definition`, from which it takes the defaults that it lacks.
    pub fn with_definition(self, definition: &'a Value) -> Schema<'a> {
        Schema { definition, ..self }
    }

    pub fn shape(self) -> &'a Shape {
        self.node.map_or(&Shape::Any, |(_, node)| &node.shape)
    }

    pub fn default_value(self) -> Option<&'a Value> {
        let defined = || Some(self.definition.get("default")).filter(|default| !default.is_null());
        self.node.and_then(|(_, node)| node.default.as_ref()).or_else(defined)
    }

    pub fn is_immutable(self) -> bool {
        self.node.is_some_and(|(_, node)| node.immutable)
    }

    pub fn scalar_type(self) -> Option<ScalarType> {
        self.node.and_then(|(_, node)| node.scalar)
    }

    pub fn is_atomic(self) -> bool {
        self.node.is_some_and(|(_, node)| node.atomic)
    }

    pub fn field(self, name: &str) -> Schema<'a> {
        let property = self
            .definition
            .get("properties")
            .as_map()
            .and_then(|properties| properties.get(name));
        let field = match (self.node, self.shape()) {
            (Some((all, _)), Shape::Object { fields, others }) => fields
                .get(name)
                .or(others.as_ref())
                .map_or(Schema::UNKNOWN, |id| all.node(*id)),
            _ => Schema::UNKNOWN,
        };
        field.with_definition(property.unwrap_or(self.definition.get("additionalProperties")))
    }

    pub fn items(self) -> Schema<'a> {
        let items = match (self.node, self.shape()) {
            (Some((all, _)), Shape::List { items, .. }) => all.node(*items),
            _ => Schema::UNKNOWN,
        };
        items.with_definition(self.definition.get("items"))
    }

    /// Whether the server is known to drop this field.
    pub fn lacks(self, name: &str) -> bool {
        matches!(self.shape(), Shape::Object { fields, others: None } if !fields.contains_key(name))
    }

    /// Whether the schema names this field. The keys of a map, and whatever a free-form field holds, have no name there.
    pub fn names(self, name: &str) -> bool {
        matches!(self.shape(), Shape::Object { fields, .. } if fields.contains_key(name))
    }

    /// Whether a custom resource is invalid with a null in this field. The server replaces a null that has a default.
    pub fn refuses_null(self, name: &str) -> bool {
        let field = self.field(name);
        let is_typed = self.names(name) || *field.shape() != Shape::Any;
        is_typed && field.default_value().is_none() && field.node.is_some_and(|(_, node)| !node.nullable)
    }

    pub fn field_names(self) -> impl Iterator<Item = &'a Str> {
        let fields = if let Shape::Object { fields, .. } = self.shape() {
            Some(fields)
        } else {
            None
        };
        fields.into_iter().flat_map(BTreeMap::keys)
    }
}
