//! Holds a manifest against its schema, as the server does when it decodes one.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::field::Field;
use super::{Apply, Method, Reason, Refusal};
use crate::diff::quantity::Quantity;
use crate::model::{Path, ScalarType, Schema, Shape, Step, Value};

/// Before this version Helm checks a manifest against the schema itself. Later it leaves that to the server, which only
/// warns of an unknown field in a patch.
pub const HELM_VALIDATES_UNTIL: u32 = 25;

pub const STRING: &str = "a string";

pub(super) fn check(apply: &Apply) -> Vec<Refusal> {
    let refuses_unknown = match apply.method {
        Method::HelmPatch => apply.is_server_older_than(HELM_VALIDATES_UNTIL),
        Method::KubectlPatch => false,
        Method::ServerSide { .. } => true,
    };
    let mut check = TypeCheck {
        apply,
        refuses_unknown,
        path: Path::default(),
        refusals: Vec::new(),
    };
    check.value(apply.schema, apply.new);
    check.refusals
}

struct TypeCheck<'a> {
    apply: &'a Apply<'a>,
    refuses_unknown: bool,
    path: Path,
    refusals: Vec<Refusal>,
}

impl TypeCheck<'_> {
    fn value(&mut self, schema: Schema, value: &Value) {
        if let Some(wanted) = wanted_instead(schema, value) {
            return self.refuse(Reason::WrongType(wanted));
        }
        if *schema.shape() == Shape::Any {
            return;
        }
        for (name, child) in value.entries() {
            self.path.0.push(Step::Field(name.clone()));
            if !schema.lacks(name) {
                self.value(schema.field(name), child);
            } else if self.refuses_unknown && (!child.is_null() || self.apply.is_server_side()) {
                self.refuse(Reason::UnknownField);
            }
            self.path.0.pop();
        }
        for (index, item) in value.items().iter().enumerate() {
            self.path.0.push(Step::item(index, item));
            self.value(schema.items(), item);
            self.path.0.pop();
        }
        // A patch lets a built-in list repeat a key. Server-side apply does not, and nor does a custom resource.
        if value.items().len() > 1 && (self.apply.is_server_side() || !self.apply.key.is_built_in()) {
            self.repeated_keys(schema, value);
        }
    }

    fn repeated_keys(&mut self, schema: Schema, list: &Value) {
        let field = Field {
            object: self.apply.key,
            schema,
            path: self.path.clone(),
        };
        let keys = field.item_keys(list);
        let Some(key) = keys.first() else { return };
        let identities: Vec<_> = list.items().iter().map(|item| field.identity(&keys, item)).collect();
        if let Some(index) = (1..identities.len()).find(|&index| identities[..index].contains(&identities[index])) {
            self.refuse(Reason::RepeatedKey(key.clone(), list.items()[index].get(key).clone()));
        }
    }

    fn refuse(&mut self, reason: Reason) {
        self.refusals.push(Refusal::new(self.path.clone(), reason));
    }
}

/// The type that the schema asks for, where the value is of another. A null fits every type.
fn wanted_instead(schema: Schema, value: &Value) -> Option<&'static str> {
    let (fits, wanted) = match (schema.shape(), schema.scalar_type()) {
        _ if value.is_null() => return None,
        (Shape::Any, _) => return None,
        (Shape::Object { .. }, _) => (value.as_map().is_some(), "a map"),
        (Shape::List { .. }, _) => (matches!(value, Value::List(_)), "a list"),
        (Shape::Quantity, _) => (Quantity::of(value).is_some(), "a quantity"),
        (Shape::Bytes, _) => (value.as_str().is_some_and(is_base64), "base64 text"),
        (Shape::Scalar, Some(ScalarType::String)) => (value.as_str().is_some(), STRING),
        (Shape::Scalar, Some(ScalarType::Integer)) => (value.as_int().is_some(), "a whole number"),
        (Shape::Scalar, Some(ScalarType::Number)) => (matches!(value, Value::Int(_) | Value::Float(_)), "a number"),
        (Shape::Scalar, Some(ScalarType::Boolean)) => (matches!(value, Value::Bool(_)), "true or false"),
        (Shape::Scalar, None) => (value.is_scalar(), "a single value"),
    };
    (!fits).then_some(wanted)
}

/// Whether the server can decode the text as base64. Go's decoder skips line breaks, and takes any bits at the end.
fn is_base64(text: &str) -> bool {
    let bytes: Vec<_> = text.bytes().filter(|byte| !matches!(byte, b'\n' | b'\r')).collect();
    matches!(
        BASE64_STANDARD.decode(bytes),
        Ok(_) | Err(base64::DecodeError::InvalidLastSymbol { .. })
    )
}
