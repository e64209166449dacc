//! Works out what a scalar means to sigs.k8s.io/yaml, which kubectl, Helm and the API server read YAML with.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Problem;
use crate::model::{Str, Value, shared};

/// A scalar before it is fitted into JSON, which treats keys and values differently.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    Text,
    Null,
    Bool(bool),
    Int(i64),
    /// A whole number that only fits unsigned.
    Unsigned(u64),
    Float(f64),
}

pub(super) struct Scalar {
    pub text: String,
    pub meaning: Meaning,
}

#[expect(clippy::cast_precision_loss, reason = "Kubernetes loses the same precision")]
impl Scalar {
    pub fn new(text: String, tag: Option<&str>, is_plain: bool) -> Result<Scalar, Problem> {
        let Some(tag) = tag else {
            return Ok(Scalar {
                meaning: if is_plain { resolve(&text) } else { Meaning::Text },
                text,
            });
        };
        let meaning = match (
            tag.strip_prefix("tag:yaml.org,2002:").unwrap_or_default(),
            resolve(&text),
        ) {
            ("binary", _) => {
                let bytes = BASE64_STANDARD
                    .decode(text.replace(['\r', '\n'], ""))
                    .map_err(|_| Problem::WrongTag)?;
                return Ok(Scalar {
                    text: String::from_utf8_lossy(&bytes).into_owned(),
                    meaning: Meaning::Text,
                });
            }
            ("null", meaning @ Meaning::Null)
            | ("bool", meaning @ Meaning::Bool(_))
            | ("int", meaning @ (Meaning::Int(_) | Meaning::Unsigned(_)))
            | ("float", meaning @ Meaning::Float(_)) => meaning,
            ("float", Meaning::Int(number)) => Meaning::Float(number as f64),
            ("null" | "bool" | "int" | "float", _) => return Err(Problem::WrongTag),
            _ => Meaning::Text,
        };
        Ok(Scalar { text, meaning })
    }

    /// Converts the scalar to a key. JSON's keys are strings, so `on` becomes "true" and `0644` becomes "420".
    pub fn into_key(self) -> Option<Str> {
        match self.meaning {
            Meaning::Text => Some(shared(&self.text)),
            Meaning::Bool(flag) => Some(flag.to_string().into()),
            Meaning::Int(number) => Some(number.to_string().into()),
            Meaning::Float(number) => Some(float_key(number).into()),
            Meaning::Null | Meaning::Unsigned(_) => None,
        }
    }

    /// Returns the value, and its spelling if that is not how it prints.
    pub fn into_value(self) -> (Value, Option<Str>) {
        let value = match self.meaning {
            Meaning::Text => return (Value::Str(shared(&self.text)), None),
            Meaning::Null => return (Value::Null, None),
            Meaning::Bool(flag) => Value::Bool(flag),
            Meaning::Int(number) => Value::Int(number),
            Meaning::Unsigned(number) => Value::Float(number as f64),
            // A float passes through JSON as its shortest digits, which are then read as an integer if they can be.
            Meaning::Float(number) => number.to_string().parse().map_or(Value::Float(number), Value::Int),
        };
        let spelling = if value.to_json() == self.text {
            None
        } else {
            Some(self.text.into())
        };
        (value, spelling)
    }
}

/// Works out what text without quotes or a tag stands for.
pub(super) fn resolve(text: &str) -> Meaning {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Meaning::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Meaning::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Meaning::Bool(false),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Meaning::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Meaning::Float(f64::NEG_INFINITY),
        ".nan" | ".NaN" | ".NAN" => Meaning::Float(f64::NAN),
        _ => number(text).unwrap_or(Meaning::Text),
    }
}

fn number(text: &str) -> Option<Meaning> {
    match text.as_bytes().first()? {
        b'0'..=b'9' | b'+' | b'-' => {}
        // These go straight to Go's float parser, which takes an underscore only between digits.
        b'.' if text
            .split('_')
            .skip(1)
            .all(|part| part.starts_with(|c: char| c.is_ascii_digit()))
            && text
                .rsplit('_')
                .skip(1)
                .all(|part| part.ends_with(|c: char| c.is_ascii_digit())) => {}
        _ => return None,
    }
    let text = text.replace('_', "");
    integer(&text).or_else(|| {
        text.parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
            .map(Meaning::Float)
    })
}

/// Reads Go's integer syntax, where a leading zero means octal.
fn integer(text: &str) -> Option<Meaning> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with(['+', '-']) {
        return i64::from_str_radix(text.strip_prefix("0b")?, 2).ok().map(Meaning::Int);
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    let signed = if text.starts_with('-') {
        -i128::from(magnitude)
    } else {
        magnitude.into()
    };
    match i64::try_from(signed) {
        Ok(number) => Some(Meaning::Int(number)),
        Err(_) if unsigned == text => Some(Meaning::Unsigned(magnitude)),
        Err(_) => None,
    }
}

/// Formats as Go's `%g` does at single precision.
#[expect(clippy::cast_possible_truncation, reason = "Kubernetes loses the same precision")]
fn float_key(number: f64) -> String {
    let number = number as f32;
    if !number.is_finite() {
        return number
            .to_string()
            .to_lowercase()
            .replace("inf", ".inf")
            .replace("nan", ".nan");
    }
    let scientific = format!("{number:e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => number.to_string(),
    }
}
