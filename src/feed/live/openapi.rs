//! Cuts an OpenAPI document, v2 or v3, down to what a comparison needs.
//!
//! An object is closed only where the server is sure to drop what the schema does not name. Anything doubtful is
//! `Shape::Any`, which raises no alarm.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::model::{NodeId, ScalarType, SchemaNode, Schemas, Shape, Str, Value, split_api_version};

const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";
const QUANTITY: &str = "io.k8s.apimachinery.pkg.api.resource.Quantity";

/// The unit suffixes in the pattern that controller-gen writes for a quantity.
const QUANTITY_PATTERN: &str = "[KMGTPE]i";

/// The nodes that every field of a plain shape shares. Their positions are their ids.
const PLAIN: [(Shape, Option<ScalarType>); 8] = [
    (Shape::Any, None),
    (Shape::Scalar, Some(ScalarType::String)),
    (Shape::Scalar, Some(ScalarType::Integer)),
    (Shape::Scalar, Some(ScalarType::Number)),
    (Shape::Scalar, Some(ScalarType::Boolean)),
    (Shape::Scalar, None),
    (Shape::Quantity, None),
    (Shape::Bytes, None),
];
const ANY: NodeId = 0;
const STRING: NodeId = 1;

/// The definitions stay text until a kind reaches them.
pub struct Document {
    definitions: HashMap<Str, Box<RawValue>>,
    /// Each kind, and the name of its definition.
    kinds: Vec<(Gvk, Str)>,
    is_v3: bool,
}

#[derive(Deserialize)]
struct Gvk {
    #[serde(default)]
    group: Str,
    version: Str,
    kind: Str,
}

impl Document {
    pub fn parse(json: &[u8]) -> serde_json::Result<Document> {
        #[derive(Deserialize)]
        struct Wire {
            definitions: Option<HashMap<Str, Box<RawValue>>>,
            components: Option<Components>,
        }
        #[derive(Deserialize)]
        struct Components {
            schemas: Option<HashMap<Str, Box<RawValue>>>,
        }
        #[derive(Deserialize)]
        struct Marks {
            #[serde(rename = "x-kubernetes-group-version-kind")]
            kinds: Vec<Gvk>,
        }

        let Wire {
            definitions,
            components,
        } = serde_json::from_slice(json)?;
        let is_v3 = definitions.is_none();
        let definitions = definitions
            .or(components.and_then(|components| components.schemas))
            .unwrap_or_default();
        let mut kinds = Vec::new();
        // The machinery's own types, such as DeleteOptions, claim a kind in every group.
        for (name, text) in definitions
            .iter()
            .filter(|(name, _)| !name.starts_with("io.k8s.apimachinery."))
        {
            let marks = serde_json::from_str(text.get()).map(|marks: Marks| marks.kinds);
            kinds.extend(marks.into_iter().flatten().map(|gvk| (gvk, name.clone())));
        }
        kinds.sort_by(|(_, one), (_, other)| one.cmp(other));
        Ok(Document {
            definitions,
            kinds,
            is_v3,
        })
    }

    /// Returns the schemas of this API version, or `None` if the document has no kind of that version.
    pub fn schemas(&self, api_version: &str) -> Option<Schemas> {
        let (group, version) = split_api_version(api_version);
        let nodes = PLAIN
            .map(|(shape, scalar)| SchemaNode {
                shape,
                scalar,
                ..SchemaNode::default()
            })
            .into();
        let mut builder = Builder {
            document: self,
            nodes,
            built: HashMap::default(),
            copies: Vec::new(),
        };
        let mut kinds = BTreeMap::new();
        for (gvk, name) in self
            .kinds
            .iter()
            .filter(|(gvk, _)| gvk.group == group && gvk.version == version)
        {
            // A custom resource's definition is named after its group, backwards; a Go type's after its package.
            let custom_name = group
                .rsplit('.')
                .chain([version, &gvk.kind])
                .collect::<Vec<_>>()
                .join(".");
            let place = Surroundings {
                is_custom: *name == custom_name,
                is_resource: true,
                keeps_unknown: false,
            };
            kinds.insert(gvk.kind.clone(), builder.definition(name, place));
        }
        for (copy, original) in builder.copies {
            let SchemaNode {
                shape, scalar, atomic, ..
            } = builder.nodes[original as usize].clone();
            let copy = &mut builder.nodes[copy as usize];
            (copy.shape, copy.scalar) = (shape, scalar);
            copy.atomic |= atomic;
        }
        (!kinds.is_empty()).then_some(Schemas {
            nodes: builder.nodes,
            kinds,
        })
    }
}

