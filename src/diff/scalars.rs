//! When two differently spelled scalars mean the same.

use super::quantity::Quantity;
use crate::model::{ObjectKey, Path, Schema, Shape, Value};

/// The maps whose values are quantities, and the fields that are one. They are used where there is no schema.
const QUANTITY_MAPS: &[&str] = &[
    "limits",
    "requests",
    "hard",
    "capacity",
    "overhead",
    "podFixed",
    "max",
    "min",
    "default",
    "defaultRequest",
    "maxLimitRequestRatio",
    "minAllowed",
    "maxAllowed",
];
const QUANTITY_FIELDS: &[&str] = &[
    "sizeLimit",
    "divisor",
    "averageValue",
    "target.value",
    "targetAverageValue",
    "targetValue",
];

/// Maps that hold free text, in which `60s` and `1m` are different things.
const TEXT_MAPS: &[&str] = &["labels", "annotations", "matchLabels", "env", "data", "args"];

/// Whether the server stores `declared`, at that place, as `live`.
pub fn are_equal(key: &ObjectKey, path: &Path, schema: Schema, declared: &Value, live: &Value) -> bool {
    if declared == live {
        return true;
    }
    let parent = path.fields().nth_back(1).unwrap_or_default();
    let is_quantity = || QUANTITY_MAPS.contains(&parent) || QUANTITY_FIELDS.iter().any(|field| path.ends_with(field));
    let is_bytes = || key.is_secret() && parent == "data" || parent == "binaryData" || path.ends_with("caBundle");
    match schema.shape() {
        Shape::Quantity => are_equal_quantities(declared, live),
        Shape::Bytes => are_equal_bytes(declared, live),
        Shape::Any if is_bytes() => are_equal_bytes(declared, live),
        Shape::Any if is_quantity() => are_equal_quantities(declared, live),
        // Go's controllers write `1h` back as `1h0m0s`.
        _ if !key.is_built_in() && !TEXT_MAPS.contains(&parent) && !TEXT_MAPS.contains(&path.last_field()) => {
            duration(declared).is_some_and(|declared| Some(declared) == duration(live))
        }
        _ => declared
            .time()
            .is_some_and(|time| key.is_built_in() && !TEXT_MAPS.contains(&parent) && Some(time) == live.time()),
    }
}

fn are_equal_quantities(declared: &Value, live: &Value) -> bool {
    let (Some(declared), Some(live)) = (Quantity::of(declared), Quantity::of(live)) else {
        return false;
    };
    // The server rounds resource amounts up to a thousandth.
    declared == live || declared.rounded_to_milli() == live
}

/// Whether two base64 texts are equal apart from line breaks, which Go's decoder skips.
fn are_equal_bytes(declared: &Value, live: &Value) -> bool {
    let (Some(declared), Some(live)) = (declared.as_str(), live.as_str()) else {
        return false;
    };
    let is_data = |byte: &u8| !matches!(byte, b'\n' | b'\r');
    declared.bytes().filter(is_data).eq(live.bytes().filter(is_data))
}

/// Parses a duration in Go's syntax, and returns it in nanoseconds.
fn duration(value: &Value) -> Option<i128> {
    const UNITS: [(&str, i128); 7] = [
        ("ns", 1),
        ("us", 1_000),
        ("µs", 1_000),
        ("ms", 1_000_000),
        ("s", SECOND),
        ("m", 60 * SECOND),
        ("h", 3600 * SECOND),
    ];
    const SECOND: i128 = 1_000_000_000;
    let mut rest = value.non_empty()?;
    let mut total: i128 = 0;
    while !rest.is_empty() && rest != "0" {
        let (number, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let (unit, nanoseconds) = UNITS.iter().find(|(unit, _)| after.starts_with(unit))?;
        total = total.checked_add(Quantity::parse(number)?.nanos().checked_mul(*nanoseconds)? / SECOND)?;
        rest = &after[unit.len()..];
    }
    Some(total)
}
