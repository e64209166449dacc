//! Pairs the items of a declared list with those of a live one.

use foldhash::HashMap;

use super::walk::Walk;
use super::{Difference, Kind};
use crate::model::{ObjectKey, Path, Schema, Shape, Step, Str, Value};

/// The built-in lists whose order changes what runs.
const ORDERED: &[&str] = &[
    "args",
    "command",
    "initContainers",
    "envFrom",
    "nameservers",
    "searches",
];

/// The keys of built-in lists, used where there is no schema. The first key that every item has identifies the items.
const KEYS: &[(&str, &[&str])] = &[
    ("containers", &["name"]),
    ("initContainers", &["name"]),
    ("ephemeralContainers", &["name"]),
    ("env", &["name"]),
    ("volumes", &["name"]),
    ("imagePullSecrets", &["name"]),
    ("secrets", &["name"]),
    ("webhooks", &["name"]),
    ("volumeMounts", &["mountPath"]),
    ("volumeDevices", &["devicePath"]),
    ("hostAliases", &["ip"]),
    ("ownerReferences", &["uid"]),
    ("spec.ports", &["port"]),
    ("ports", &["containerPort"]),
];

/// Beyond this many candidate pairs, leftover items pair up in order.
const MAX_TRIALS: usize = 40_000;

/// A declared item, a live item, and how they differ.
struct Pair<'a> {
    declared: usize,
    live: usize,
    differences: Vec<Difference<'a>>,
}

/// The two lists, and the items of each that have no partner yet.
struct Pairing<'a> {
    schema: Schema<'a>,
    keys: Vec<Str>,
    declared: &'a [Value],
    live: &'a [Value],
    unpaired_declared: Vec<usize>,
    unpaired_live: Vec<usize>,
    pairs: Vec<Pair<'a>>,
}

impl<'a> Walk<'_, 'a> {
    /// Compares two lists. Either side may be null, for a list that it lacks.
    pub fn lists(&mut self, schema: Schema<'a>, declared: &'a Value, live: &'a Value) {
        let either = if declared.items().is_empty() { live } else { declared };
        let keys = item_keys(self.key, &self.path, schema, either);
        let is_set = self::is_set(&self.path, schema);
        let is_ordered = ORDERED.contains(&self.path.last_field()) || !self.built_in && keys.is_empty() && !is_set;
        let was_in_atomic_list = self.in_atomic_list;
        self.in_atomic_list |= keys.is_empty() && !is_set;
        if !is_set && declared.items().iter().chain(live.items()).all(Value::is_scalar) {
            self.scalar_lists(schema, declared, live, is_ordered);
        } else {
            let mut pairing = Pairing::new(schema.items(), keys, declared.items(), live.items());
            pairing.pair(self);
            let is_moved = !pairing.pairs.is_sorted_by_key(|pair| pair.live);
            if is_moved && (is_ordered || self.path.last_field() == "env" && pairing.moves_a_reference()) {
                self.report(Kind::Reordered, schema, Some(declared), Some(live));
            }
            pairing.report(self);
        }
        self.in_atomic_list = was_in_atomic_list;
    }

    /// Whether each item of the list here is written and owned by itself.
    pub fn has_granular_items(&self, schema: Schema, list: &Value) -> bool {
        is_set(&self.path, schema) || !item_keys(self.key, &self.path, schema, list).is_empty()
    }

    /// Compares two lists of scalars. It reports one difference at most, since `--port 80` is one setting in two items.
    fn scalar_lists(&mut self, schema: Schema<'a>, declared: &'a Value, live: &'a Value, is_ordered: bool) {
        let (ours, theirs) = (declared.items(), live.items());
        let same = |a, b| super::scalars::are_equal(self.key, &self.path, schema.items(), a, b);
        let within = |some: &'a [Value], all: &'a [Value]| some.iter().all(|a| all.iter().any(|b| same(a, b)));
        let mut rest = theirs.iter();
        let kind = if ours.iter().all(|a| rest.any(|b| same(a, b))) {
            (theirs.len() > ours.len() && (is_ordered || !within(theirs, ours))).then_some(Kind::Added)
        } else if !within(ours, theirs) {
            Some(Kind::Changed)
        } else if is_ordered {
            Some(if theirs.len() == ours.len() {
                Kind::Reordered
            } else {
                Kind::Changed
            })
        } else {
            (!within(theirs, ours)).then_some(Kind::Added)
        };
        if let Some(kind) = kind {
            self.report(kind, schema, Some(declared), Some(live));
        }
    }
}