/// One schema as it is published. Descriptions, which are most of a document, are skipped unread.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "it mirrors what the server sends")]
struct Published<'a> {
    #[serde(rename = "$ref")]
    reference: Option<&'a str>,
    #[serde(borrow)]
    all_of: Vec<Published<'a>>,
    r#type: &'a str,
    format: &'a str,
    #[serde(borrow)]
    pattern: Cow<'a, str>,
    default: Option<Value>,
    nullable: bool,
    properties: BTreeMap<Str, Published<'a>>,
    /// The value of `additionalProperties`, which is a schema or a boolean.
    additional_properties: Option<&'a RawValue>,
    items: Option<Box<Published<'a>>>,
    #[serde(rename = "x-kubernetes-list-type")]
    list_type: &'a str,
    #[serde(rename = "x-kubernetes-map-type")]
    map_type: &'a str,
    #[serde(rename = "x-kubernetes-list-map-keys")]
    list_map_keys: Vec<Str>,
    #[serde(rename = "x-kubernetes-patch-merge-key")]
    patch_merge_key: Option<Str>,
    #[serde(rename = "x-kubernetes-patch-strategy")]
    patch_strategy: &'a str,
    #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
    preserves_unknown_fields: bool,
    #[serde(rename = "x-kubernetes-embedded-resource")]
    is_embedded_resource: bool,
    #[serde(rename = "x-kubernetes-int-or-string")]
    is_int_or_string: bool,
    #[serde(rename = "x-kubernetes-validations")]
    validations: Vec<Validation>,
}

#[derive(Deserialize)]
struct Validation {
    rule: String,
}

/// What a schema's surroundings say about it.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    is_custom: bool,
    is_resource: bool,
    /// A list that preserves unknown fields does so in its items.
    keeps_unknown: bool,
}

struct Builder<'a> {
    document: &'a Document,
    nodes: Vec<SchemaNode>,
    built: HashMap<&'a str, NodeId>,
    /// Fields that add a default or a rule to a definition, whose shape may be unfinished when they are met.
    copies: Vec<(NodeId, NodeId)>,
}

