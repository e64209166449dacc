//! Makes one random edit to a live object, out of what other objects of its kind have in the same place.

use std::collections::BTreeMap;
use std::fmt;

use fastrand::Rng;
use serde_json::Value;

/// Fields that name a list's item in a finding's path.
const ITEM_KEYS: [&str; 6] = ["name", "port", "containerPort", "mountPath", "ip", "topologyKey"];

/// Fields whose zero the server keeps, and which means something else than their absence.
const TELLING_ZEROS: &str = "automountServiceAccountToken allowPrivilegeEscalation runAsUser runAsGroup fsGroup \
    tolerationSeconds startingDeadlineSeconds labelSelector podSelector labels annotations data nodeSelector";

#[derive(Clone, Debug)]
pub enum Step {
    Field(String),
    Item(usize),
}

pub struct Edit {
    pub place: Vec<Step>,
    /// None for a removal.
    value: Option<Value>,
}

/// Every value seen, by kind and field names.
pub struct Donors(BTreeMap<String, Vec<Value>>);

impl Donors {
    pub fn of<'a>(objects: impl Iterator<Item = &'a Value>) -> Self {
        let mut seen = BTreeMap::<_, Vec<_>>::new();
        for object in objects {
            for (place, value) in places(object) {
                seen.entry(shape(object, &place)).or_default().push(value.clone());
            }
        }
        Donors(seen)
    }

    fn pick(&self, rng: &mut Rng, object: &Value, place: &[Step]) -> Option<&Value> {
        rng.choice(self.0.get(&shape(object, place))?)
    }
}

impl Edit {
    /// None where the dice chose something impossible. The server may still refuse the edit, or undo it.
    pub fn random(rng: &mut Rng, donors: &Donors, declared: &Value, live: &Value) -> Option<Edit> {
        let (mut place, here) = rng.choice(places(live))?;
        let donor = donors.pick(rng, live, &place)?;
        // An item with another name is another item, which makes two edits.
        let is_name = matches!(&place[..], [.., Step::Item(_), Step::Field(name)] if name == "name");
        // Helm's marks and an allocated port are declared nowhere, even where an empty field stands in their place.
        let is_refilled = matches!(
            field_names(&place).collect::<Vec<_>>()[..],
            ["metadata", _] | [.., "nodePort"]
        );
        // Only an old server, which does not validate a StatefulSet's pods, stores an item without its key.
        let is_key = matches!(&place[..], [.., Step::Item(_), Step::Field(name)] if ITEM_KEYS.contains(&&**name));
        let value = match (rng.u8(..3), here) {
            _ if is_name => return None,
            (0, _) if place.len() > 1 && find(declared, &place).is_some() && !is_refilled && !is_key => None,
            (_, Value::Object(fields)) => {
                let (name, value) = rng
                    .choice(donor.as_object()?)
                    .filter(|(name, _)| !fields.contains_key(*name))?;
                place.push(Step::Field(name.clone()));
                Some(value.clone())
            }
            (_, Value::Array(items)) => {
                let is_new = |new: &&Value| !items.iter().any(|item| item == *new || is_like(item, new));
                place.push(Step::Item(items.len()));
                Some(rng.choice(donor.as_array()?).filter(is_new)?.clone())
            }
            _ if donor != here => Some(donor.clone()),
            (_, Value::Bool(truth)) => Some((!truth).into()),
            (_, Value::Number(number)) => Some((number.as_i64()? + 1).into()),
            (_, text) => Some(format!("{}x", text.as_str()?).into()),
        };
        is_setting(&place).then_some(Edit { place, value })
    }

    pub fn applied_to(&self, object: &Value) -> Value {
        let mut object = object.clone();
        let (last, parents) = self.place.split_last().expect("a place below the root");
        let parent = parents.iter().fold(&mut object, |value, step| match step {
            Step::Field(name) => &mut value[name],
            Step::Item(index) => &mut value[index],
        });
        match (parent, last, self.value.clone()) {
            (Value::Object(fields), Step::Field(name), Some(value)) => drop(fields.insert(name.clone(), value)),
            (Value::Object(fields), Step::Field(name), None) => drop(fields.remove(name)),
            (Value::Array(items), &Step::Item(index), value) => {
                items.splice(index..items.len().min(index + 1), value);
            }
            _ => unreachable!("the place was found in this object"),
        }
        object
    }

    /// Whether the item that it is in then shares a key, such as its name or port, with another.
    pub fn makes_twins(&self, object: &Value) -> bool {
        let [list @ .., Step::Item(index), Step::Field(_)] = &self.place[..] else {
            return false;
        };
        let edited = self.applied_to(object);
        let items = find(&edited, list).and_then(Value::as_array).expect("the edited list");
        items.iter().filter(|item| is_like(item, &items[*index])).count() > 1
    }

