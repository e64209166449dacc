//! The values that might declare an edit, the likeliest first. A trial decides.

use super::trial::Edit;
use crate::model::{Path, Step, Value};
use crate::template::{self, Key};

/// The most candidates to try, since each one costs a run of the template.
const MOST_CANDIDATES: usize = 60;

pub fn of(edit: &Edit) -> Vec<Value> {
    // What a Secret holds is never printed. And a null removes a default, but not a value of the user's own.
    let Some(live) = edit.path.find(edit.live) else {
        return Vec::new();
    };
    if edit.member.key.is_secret() {
        return Vec::new();
    }
    let mut candidates = Vec::new();
    if live.is_scalar() && edit.is_as_declared(edit.path) {
        candidates.extend(set_scalars(edit, live));
        candidates.extend(images(edit, live));
        candidates.extend(unset_scalars(edit, live));
    }
    candidates.extend(maps(edit));
    candidates.extend(lists(edit));
    let mut distinct = Vec::new();
    for candidate in candidates {
        if distinct.len() < MOST_CANDIDATES && !distinct.contains(&candidate) {
            distinct.push(candidate);
        }
    }
    distinct
}

/// The keys that the template reads, with their values, those that are named like `name` first.
fn keys_like<'e>(edit: &'e Edit, name: &str) -> Vec<(&'e Key, &'e Value)> {
    let mut keys: Vec<_> = edit
        .read
        .iter()
        .map(|key| (key, key.find(edit.values()).unwrap_or(&Value::Null)))
        .collect();
    keys.sort_by_key(|(key, _)| (!is_alike(key.name(), name), key.0[0] == "global"));
    keys
}

/// Whether one name holds the other, as `replicaCount` does `replicas`, and `LOG_LEVEL` does `level`.
fn is_alike(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|name| {
        name.to_lowercase()
            .replace(['_', '-'], "")
            .trim_end_matches('s')
            .to_owned()
    });
    one.contains(&other) || other.contains(&one)
}

/// What a field is known by: the name of its variable, or else its own.
fn name_of(path: &Path) -> String {
    match &path.0[..] {
        [.., Step::Item { keys, .. }, Step::Field(value)] if value == "value" && !keys.is_empty() => {
            keys[0].1.to_string()
        }
        _ => path.last_field().into(),
    }
}

/// Proposes keys whose value is the declared one, or the part of it that was edited.
fn set_scalars(edit: &Edit, live: &Value) -> Vec<Value> {
    let declared = edit.path.find(&edit.rendered).map(Value::to_string).unwrap_or_default();
    let (text, mut candidates) = (live.to_string(), Vec::new());
    for (key, value) in keys_like(edit, &name_of(edit.path)) {
        let part = value.to_string();
        if !value.is_scalar() || value.is_null() || part.is_empty() {
            continue;
        }
        for (at, _) in declared.match_indices(&part) {
            let edited = text
                .strip_prefix(&declared[..at])
                .and_then(|it| it.strip_suffix(&declared[at + part.len()..]));
            // Any key in front of an edited tag could swallow it, as `web:2` would turn `web` into `web:2`.
            let is_whole_word = |edited: &&str| part == declared || separators(edited) == separators(&part);
            candidates.extend(
                edited
                    .filter(is_whole_word)
                    .map(|edited| key.set_to(typed_like(value, edited))),
            );
        }
    }
    candidates
}

fn separators(text: &str) -> usize {
    text.matches([':', '@', ' ', ',', '=']).count()
}

/// Gives the text the type of the old value, since a chart's schema may insist on the type that a key has.
fn typed_like(old: &Value, text: &str) -> Value {
    match (old, text.parse::<i64>(), text.parse::<bool>()) {
        // Helm would print a larger number with an exponent.
        (Value::Int(_) | Value::Float(_), Ok(number), _) if number.abs() < 1_000_000 && number.to_string() == text => {
            Value::Int(number)
        }
        (Value::Bool(_), _, Ok(flag)) => Value::Bool(flag),
        _ => text.into(),
    }
}

/// Proposes keys that are empty, so that the template falls back on something else.
fn unset_scalars(edit: &Edit, live: &Value) -> Vec<Value> {
    let keys = keys_like(edit, &name_of(edit.path))
        .into_iter()
        .filter(|(_, value)| value.is_null() || **value == "".into());
    keys.take(MOST_CANDIDATES / 4)
        .map(|(key, _)| key.set_to(live.clone()))
        .collect()
}

