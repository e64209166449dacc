//! Finds the places where a whole number of the values was printed with an exponent.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::Subject;
use crate::model::{Path, Step, Str, Trail, Value};
use crate::template::Key;

/// From this number up, Go prints a float with an exponent, and Helm reads every number of a values file as a float.
const SMALLEST: u64 = 1_000_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mangled {
    /// The position among the manifest's objects, and then its hooks.
    pub object: usize,
    /// The steps to the field, with a list item's position as its name.
    pub field: Key,
    pub value: Key,
    /// Whether the user gave the value. It is false for one of the chart's defaults.
    pub is_users: bool,
}

impl Mangled {
    pub fn path_in(&self, body: &Value) -> Path {
        self.field.0.iter().fold(Path::default(), |path, name| {
            let items = path.find(body).map_or(&[][..], Value::items);
            let item = name
                .parse()
                .ok()
                .and_then(|index: usize| Some(Step::item(index, items.get(index)?)));
            path.then(item.unwrap_or_else(|| Step::Field(name.clone())))
        })
    }
}

struct Number {
    spelling: String,
    key: Key,
    is_users: bool,
}

pub(super) fn find(subject: &Subject) -> Vec<Mangled> {
    let mut numbers = large_numbers(subject.values, true);
    numbers.extend(
        large_numbers(subject.defaults, false)
            .into_iter()
            .filter(|it| it.key.find(subject.values).is_none()),
    );
    if numbers.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (object, declared) in subject.objects.iter().chain(subject.hooks).enumerate() {
        let key = declared.key("");
        Trail::walk(&declared.body, &mut |trail| {
            let Some(mut text) = trail.value.as_str() else {
                return !key.is_definition();
            };
            let decoded;
            if key.is_secret() && trail.parent_field() == "data" {
                decoded = BASE64_STANDARD.decode(text).unwrap_or_default();
                text = std::str::from_utf8(&decoded).unwrap_or_default();
            }
            if text.contains("e+")
                && let Some(number) = likeliest(&numbers, text, trail)
                && !is_written_so(subject, &number.spelling)
            {
                found.push(Mangled {
                    object,
                    field: steps(trail),
                    value: number.key.clone(),
                    is_users: number.is_users,
                });
            }
            false
        });
    }
    found
}

/// Picks, among several keys with the same number, the one that is named like the field.
fn likeliest<'n>(numbers: &'n [Number], text: &str, trail: &Trail) -> Option<&'n Number> {
    let plain = |text: &str| text.to_lowercase().replace(['_', '-'], "");
    let context = plain(&format!("{} {text}", trail.path()));
    let printed = numbers.iter().filter(|number| holds_number(text, &number.spelling));
    printed.min_by_key(|number| !context.contains(&plain(number.key.name())))
}

fn holds_number(text: &str, spelling: &str) -> bool {
    text.match_indices(spelling).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + spelling.len()..]);
        let is_digit = |c: char| c.is_ascii_digit();
        let is_fraction = !spelling.contains('.') && before.strip_suffix('.').is_some_and(|it| it.ends_with(is_digit));
        !before.ends_with(is_digit) && !after.starts_with(is_digit) && !is_fraction
    })
}

/// Whether somebody typed the exponent, in a value or in the chart.
fn is_written_so(subject: &Subject, spelling: &str) -> bool {
    let mut is_in_values = false;
    for values in [subject.values, subject.defaults] {
        Trail::walk(values, &mut |trail| {
            is_in_values |= holds_number(trail.value.text(), spelling);
            true
        });
    }
    is_in_values
        || (subject.templates)()
            .iter()
            .chain(&(subject.files)())
            .any(|(_, text)| holds_number(text, spelling))
}

fn large_numbers(values: &Value, is_users: bool) -> Vec<Number> {
    let mut numbers = Vec::new();
    Trail::walk(values, &mut |trail| {
        let spelling = match *trail.value {
            Value::Int(number) if number.unsigned_abs() >= SMALLEST => with_exponent(as_float(number)),
            Value::Float(number) if number.fract() == 0.0 => with_exponent(number),
            _ => return true,
        };
        // A list is set whole, so its own key is the one to name.
        let key = Key(trail.path().0.iter().map_while(Step::field).map(Str::from).collect());
        numbers.push(Number {
            spelling,
            key,
            is_users,
        });
        false
    });
    numbers
}

#[expect(clippy::cast_precision_loss, reason = "Helm loses the same digits")]
fn as_float(number: i64) -> f64 {
    number as f64
}

/// Writes the number as Go prints it, without its sign: `2.5e+06`.
fn with_exponent(number: f64) -> String {
    let printed = format!("{:e}", number.abs());
    let (digits, exponent) = printed.split_once('e').unwrap_or_default();
    format!("{digits}e+{exponent:0>2}")
}

fn steps(trail: &Trail) -> Key {
    let name = |step: Step| match step {
        Step::Field(name) => name,
        Step::Item { index, .. } => index.to_string().into(),
    };
    Key(trail.path().0.into_iter().map(name).collect())
}
