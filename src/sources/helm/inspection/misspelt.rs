//! Finds the keys of the user's values that no template can read, where one can read a key that is nearly the same.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::Subject;
use crate::model::{Trail, Value};
use crate::template::{Key, Reads, Templates, name_length};

/// No chart has a longer name for a key, and comparing two names takes the square of this.
const LONGEST_NAME: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Misspelt {
    pub given: Key,
    pub meant: Key,
}

pub(super) fn find(subject: &Subject) -> Vec<Misspelt> {
    let mut given = Vec::new();
    add_keys(subject.values, subject.defaults, &Key::default(), &mut given);
    given.retain(|key| !is_for_a_subchart(subject, &key.0[0]));
    if given.is_empty() {
        return Vec::new();
    }
    // Parsing the templates takes a hundred times as long as this look at their words.
    let files = (subject.templates)();
    let words: HashSet<_> = files.iter().flat_map(|(_, text)| fields_in(text)).collect();
    given.retain(|key| {
        let is_default = key.find(subject.defaults).is_some();
        let is_known = is_default && words.contains(key.name());
        !is_known && words.iter().any(|word| is_near_miss(key.name(), word))
            || !is_default && !misplaced_among(key, subject.defaults).is_empty()
    });
    if given.is_empty() {
        return Vec::new();
    }
    let Some(templates) = Templates::parse(files.iter().map(|(name, text)| (name.as_str(), text.as_str()))) else {
        return Vec::new();
    };
    let reads = Reads::of(&templates);
    let is_misspelt = |key: &Key| !reads.can_read(key) && reads.can_read_below(&key.parent());
    let found = given.into_iter().filter(is_misspelt).filter_map(|given| {
        let meant = meant_by(&given, &reads, subject)?;
        (!is_read_by_a_text(subject, &given)).then_some(Misspelt { given, meant })
    });
    found.collect()
}

/// The keys that are not among the defaults. `--reuse-values` copies the user's there, so equal ones count too.
fn add_keys(values: &Value, defaults: &Value, above: &Key, keys: &mut Vec<Key>) {
    for (name, value) in values
        .entries()
        .filter(|(name, value)| !value.is_null() && name.len() <= LONGEST_NAME)
    {
        let (key, default) = (
            above.child(name),
            defaults.as_map().and_then(|defaults| defaults.get(name)),
        );
        add_keys(value, defaults.get(name), &key, keys);
        if default.is_none_or(|default| default == value) {
            keys.push(key);
        }
    }
}

/// Whether the top-level key is meant for a subchart. Helm hands a copy of `global` to each subchart, and the defaults
/// of a record show that.
fn is_for_a_subchart(subject: &Subject, name: &str) -> bool {
    let mut dependencies = subject.metadata.get("dependencies").items().iter();
    let folder = format!("/charts/{name}/");
    ["global", "tags"].contains(&name)
        || dependencies.any(|it| it.get("name").text() == name || it.get("alias").text() == name)
        || !subject.defaults.get(name).get("global").is_null()
        || subject
            .objects
            .iter()
            .any(|it| it.template().is_some_and(|template| template.contains(&folder)))
}

fn fields_in(text: &str) -> impl Iterator<Item = &str> {
    let starts = memchr::memchr2_iter(b'.', b'"', text.as_bytes()).map(|at| &text[at + 1..]);
    starts
        .map(|rest| &rest[..name_length(rest)])
        .filter(|name| !name.is_empty())
}

fn meant_by(given: &Key, reads: &Reads, subject: &Subject) -> Option<Key> {
    let is_sibling = |key: &&Key| key.parent() == given.parent() && is_near_miss(given.name(), key.name());
    let mut near: Vec<_> = reads.named.iter().filter(is_sibling).cloned().collect();
    // A library chart may read at the top what this chart reads further down.
    if near.is_empty() && !reads.has_unseen_reader {
        near = misplaced_among(given, subject.defaults);
        near.retain(|key| reads.named.contains(key));
        if near.len() > 1 {
            return None;
        }
    }
    // Whoever sets both knows the right one. A map may hold other keys under the right name.
    let is_set = |key: &Key| key.find(subject.values).is_some_and(|value| value.as_map().is_none());
    if near.iter().any(is_set) {
        return None;
    }
    near.into_iter().min_by_key(|key| distance(given.name(), key.name()))
}