impl Builder<'_> {
    fn definition(&mut self, name: &str, place: Surroundings) -> NodeId {
        if let Some(id) = self.built.get(name) {
            return *id;
        }
        let Some((name, text)) = self.document.definitions.get_key_value(name) else {
            return ANY;
        };
        // It is registered first, since it may refer to itself.
        let id = self.add(SchemaNode::default());
        self.built.insert(name, id);
        if name == QUANTITY {
            self.nodes[id as usize].shape = Shape::Quantity;
        } else if let Ok(published) = serde_json::from_str::<Published>(text.get()) {
            let shape = self.shape(&published, place);
            self.nodes[id as usize] = published.node(shape, None);
        }
        id
    }

    fn node(&mut self, published: &Published, place: Surroundings) -> NodeId {
        // Go's generator gives every field that is not a pointer its zero as a default, which no server applies.
        let default = published
            .default
            .clone()
            .filter(|default| place.is_custom || !default.is_zero());
        let is_bare = default.is_none()
            && !published.is_immutable()
            && published.map_type != "atomic"
            && !published.is_nullable();
        if let Some(name) = published.referenced_name() {
            let original = self.definition(name, Surroundings::default());
            if is_bare {
                return original;
            }
            let copy = self.add(published.node(Shape::Any, default));
            self.copies.push((copy, original));
            return copy;
        }
        let node = published.node(self.shape(published, place), default);
        let shared = (0..)
            .zip(&PLAIN)
            .find(|(_, (shape, scalar))| is_bare && *shape == node.shape && *scalar == node.scalar);
        shared.map_or_else(|| self.add(node), |(id, _)| id)
    }

    fn shape(&mut self, published: &Published, place: Surroundings) -> Shape {
        let keeps_unknown = place.keeps_unknown || published.preserves_unknown_fields;
        match (published.r#type, &published.items) {
            _ if published.pattern.contains(QUANTITY_PATTERN) => Shape::Quantity,
            _ if published.is_int_or_string || published.format == "int-or-string" => Shape::Scalar,
            ("string", _) if published.format == "byte" => Shape::Bytes,
            ("string" | "integer" | "number" | "boolean", _) => Shape::Scalar,
            ("array", Some(items)) => {
                let keys = match &published.list_map_keys[..] {
                    [] => published.patch_merge_key.iter().cloned().collect(),
                    keys => keys.to_vec(),
                };
                let is_merged = published.patch_strategy.split(',').any(|strategy| strategy == "merge");
                let items = self.node(
                    items,
                    Surroundings {
                        is_resource: false,
                        keeps_unknown,
                        ..place
                    },
                );
                let set = published.list_type == "set" || (is_merged && keys.is_empty() && items == STRING);
                Shape::List { items, keys, set }
            }
            ("object", _) => self.object(published, Surroundings { keeps_unknown, ..place }),
            _ if place.is_resource || !published.properties.is_empty() => {
                self.object(published, Surroundings { keeps_unknown, ..place })
            }
            _ => Shape::Any,
        }
    }

    fn object(&mut self, published: &Published, place: Surroundings) -> Shape {
        let inner = Surroundings {
            is_custom: place.is_custom,
            ..Surroundings::default()
        };
        let mut fields: BTreeMap<_, _> = published
            .properties
            .iter()
            .map(|(name, field)| (name.clone(), self.node(field, inner)))
            .collect();
        let mut others = published
            .additional_properties
            .map(|text| serde_json::from_str(text.get()).map_or(ANY, |values: Published| self.node(&values, inner)));
        let is_resource = place.is_resource || published.is_embedded_resource;
        // Only v3 publishes a custom resource's schema as it is. Elsewhere, no properties means that they are not told.
        let is_told = !fields.is_empty() || (place.is_custom && self.document.is_v3 && !is_resource);
        if place.keeps_unknown || !is_told {
            others = others.or(Some(ANY));
        }
        if is_resource {
            let metadata = self.definition(OBJECT_META, Surroundings::default());
            fields.extend([("apiVersion".into(), STRING), ("kind".into(), STRING)]);
            if place.is_custom {
                fields.insert("metadata".into(), metadata);
            }
        }
        if fields.is_empty() && others == Some(ANY) {
            Shape::Any
        } else {
            Shape::Object { fields, others }
        }
    }

    fn add(&mut self, node: SchemaNode) -> NodeId {
        self.nodes.push(node);
        NodeId::try_from(self.nodes.len() - 1).unwrap_or(ANY)
    }
}

impl<'a> Published<'a> {
    fn node(&self, shape: Shape, default: Option<Value>) -> SchemaNode {
        let scalar = match self.r#type {
            _ if shape != Shape::Scalar || self.is_int_or_string || self.format == "int-or-string" => None,
            "string" => Some(ScalarType::String),
            "integer" => Some(ScalarType::Integer),
            "number" => Some(ScalarType::Number),
            "boolean" => Some(ScalarType::Boolean),
            _ => None,
        };
        SchemaNode {
            shape,
            default,
            immutable: self.is_immutable(),
            scalar,
            atomic: self.map_type == "atomic",
            nullable: self.is_nullable(),
        }
    }

    /// Returns the name of the definition that this schema refers to. v3 wraps a reference in `allOf` to give it a
    /// description or a default.
    fn referenced_name(&self) -> Option<&'a str> {
        self.reference
            .or_else(|| self.all_of.iter().find_map(|part| part.reference))?
            .rsplit('/')
            .next()
    }

    /// Whether the field may be null. OpenAPI v2 has no word for that, and leaves out the type of such a field instead.
    fn is_nullable(&self) -> bool {
        self.nullable || self.r#type.is_empty() && self.referenced_name().is_none() && !self.is_int_or_string
    }

    fn is_immutable(&self) -> bool {
        let is_unchanged = |rule: String| rule == "self==oldSelf" || rule == "oldSelf==self";
        self.validations
            .iter()
            .any(|validation| is_unchanged(validation.rule.split_whitespace().collect()))
    }
}