impl<'a> Pairing<'a> {
    fn new(schema: Schema<'a>, keys: Vec<Str>, declared: &'a [Value], live: &'a [Value]) -> Self {
        let (unpaired_declared, unpaired_live) = ((0..declared.len()).collect(), (0..live.len()).collect());
        Pairing {
            schema,
            keys,
            declared,
            live,
            unpaired_declared,
            unpaired_live,
            pairs: Vec::new(),
        }
    }

    /// Pairs declared items with live ones, and leaves `pairs` in declared order.
    fn pair(&mut self, walk: &mut Walk<'_, 'a>) {
        if self.keys.is_empty() {
            self.pair_identical();
        } else {
            self.pair_by_key(walk);
        }
        // A port with a new number is still that port; a container with a new name is another container.
        if self.keys != ["name"] {
            self.pair_similar(walk);
        }
        self.pairs.sort_by_key(|pair| pair.declared);
    }

    fn pair_identical(&mut self) {
        self.unpaired_declared.retain(|&declared| {
            let twin = self
                .unpaired_live
                .iter()
                .position(|&live| self.live[live] == self.declared[declared]);
            let live = twin.map(|twin| self.unpaired_live.remove(twin));
            self.pairs.extend(live.map(|live| Pair {
                declared,
                live,
                differences: Vec::new(),
            }));
            live.is_none()
        });
    }

    /// Pairs the items whose keys match. Of items with one key only the last counts, as for a variable that is set
    /// twice.
    fn pair_by_key(&mut self, walk: &mut Walk<'_, 'a>) {
        let by_key = |items: &[Value]| {
            let mut places = HashMap::<String, Vec<usize>>::default();
            for (index, item) in items.iter().enumerate() {
                let key = identity(&self.keys, self.schema, item)
                    .into_iter()
                    .map(|(_, id)| id)
                    .collect::<Value>()
                    .to_json();
                places.entry(key).or_default().push(index);
            }
            places
        };
        let (declared, mut live) = (by_key(self.declared), by_key(self.live));
        self.unpaired_declared.clear();
        self.unpaired_live.clear();
        for (key, ours) in declared {
            match (&ours[..], &live.remove(&key).unwrap_or_default()[..]) {
                // A port that was given another's number does not replace it.
                (&[declared], twins @ [_, _, ..]) if self.keys != ["name"] => {
                    self.unpaired_declared.push(declared);
                    self.unpaired_live.extend(twins);
                }
                (&[.., declared], &[.., live]) => self.pairs.push(self.trial(walk, declared, live)),
                _ => self.unpaired_declared.extend(ours.last()),
            }
        }
        self.unpaired_live
            .extend(live.values().filter_map(|places| places.last()));
        self.unpaired_declared.sort_unstable();
        self.unpaired_live.sort_unstable();
    }

    /// Pairs what is left, the closest first. Items with nothing in common pair up only where one took the other's place.
    fn pair_similar(&mut self, walk: &mut Walk<'_, 'a>) {
        let (ours, theirs) = (self.unpaired_declared.clone(), self.unpaired_live.clone());
        let mut trials: Vec<_> = ours
            .iter()
            .zip(&theirs)
            .map(|(&declared, &live)| self.trial(walk, declared, live))
            .collect();
        let all_match = ours.len() == theirs.len() && trials.iter().all(|pair| pair.differences.is_empty());
        if !all_match && ours.len() * theirs.len() <= MAX_TRIALS {
            for (rank, &declared) in ours.iter().enumerate() {
                let others = theirs.iter().enumerate().filter(|(other, _)| *other != rank);
                trials.extend(others.map(|(_, &live)| self.trial(walk, declared, live)));
            }
        }
        trials.sort_by_key(|pair| {
            (
                pair.changes(),
                pair.differences.len(),
                pair.declared.abs_diff(pair.live),
            )
        });
        for pair in trials {
            let item = &self.declared[pair.declared];
            let took_its_place = pair.declared == pair.live && ours.len() == theirs.len() && !item.is_scalar();
            let is_free = self.unpaired_declared.contains(&pair.declared) && self.unpaired_live.contains(&pair.live);
            if is_free && (took_its_place || pair.changes() == 0 || pair.lost_leaves() < leaves(item)) {
                self.unpaired_declared.retain(|&index| index != pair.declared);
                self.unpaired_live.retain(|&index| index != pair.live);
                self.pairs.push(pair);
            }
        }
    }