/// The defaults that lie one level below the key's place, as `server.replicas` does for `replicas`, or that split its
/// name in two, as `image.pullPolicy` does for `imagePullPolicy`.
fn misplaced_among(key: &Key, defaults: &Value) -> Vec<Key> {
    let (parent, mut found) = (key.parent(), Vec::new());
    for (section, entries) in parent.find(defaults).unwrap_or(&Value::Null).entries() {
        let rest = key.name().strip_prefix(section.as_str()).unwrap_or_default();
        let is_meant = |name: &str| name == key.name() || name.eq_ignore_ascii_case(rest);
        let names = entries.entries().filter(|(name, _)| is_meant(name));
        found.extend(names.map(|(name, _)| parent.child(section).child(name)));
    }
    found
}

/// Whether a template action in a value or a file may read the key. A value or a file that goes through `tpl` can read
/// other values.
fn is_read_by_a_text(subject: &Subject, key: &Key) -> bool {
    let reads_it = |text: &str| {
        let mut actions = text
            .split("{{")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once("}}")?.0));
        actions.any(|action| fields_in(action).any(|name| key.0.iter().any(|own| own == name)))
    };
    let mut is_read = (subject.files)()
        .iter()
        .any(|(name, text)| !name.ends_with(".md") && reads_it(text));
    for values in [subject.values, subject.defaults] {
        Trail::walk(values, &mut |trail| {
            is_read |= reads_it(trail.value.text());
            true
        });
    }
    is_read
}

fn is_near_miss(given: &str, read: &str) -> bool {
    // Nearly every pair ends here, before anything is allocated.
    let [ours, theirs] = [given, read].map(|name| letters_of(name.strip_suffix("Count").unwrap_or(name)));
    if given == read || given.len().abs_diff(read.len()) > "Count".len() || (ours ^ theirs).count_ones() > 3 {
        return false;
    }
    let [given, read] = [given, read].map(|name| name.to_lowercase().replace(['_', '-'], ""));
    let stem = |name: &str| {
        name.strip_suffix("count")
            .or(name.strip_suffix('s'))
            .unwrap_or(name)
            .to_owned()
    };
    let digits = |name: &str| name.replace(|c: char| !c.is_ascii_digit(), "");
    let allowed = match given.len().max(read.len()) {
        0..=3 => 0,
        4..=9 => 1,
        _ => 2,
    };
    // Two changed letters make another word: `minReplicas` is no slip for `maxReplicas`.
    let allowed = if given.len() == read.len() {
        allowed.min(1)
    } else {
        allowed
    };
    // So does one, in a short word: `host` and `port` are one step from `post`.
    let is_other_word = given.len() == 4 && read.len() == 4 && sorted(&given) != sorted(&read);
    stem(&given) == stem(&read) && !stem(&given).is_empty()
        || digits(&given) == digits(&read) && !is_other_word && distance(&given, &read) <= allowed
}

/// Returns one bit for each letter that occurs.
fn letters_of(name: &str) -> u32 {
    name.bytes()
        .filter(u8::is_ascii_alphabetic)
        .fold(0, |set, letter| set | 1 << (letter.to_ascii_lowercase() - b'a'))
}

fn sorted(name: &str) -> Vec<u8> {
    let mut letters = name.as_bytes().to_vec();
    letters.sort_unstable();
    letters
}

/// How many letters have to be added, dropped, changed or swapped with their neighbour.
fn distance(one: &str, other: &str) -> usize {
    let (one, other) = (one.as_bytes(), other.as_bytes());
    let mut rows = vec![(0..=other.len()).collect::<Vec<_>>()];
    for (i, a) in one.iter().enumerate() {
        let mut row = vec![i + 1];
        for (j, b) in other.iter().enumerate() {
            let mut least = (rows[i][j] + usize::from(a != b))
                .min(rows[i][j + 1] + 1)
                .min(row[j] + 1);
            if i > 0 && j > 0 && *a == other[j - 1] && one[i - 1] == *b {
                least = least.min(rows[i - 1][j - 1] + 1);
            }
            row.push(least);
        }
        rows.push(row);
    }
    rows[one.len()][other.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_near_misses_and_other_words_are_not() {
        let slips = [
            ("enable", "enabled"),
            ("replicas", "replicaCount"),
            ("pullpolicy", "pullPolicy"),
            ("prot", "port"),
        ];
        assert!(slips.into_iter().all(|(given, read)| is_near_miss(given, read)));
        let others = [
            ("minReplicas", "maxReplicas"),
            ("post", "port"),
            ("server1", "server2"),
            ("uid", "gid"),
        ];
        assert!(!others.into_iter().any(|(given, read)| is_near_miss(given, read)));
    }
}