    pub fn as_json_patch(&self, object: &Value) -> Value {
        let step = |step: &Step| match step {
            Step::Field(name) => format!("/{}", name.replace('~', "~0").replace('/', "~1")),
            Step::Item(index) => format!("/{index}"),
        };
        let operation = match (&self.value, find(object, &self.place)) {
            (None, _) => "remove",
            (Some(_), None) => "add",
            (Some(_), Some(_)) => "replace",
        };
        let path: String = self.place.iter().map(step).collect();
        serde_json::json!([{"op": operation, "path": path, "value": self.value}])
    }

    /// The rule that it breaks. Changing a default adds a field, and adding to a declared zero changes one.
    pub fn rule(&self, declared: &Value) -> &'static str {
        let is_declared = find(declared, &self.place).is_some_and(|it| !it.is_array() && !it.is_object());
        if self.value.is_none() || is_declared {
            "drift-changed"
        } else {
            "drift-added"
        }
    }

    /// Whether it only put a zero, such as `privileged: false`, where there was nothing, or the other way round; or
    /// repeated an item.
    pub fn is_mere_spelling(&self, before: &Value, after: &Value) -> bool {
        let is_telling = |name: &str| TELLING_ZEROS.split_whitespace().any(|telling| telling == name);
        let [before, after] = [before, after].map(|object| meaning(object).as_ref().map(unordered));
        !field_names(&self.place).any(is_telling) && before == after
    }

    /// The edited place in two versions of the object. An item may have moved, so it is found by its keys. Where it
    /// has none, or they are what was edited, its list is taken whole.
    pub fn follow<'a>(&self, mut was: &'a Value, mut is: &'a Value) -> [&'a Value; 2] {
        let keys = |item: &'a Value| ITEM_KEYS.map(|key| &item[key]);
        for (depth, step) in self.place.iter().enumerate() {
            (was, is) = match (step, &self.place[depth + 1..]) {
                (Step::Field(name), _) => (&was[name], &is[name]),
                (Step::Item(_), []) => break,
                (Step::Item(_), [Step::Field(name)]) if ITEM_KEYS.contains(&&**name) => break,
                (Step::Item(index), _) => {
                    let item = &was[index];
                    let twins = is
                        .as_array()
                        .into_iter()
                        .flatten()
                        .filter(|other| keys(other) == keys(item));
                    match twins.collect::<Vec<_>>()[..] {
                        [twin] if keys(item).iter().any(|key| !key.is_null()) => (item, twin),
                        _ => break,
                    }
                }
            };
        }
        [was, is]
    }

    /// Whether a refusal is a conflict over another part of the object, which replacing it took from Helm.
    pub fn is_beside(&self, refusal: &str) -> bool {
        refusal.contains("conflict")
            && !field_names(&self.place)
                .take(2)
                .all(|name| refusal.contains(&format!(".{name}")))
    }

    /// A set has no places, so another member in one's place is a removal and an addition.
    pub fn swaps_a_member_of_a_set(&self, before: &Value) -> bool {
        matches!(&self.place[..], [.., Step::Field(name), Step::Item(_)] if name == "tags")
            && self.value.is_some()
            && find(before, &self.place).is_some()
    }

    /// The entries of a new collection are reported one by one.
    pub fn most_findings(&self) -> usize {
        match &self.value {
            Some(Value::Object(entries)) => entries.len().max(1),
            Some(Value::Array(items)) => items.len().max(1),
            _ => 1,
        }
    }

    /// Whether a finding's path names this place or a part of it, a list of scalars that holds it, an undeclared
    /// whole that it is in, or what went with it.
    pub fn is_at(&self, path: &str, declared: &Value, before: &Value, after: &Value) -> bool {
        let mut rest = path;
        for (depth, step) in self.place.iter().enumerate() {
            let sides = |depth| [before, after].map(|object| find(object, &self.place[..depth]));
            if rest.is_empty() {
                let is_scalar_item = |item: &Value| !item.is_object() && matches!(step, Step::Item(_));
                return sides(depth + 1).into_iter().flatten().any(is_scalar_item)
                    || find(declared, &self.place[..depth]).is_none()
                    || find(after, &self.place[..depth]).is_none_or(|it| *it == serde_json::json!({}));
            }
            let spellings = match step {
                Step::Field(name) => vec![format!(".{name}"), format!("[\"{name}\"]"), name.clone()],
                Step::Item(index) => {
                    let items = sides(depth + 1).into_iter().flatten();
                    let ids = items
                        .flat_map(|item| ITEM_KEYS.map(|key| &item[key]))
                        .filter(|id| !id.is_null());
                    let ids = ids.map(|id| id.as_str().map_or_else(|| id.to_string(), String::from));
                    let is_its =
                        |id: &String| rest.starts_with(&format!("[{id}]")) || rest.starts_with(&format!("[{id}/"));
                    let named = ids.chain([index.to_string()]).find(is_its);
                    named
                        .and(rest.split_inclusive(']').next())
                        .map(String::from)
                        .into_iter()
                        .collect()
                }
            };
            let Some(below) = spellings.iter().find_map(|spelling| rest.strip_prefix(spelling)) else {
                return false;
            };
            rest = below;
        }
        rest.is_empty() || rest.starts_with(['.', '['])
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for step in &self.place {
            match step {
                Step::Field(name) => write!(formatter, ".{name}")?,
                Step::Item(index) => write!(formatter, "[{index}]")?,
            }
        }
        match &self.value {
            Some(value) => write!(formatter, " set to {value}"),
            None => write!(formatter, " removed"),
        }
    }
}