    fn trial(&self, walk: &mut Walk<'_, 'a>, declared: usize, live: usize) -> Pair<'a> {
        let (ours, theirs, before) = (&self.declared[declared], &self.live[live], walk.found.len());
        walk.descend(self.step(declared, ours), self.step(live, theirs), |walk| {
            walk.values(self.schema, ours, theirs);
        });
        Pair {
            declared,
            live,
            differences: walk.found.split_off(before),
        }
    }

    /// Whether the live order moves a variable past one that it refers to. A variable can use, as `$(NAME)`, only those
    /// that come before it. `$$` is a plain dollar.
    fn moves_a_reference(&self) -> bool {
        let text = |pair: &Pair, field| self.declared[pair.declared].get(field).text();
        self.pairs
            .iter()
            .filter(|pair| text(pair, "value").contains("$("))
            .any(|one| {
                let value = text(one, "value").replace("$$", "");
                let mut passed = self
                    .pairs
                    .iter()
                    .filter(|other| (other.declared < one.declared) != (other.live < one.live));
                passed.any(|other| value.contains(&format!("$({})", text(other, "name"))))
            })
    }

    fn report(self, walk: &mut Walk<'_, 'a>) {
        let removed = self
            .unpaired_declared
            .iter()
            .map(|&index| (Kind::Removed, index, &self.declared[index]));
        let added = self
            .unpaired_live
            .iter()
            .map(|&index| (Kind::Added, index, &self.live[index]));
        for (kind, index, item) in removed.chain(added) {
            let (declared, live) = if kind == Kind::Added {
                (None, Some(item))
            } else {
                (Some(item), None)
            };
            if kind == Kind::Added && super::defaults::is_default_item(walk.key, &walk.path, item, self.declared) {
                continue;
            }
            let step = self.step(index, item);
            walk.descend(step.clone(), step, |walk| {
                walk.report(kind, self.schema, declared, live);
            });
        }
        walk.found
            .extend(self.pairs.into_iter().flat_map(|pair| pair.differences));
    }

    fn step(&self, index: usize, item: &Value) -> Step {
        if self.keys.is_empty() {
            Step::item(index, item)
        } else {
            Step::Item {
                index,
                keys: identity(&self.keys, self.schema, item),
            }
        }
    }
}

impl Pair<'_> {
    fn changes(&self) -> usize {
        self.differences
            .iter()
            .filter(|difference| !matches!(difference.kind, Kind::Added | Kind::Unknown))
            .count()
    }

    /// How many declared scalars the live item does not have.
    fn lost_leaves(&self) -> usize {
        let lost = self
            .differences
            .iter()
            .filter(|difference| matches!(difference.kind, Kind::Changed | Kind::Removed));
        lost.filter_map(|difference| difference.declared).map(leaves).sum()
    }
}

/// Whether the list at `path` holds scalars that are written and owned one by one.
pub fn is_set(path: &Path, schema: Schema) -> bool {
    matches!(schema.shape(), Shape::List { set: true, .. }) || path.is("metadata.finalizers")
}

/// The fields that identify an item of the list at `path`. A list without any is written whole.
pub fn item_keys(object: &ObjectKey, path: &Path, schema: Schema, list: &Value) -> Vec<Str> {
    let all_have = |key: &str| list.items().iter().all(|item| !item.get(key).is_null());
    let mut keys: Vec<Str> = match schema.shape() {
        Shape::List { keys, .. } => keys.clone(),
        _ if object.is_built_in() => {
            let known = KEYS
                .iter()
                .find(|(place, keys)| path.ends_with(place) && all_have(keys[0]));
            known
                .into_iter()
                .flat_map(|(_, keys)| keys.iter().copied().map(Str::from))
                .collect()
        }
        _ => Vec::new(),
    };
    // Old servers name only the first of the two keys of a port.
    if (keys == ["port"] || keys == ["containerPort"]) && object.is_built_in() {
        keys.push("protocol".into());
    }
    keys
}

/// The item's keys, with defaults filled in as the server does.
pub fn identity(keys: &[Str], item_schema: Schema, item: &Value) -> Vec<(Str, Value)> {
    let id = |key: &Str| match (item.get(key), item_schema.field(key).default_value()) {
        (id, _) if !id.is_zero() => id.clone(),
        (_, Some(default)) => default.clone(),
        (_, None) if key == "protocol" => "TCP".into(),
        (_, None) => Value::Null,
    };
    keys.iter().map(|key| (key.clone(), id(key))).collect()
}

fn leaves(value: &Value) -> usize {
    match value {
        Value::List(items) => items.iter().map(leaves).sum(),
        Value::Map(map) => map.iter().map(|(_, value)| leaves(value)).sum(),
        _ => 1,
    }
}
