//! The functions of Go and Sprig that charts use most. Any other one gives an unknown result.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::datum::{Datum, RANDOM, UNKNOWN};
use crate::model::Value;
use crate::yaml;

/// The functions that make up a new value at each render. Certificates are left out: a chart that makes one also hands
/// out the authority that goes with it.
const GENERATORS: &[&str] = &[
    "randAlphaNum",
    "randAlpha",
    "randNumeric",
    "randAscii",
    "randBytes",
    "randInt",
    "uuidv4",
    "genPrivateKey",
];

/// The limit on a count. No indentation or loop of a real chart comes near it.
const MAX_COUNT: i64 = 1000;

pub fn call(name: &str, arguments: &[Datum]) -> Datum {
    let result = choose(name, arguments)
        .or_else(|| join_text(name, arguments))
        .or_else(|| {
            if arguments.iter().any(Datum::is_unknown) {
                return None;
            }
            compare(name, arguments)
                .or_else(|| edit_text(name, arguments))
                .or_else(|| collect(name, arguments))
        });
    result.unwrap_or_else(|| {
        let is_random = GENERATORS.contains(&name) || arguments.iter().any(Datum::is_random);
        if is_random {
            RANDOM.to_string().into()
        } else {
            Datum::unknown()
        }
    })
}

/// Runs the functions that hand an argument on, so it need not be known.
fn choose(name: &str, arguments: &[Datum]) -> Option<Datum> {
    let pick = |test: &Datum, yes: &Datum, no: &Datum| Some(if test.is_true()? { yes.clone() } else { no.clone() });
    match (name, arguments) {
        ("default", [fallback, given]) => pick(given, given, fallback),
        ("ternary", [yes, no, test]) => pick(test, yes, no),
        ("not" | "empty", [given]) => Some((!given.is_true()?).into()),
        ("required", [_, given]) | ("default", [given]) => Some(given.clone()),
        ("coalesce", _) => {
            let first = arguments.iter().find(|given| given.is_true() != Some(false));
            Some(first.cloned().unwrap_or(Datum::NULL))
        }
        ("list" | "tuple", _) => Some(Datum::List(arguments.into())),
        ("dict", _) => Some(Datum::map(
            arguments.chunks_exact(2).map(|pair| (pair[0].text(), pair[1].clone())),
        )),
        ("set", [whole @ Datum::Map(map), name, given]) => {
            map.entries.borrow_mut().insert(name.text().into(), given.clone());
            Some(whole.clone())
        }
        _ => None,
    }
}

/// Runs the functions that keep an unknown part of a text in its place.
fn join_text(name: &str, arguments: &[Datum]) -> Option<Datum> {
    let each = |write: fn(String) -> String| {
        let given = arguments.iter().filter(|it| !matches!(it, Datum::Scalar(Value::Null)));
        given.map(|it| write(it.text())).collect::<Vec<_>>().join(" ")
    };
    let text = match (name, arguments) {
        ("quote", _) => each(|text| Value::Str(text.into()).to_json()),
        ("squote", _) => each(|text| format!("'{text}'")),
        ("cat", _) => each(|text| text),
        ("print" | "toString", _) => arguments.iter().map(Datum::text).collect(),
        ("printf", [format, rest @ ..]) => printf(&format.text(), rest)?,
        ("indent" | "nindent", [width, text]) => {
            let margin = " ".repeat(count(width)?);
            let start = if name == "nindent" { "\n" } else { "" };
            format!("{start}{margin}{}", text.text().replace('\n', &format!("\n{margin}")))
        }
        ("trim", [text]) => text.text().trim().into(),
        ("trimSuffix", [end, text]) => text
            .text()
            .strip_suffix(&end.text())
            .map_or_else(|| text.text(), Into::into),
        ("trimPrefix", [start, text]) => text
            .text()
            .strip_prefix(&start.text())
            .map_or_else(|| text.text(), Into::into),
        ("trunc", [length, text]) => text.text().chars().take(count(length)?).collect(),
        ("join", [separator, Datum::List(items)]) => items
            .iter()
            .map(Datum::text)
            .collect::<Vec<_>>()
            .join(&separator.text()),
        _ => return None,
    };
    Some(text.into())
}