pub fn find<'a>(object: &'a Value, place: &[Step]) -> Option<&'a Value> {
    let found = place.iter().fold(object, |value, step| match step {
        Step::Field(name) => &value[name],
        Step::Item(index) => &value[index],
    });
    (!found.is_null()).then_some(found)
}

/// The server, or an upgrade, may move an undeclared item within its list.
pub fn unordered(value: &Value) -> Value {
    match value {
        Value::Array(items) => {
            let mut items: Vec<_> = items.iter().map(unordered).collect();
            items.sort_by_cached_key(Value::to_string);
            items.into()
        }
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| (name.clone(), unordered(value)))
            .collect(),
        scalar => scalar.clone(),
    }
}

fn is_like(a: &Value, b: &Value) -> bool {
    ITEM_KEYS.iter().any(|key| !a[key].is_null() && a[key] == b[key])
}

/// Without zeros, and without repeated maps in a list.
fn meaning(value: &Value) -> Option<Value> {
    match value {
        Value::Object(fields) => {
            let kept = fields
                .iter()
                .filter_map(|(name, field)| Some((name.clone(), meaning(field)?)));
            Some(kept.collect::<Value>()).filter(|kept| *kept != serde_json::json!({}))
        }
        Value::Array(items) => {
            let is_first = |(index, item): &(usize, &Value)| !item.is_object() || !items[..*index].contains(item);
            (!items.is_empty()).then(|| {
                items
                    .iter()
                    .enumerate()
                    .filter(is_first)
                    .map(|(_, item)| meaning(item))
                    .collect()
            })
        }
        scalar => (*scalar != false && *scalar != 0 && *scalar != "").then(|| scalar.clone()),
    }
}

/// Every place that holds a setting, and the root.
fn places(object: &Value) -> Vec<(Vec<Step>, &Value)> {
    let (mut found, mut waiting) = (Vec::new(), vec![(Vec::new(), object)]);
    while let Some((place, value)) = waiting.pop() {
        let fields = value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, child)| (Step::Field(name.clone()), child));
        let items = value
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(index, item)| (Step::Item(index), item));
        let children = fields
            .chain(items)
            .map(|(step, child)| ([&place[..], &[step]].concat(), child));
        waiting.extend(children.filter(|(place, _)| is_setting(place)));
        found.push((place, value));
    }
    found
}

/// Identity, status and the marks that tools leave are no settings.
fn is_setting(place: &[Step]) -> bool {
    match field_names(place).collect::<Vec<_>>()[..] {
        ["metadata", "labels" | "annotations", key] => !["kubernetes.io/", "helm.sh/", "argoproj.io/"]
            .iter()
            .any(|tool| key.contains(tool)),
        ["metadata", field] => field == "labels" || field == "annotations",
        // The server keeps `serviceAccount` in step with `serviceAccountName`.
        ["apiVersion" | "kind" | "status"] | [.., "serviceAccount" | "creationTimestamp"] => false,
        _ => true,
    }
}

fn shape(object: &Value, place: &[Step]) -> String {
    let steps = place
        .iter()
        .map(|step| if let Step::Field(name) = step { name } else { "[]" });
    object["kind"]
        .as_str()
        .into_iter()
        .chain(steps)
        .collect::<Vec<_>>()
        .join(" ")
}

fn field_names(place: &[Step]) -> impl Iterator<Item = &str> {
    place.iter().filter_map(|step| {
        if let Step::Field(name) = step {
            Some(name.as_str())
        } else {
            None
        }
    })
}