/// Proposes the parts of an image's name, under the keys that charts give them.
fn images(edit: &Edit, live: &Value) -> Vec<Value> {
    if edit.path.last_field() != "image" {
        return Vec::new();
    }
    let declared = edit.path.find(&edit.rendered).unwrap_or(&Value::Null);
    let (old, new) = (Image::of(declared.text()), Image::of(live.text()));
    let mut candidates = Vec::new();
    for (tag, _) in keys_like(edit, "tag")
        .into_iter()
        .filter(|(key, _)| is_alike(key.name(), "tag") || key.name() == "version")
    {
        let beside = |names: &[&str]| {
            names
                .iter()
                .map(|name| tag.parent().child(name))
                .find(|key| edit.read.contains(key))
        };
        let mut changed = vec![
            (Some(tag.clone()), old.tag, new.tag),
            (beside(&["digest", "sha"]), old.digest, new.digest),
        ];
        let repository = beside(&["repository", "name", "image"]);
        match (
            beside(&["registry"]),
            old.name.split_once('/'),
            new.name.split_once('/'),
        ) {
            (registry @ Some(_), Some(old), Some(new)) => {
                changed.extend([(registry, old.0, new.0), (repository, old.1, new.1)]);
            }
            _ => changed.push((repository, old.name, new.name)),
        }
        changed.retain(|(_, old, new)| old != new);
        // Some charts add a `v`, or the digest's `sha256:`, themselves.
        for prefix in ["", "v", "sha256:"] {
            let values = changed.iter().try_fold(Value::Null, |values, (key, _, new)| {
                let is_prefixed = key.as_ref()? == tag || new.starts_with("sha256:");
                let new = if is_prefixed {
                    new.strip_prefix(prefix).unwrap_or(new)
                } else {
                    new
                };
                Some(template::merged(&values, &key.as_ref()?.set_to(new.into())))
            });
            candidates.extend(values);
        }
    }
    candidates
}

struct Image<'a> {
    name: &'a str,
    tag: &'a str,
    digest: &'a str,
}

impl<'a> Image<'a> {
    fn of(text: &'a str) -> Self {
        let (rest, digest) = text.split_once('@').unwrap_or((text, ""));
        let (name, tag) = rest
            .rsplit_once(':')
            .filter(|(_, tag)| !tag.contains('/'))
            .unwrap_or((rest, ""));
        Image { name, tag, digest }
    }
}

/// Proposes keys whose whole map is printed, as `resources` is, or that would be if they were set.
fn maps(edit: &Edit) -> Vec<Value> {
    let mut candidates = Vec::new();
    let fields = edit
        .path
        .0
        .iter()
        .rev()
        .take_while(|step| step.field().is_some())
        .count();
    for below in 0..fields {
        let (above, rest) = edit.path.0.split_at(edit.path.0.len() - below);
        let above = Path(above.to_vec());
        let (Some(whole), Some(live)) = (above.find(edit.live), edit.path.find(edit.live)) else {
            continue;
        };
        let rendered = above.find(&edit.rendered).unwrap_or(&Value::Null);
        let part = Key(rest.iter().filter_map(Step::field).map(Into::into).collect()).set_to(live.clone());
        // A preset of the chart's gives way as soon as the key is set, so all that is live has to be repeated.
        let is_preset = rendered.as_map().is_none() && above.find(edit.member.body()).is_some_and(|it| !it.is_zero());
        let value = if is_preset { whole.clone() } else { part };
        if whole.as_map().is_none() || !is_preset && !edit.is_as_declared(edit.path) {
            continue;
        }
        for (key, own) in keys_like(edit, above.last_field()) {
            let is_printed = own.as_map().is_some() && !own.is_zero() && own == rendered;
            if is_printed || (own.as_map().is_some() || own.is_null()) && is_alike(key.name(), above.last_field()) {
                candidates.push(key.set_to(value.clone()));
            }
        }
    }
    candidates
}

/// Proposes keys that hold a list, or add to it, as `extraEnv` does.
fn lists(edit: &Edit) -> Vec<Value> {
    let last_item = edit.path.0.iter().rposition(|step| step.field().is_none());
    let is_list = edit.path.find(edit.live).is_some_and(|live| !live.items().is_empty());
    let Some(length) = (if is_list { Some(edit.path.0.len()) } else { last_item }) else {
        return Vec::new();
    };
    let list = Path(edit.path.0[..length].to_vec());
    let items_in = |body| list.find(body).map_or(&[][..], Value::items);
    let (declared, live) = (items_in(edit.member.body()), items_in(edit.live));
    let is_same_item =
        |one: &Value, other: &Value| one == other || !one.get("name").is_null() && one.get("name") == other.get("name");
    // Helm replaces a list whole, so one answer has to hold every edit of it.
    let added: Vec<_> = live
        .iter()
        .filter(|item| !declared.iter().any(|it| is_same_item(it, item)))
        .collect();
    let mut candidates = Vec::new();
    for (key, own) in keys_like(edit, list.last_field()) {
        let is_named_so = is_alike(key.name(), list.last_field());
        if !own.items().is_empty() && own.items() == declared {
            candidates.push(key.set_to(live.iter().cloned().collect()));
        } else if matches!(own, Value::List(_)) || is_named_so && own.is_null() {
            let updated = own
                .items()
                .iter()
                .map(|item| match live.iter().find(|it| is_same_item(it, item)) {
                    Some(edited) if !declared.contains(edited) => edited,
                    _ => item,
                });
            candidates.push(key.set_to(updated.chain(added.iter().copied()).cloned().collect()));
        }
        // Some charts take variables as a map.
        let item = Path(edit.path.0.iter().take(length + 1).cloned().collect()).find(edit.live);
        let items = item.map_or(&[][..], |item| {
            if is_list {
                item.items()
            } else {
                std::slice::from_ref(item)
            }
        });
        let pairs: Option<Value> = items
            .iter()
            .map(|item| Some((item.get("name").as_str()?, item.as_map()?.get("value")?.clone())))
            .collect();
        if is_named_so && (own.is_null() || own.as_map().is_some()) {
            candidates.extend(pairs.map(|pairs| key.set_to(pairs)));
        }
    }
    candidates
}