fn printf(format: &str, arguments: &[Datum]) -> Option<String> {
    let (mut text, mut chars, mut arguments) = (String::new(), format.chars(), arguments.iter());
    while let Some(c) = chars.next() {
        if c != '%' {
            text.push(c);
            continue;
        }
        match chars.next()? {
            '%' => text.push('%'),
            // Go prints a complaint in place of anything but a string.
            's' => match arguments.next()? {
                Datum::Scalar(Value::Str(given)) => text += given,
                _ => text.push(UNKNOWN),
            },
            'v' | 'd' => text += &arguments.next()?.text(),
            'q' => text += &Value::Str(arguments.next()?.text().into()).to_json(),
            _ => return None,
        }
    }
    Some(text)
}

fn compare(name: &str, arguments: &[Datum]) -> Option<Datum> {
    let numbers = || arguments.iter().map(Datum::whole_number).collect::<Option<Vec<_>>>();
    let order = || numbers().map(|numbers| numbers[0].cmp(&numbers[1]));
    let is_among = |one: &Datum, others: &[Datum]| others.iter().any(|other| other.to_value() == one.to_value());
    Some(match (name, arguments) {
        ("eq", [one, others @ ..]) => is_among(one, others).into(),
        ("ne", [one, others @ ..]) => (!is_among(one, others)).into(),
        ("has", [one, list]) => is_among(one, list.items()).into(),
        ("lt", [_, _]) => order()?.is_lt().into(),
        ("le", [_, _]) => order()?.is_le().into(),
        ("gt", [_, _]) => order()?.is_gt().into(),
        ("ge", [_, _]) => order()?.is_ge().into(),
        ("kindOf", [given]) => kind(given)?.into(),
        ("kindIs", [wanted, given]) => match kind(given) {
            Some(kind) => (kind == wanted.text()).into(),
            None if wanted.text().starts_with("float") || wanted.text().starts_with("int") => return None,
            None => false.into(),
        },
        ("typeIs", [wanted, given]) if ["string", "bool"].contains(&&*wanted.text()) => {
            (kind(given) == Some(&wanted.text())).into()
        }
        ("int" | "int64" | "float64" | "atoi", [given]) => given.whole_number()?.into(),
        ("add1", [given]) => given.whole_number()?.checked_add(1)?.into(),
        ("add", _) => numbers()?.into_iter().try_fold(0, i64::checked_add)?.into(),
        ("mul", _) => numbers()?.into_iter().try_fold(1, i64::checked_mul)?.into(),
        ("sub", [from, less]) => from.whole_number()?.checked_sub(less.whole_number()?)?.into(),
        ("div", [whole, by]) => whole.whole_number()?.checked_div(by.whole_number()?)?.into(),
        ("max", _) => numbers()?.into_iter().max()?.into(),
        ("min", _) => numbers()?.into_iter().min()?.into(),
        _ => return None,
    })
}

/// Returns Go's name for the datum's kind, or `None` for a number: whether it is an `int64` or a `float64` depends on
/// how the user gave it.
fn kind(datum: &Datum) -> Option<&'static str> {
    match datum {
        Datum::Map(_) => Some("map"),
        Datum::List(_) => Some("slice"),
        Datum::Scalar(Value::Str(_)) => Some("string"),
        Datum::Scalar(Value::Bool(_)) => Some("bool"),
        Datum::Scalar(Value::Null) => Some("invalid"),
        Datum::Scalar(_) => None,
    }
}

fn edit_text(name: &str, arguments: &[Datum]) -> Option<Datum> {
    let texts: Vec<_> = arguments.iter().map(Datum::text).collect();
    Some(match (name, &texts[..]) {
        ("lower", [text]) => text.to_lowercase().into(),
        ("upper", [text]) => text.to_uppercase().into(),
        ("replace", [old, new, text]) if text.len().saturating_mul(new.len()) < 1 << 24 => {
            text.replace(old, new).into()
        }
        ("trimAll", [set, text]) => text.trim_matches(|c| set.contains(c)).into(),
        ("contains", [part, text]) => text.contains(part).into(),
        ("hasPrefix", [start, text]) => text.starts_with(start).into(),
        ("hasSuffix", [end, text]) => text.ends_with(end).into(),
        ("splitList", [separator, text]) => Datum::List(text.split(separator).map(Datum::from).collect()),
        ("b64enc", [text]) => BASE64_STANDARD.encode(text).into(),
        ("b64dec", [text]) => String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok()?.into(),
        ("fromYaml" | "fromYamlArray" | "fromJson" | "fromJsonArray", [text]) => {
            Datum::new(&yaml::parse(text).ok()?, None)
        }
        ("toYaml", [_]) => yaml::write(&arguments[0].to_value()?).trim_end_matches('\n').into(),
        ("toJson" | "toRawJson", [_]) => arguments[0].to_value()?.to_json().into(),
        _ => return None,
    })
}

fn collect(name: &str, arguments: &[Datum]) -> Option<Datum> {
    let list = |items: Vec<Datum>| Datum::List(items.into());
    Some(match (name, arguments) {
        ("len", [given @ Datum::Scalar(_)]) => i64::try_from(given.text().len()).ok()?.into(),
        ("len", [given]) => i64::try_from(given.items().len() + given.entries().len()).ok()?.into(),
        ("hasKey", [map, name]) => map.get(&name.text()).is_some().into(),
        ("keys", [map]) => list(map.entries().iter().map(|(name, _)| name.as_str().into()).collect()),
        ("pick" | "omit", [map, names @ ..]) => {
            let is_named = |field: &str| names.iter().any(|name| name.text() == field);
            Datum::map(
                map.entries()
                    .into_iter()
                    .filter(|(field, _)| is_named(field) == (name == "pick")),
            )
        }
        ("unset", [whole @ Datum::Map(map), name]) => {
            map.entries.borrow_mut().remove(&*name.text());
            whole.clone()
        }
        ("deepCopy", [given]) => Datum::new(&given.to_value()?, None),
        ("merge" | "mergeOverwrite", [into, others @ ..]) => {
            for other in others {
                merge(into, &other.to_value()?, name == "mergeOverwrite");
            }
            into.clone()
        }
        ("first", [given]) => given.items().first()?.clone(),
        ("last", [given]) => given.items().last()?.clone(),
        ("append", [given, item]) => list([given.items(), std::slice::from_ref(item)].concat()),
        ("concat", _) => list(arguments.iter().flat_map(Datum::items).cloned().collect()),
        ("compact", [given]) => list(
            given
                .items()
                .iter()
                .filter(|it| it.is_true() != Some(false))
                .cloned()
                .collect(),
        ),
        ("sortAlpha", [given]) => {
            let mut items = given.items().to_vec();
            items.sort_by_key(Datum::text);
            list(items)
        }
        ("until", [end]) => list((0..).take(count(end)?).map(|number: i64| number.into()).collect()),
        _ => return None,
    })
}

fn merge(into: &Datum, from: &Value, overwrites: bool) {
    let Datum::Map(map) = into else { return };
    for (name, value) in from.entries() {
        match into.get(name) {
            Some(own @ Datum::Map(_)) if value.as_map().is_some() => merge(&own, value, overwrites),
            Some(own) if !overwrites && own.is_true() != Some(false) => {}
            _ => drop(map.entries.borrow_mut().insert(name.clone(), Datum::new(value, None))),
        }
    }
}

fn count(given: &Datum) -> Option<usize> {
    usize::try_from(given.whole_number().filter(|count| *count <= MAX_COUNT)?).ok()
}
