//! Builds one document's value from its events, expanding aliases and merge keys.

use std::collections::{HashMap, VecDeque};

use libyaml_safer::{EventData, ScalarStyle};

use super::blocks::{self, Cut};
use super::events::Events;
use super::scalar::Scalar;
use super::{Error, MAX_DEPTH, MAX_EXPANSION_FACTOR, MAX_EXPANSION_MIB, Parsed, Problem};
use crate::model::{Path, Step, Str, Value};

/// Reads a document. Like Kubernetes, it stops where the first document's root ends.
pub(super) fn read(text: &str) -> Result<Parsed, Error> {
    let budget = text
        .len()
        .saturating_mul(MAX_EXPANSION_FACTOR)
        .min(MAX_EXPANSION_MIB << 20);
    if let Some((shortened, mut cuts)) = blocks::shorten(text)
        && let Ok(parsed) = build(&shortened, &mut cuts, budget)
        && cuts.is_empty()
    {
        return Ok(parsed);
    }
    build(text, &mut VecDeque::new(), budget)
}

/// Builds the document's tree. Each cut that is put back into its block is removed from `cuts`.
pub(super) fn build(text: &str, cuts: &mut VecDeque<Cut>, budget: usize) -> Result<Parsed, Error> {
    let (events, Some(root)) = Events::open(text)? else {
        return Ok(Parsed::default());
    };
    let mut builder = Builder {
        events,
        cuts,
        anchors: HashMap::new(),
        spellings: Vec::new(),
        budget,
        invalid_in_json: None,
    };
    let value = builder.node(root)?;
    builder.events.next()?;
    if let Some((offset, problem)) = builder.invalid_in_json
        && !is_finite(&value)
    {
        return Err(builder.events.error_at(offset, problem));
    }
    let spellings = builder
        .spellings
        .into_iter()
        .filter_map(|spelling| spelling.confirm(&value))
        .collect();
    Ok(Parsed { value, spellings })
}

struct Builder<'a, 'cut> {
    events: Events<'a>,
    cuts: &'a mut VecDeque<Cut<'cut>>,
    anchors: HashMap<String, Anchored>,
    spellings: Vec<Spelling>,
    /// How many more bytes anchors and aliases may copy.
    budget: usize,
    /// This is the latest value or key that JSON cannot hold. It stays in the tree as a number that is not finite, since it is
    /// an error only if no later key replaces it.
    invalid_in_json: Option<(usize, Problem)>,
}

struct Anchored {
    value: Value,
    spellings: Vec<Spelling>,
    size: usize,
    depth: usize,
}

#[derive(Clone)]
struct Spelling {
    /// The steps of the path to the value. The innermost step comes first, because each collection adds its step once
    /// it has read the child.
    steps: Vec<Step>,
    text: Str,
    value: Value,
}

impl Builder<'_, '_> {
    fn node(&mut self, event: EventData) -> Result<Value, Error> {
        let first_spelling = self.spellings.len();
        let (value, anchor) = match event {
            EventData::Scalar {
                anchor,
                tag,
                mut value,
                style,
                ..
            } => {
                if style == ScalarStyle::Literal
                    && let Some(cut) = self.cuts.pop_front_if(|cut| cut.is_from(&self.events.span()))
                {
                    value = cut.restore(&value);
                }
                let read = Scalar::new(value, tag.as_deref(), style == ScalarStyle::Plain).map(Scalar::into_value);
                let (value, spelling) = read.map_err(|problem| self.events.error(problem))?;
                if !is_finite(&value) {
                    self.invalid_in_json = Some((self.events.span().start, Problem::NotFinite));
                }
                self.spellings.extend(spelling.map(|text| Spelling {
                    steps: Vec::new(),
                    text,
                    value: value.clone(),
                }));
                (value, anchor)
            }
            EventData::SequenceStart { anchor, .. } => (self.list()?, anchor),
            EventData::MappingStart { anchor, .. } => (self.map()?, anchor),
            EventData::Alias { anchor } => return self.alias(&anchor),
            _ => return Err(self.events.error(Problem::Syntax("did not find expected node content"))),
        };
        if let Some(name) = anchor {
            self.anchor(name, &value, first_spelling)?;
        }
        Ok(value)
    }

    fn list(&mut self) -> Result<Value, Error> {
        let mut items = Vec::new();
        while let Some(event) = self.events.child()? {
            let first_spelling = self.spellings.len();
            let item = self.node(event)?;
            for spelling in &mut self.spellings[first_spelling..] {
                spelling.steps.push(Step::item(items.len(), &item));
            }
            items.push(item);
        }
        Ok(items.into_iter().collect())
    }

    fn map(&mut self) -> Result<Value, Error> {
        let mut entries = Vec::new();
        while let Some(event) = self.events.child()? {
            if is_merge_key(&event) {
                self.merge(&mut entries)?;
                continue;
            }
            let key = self.key(event)?;
            let (first_spelling, event) = (self.spellings.len(), self.events.next()?);
            let value = self.node(event)?;
            let (key, value) = key.map_or((Str::default(), Value::Float(f64::NAN)), |key| (key, value));
            for spelling in &mut self.spellings[first_spelling..] {
                spelling.steps.push(Step::Field(key.clone()));
            }
            entries.push((key, value));
        }
        Ok(Value::Map(entries.into()))
    }

    /// Reads a key. Returns `None` for a scalar that cannot be one.
    fn key(&mut self, event: EventData) -> Result<Option<Str>, Error> {
        let start = self.events.span().start;
        let key = if let EventData::Scalar {
            anchor: None,
            tag,
            value,
            style,
            ..
        } = event
        {
            let scalar = Scalar::new(value, tag.as_deref(), style == ScalarStyle::Plain);
            scalar.map_err(|problem| self.events.error(problem))?.into_key()
        } else {
            let first_spelling = self.spellings.len();
            let key = self.node(event)?;
            self.spellings.truncate(first_spelling);
            if !key.is_scalar() {
                return Err(self.events.error_at(start, Problem::CollectionAsKey));
            }
            if key.is_null() {
                None
            } else {
                Some(key.to_string().into())
            }
        };
        if key.is_none() {
            self.invalid_in_json = Some((start, Problem::UnusableKey));
        }
        Ok(key)
    }

    /// Merges maps into the entries. Merged entries override those before them, and in a list of maps the first wins.
    fn merge(&mut self, entries: &mut Vec<(Str, Value)>) -> Result<(), Error> {
        let (start, first_spelling) = (self.events.span().start, self.spellings.len());
        let event = self.events.next()?;
        let is_list = matches!(event, EventData::SequenceStart { .. });
        let merged = self.node(event)?;
        if is_list {
            self.spellings[first_spelling..]
                .iter_mut()
                .for_each(|spelling| drop(spelling.steps.pop()));
        }
        for map in if is_list {
            merged.items()
        } else {
            std::slice::from_ref(&merged)
        }
        .iter()
        .rev()
        {
            let map = map
                .as_map()
                .ok_or_else(|| self.events.error_at(start, Problem::BadMerge))?;
            entries.extend(map.iter().map(|(key, value)| (key.clone(), value.clone())));
        }
        Ok(())
    }

    fn anchor(&mut self, name: String, value: &Value, first_spelling: usize) -> Result<(), Error> {
        let spellings = self.spellings[first_spelling..].to_vec();
        let size = size(value)
            + spellings
                .iter()
                .map(|spelling| size_of_val(&*spelling.steps))
                .sum::<usize>();
        self.budget = self
            .budget
            .checked_sub(size)
            .ok_or_else(|| self.events.error(Problem::TooManyAliases))?;
        self.anchors.insert(
            name,
            Anchored {
                value: value.clone(),
                spellings,
                size,
                depth: depth(value),
            },
        );
        Ok(())
    }

    fn alias(&mut self, name: &str) -> Result<Value, Error> {
        let anchored = self
            .anchors
            .get(name)
            .ok_or_else(|| self.events.error(Problem::UnknownAnchor))?;
        if self.events.depth() + anchored.depth > MAX_DEPTH {
            return Err(self.events.error(Problem::TooDeep));
        }
        self.budget = self
            .budget
            .checked_sub(anchored.size)
            .ok_or_else(|| self.events.error(Problem::TooManyAliases))?;
        self.spellings.extend_from_slice(&anchored.spellings);
        Ok(anchored.value.clone())
    }
}

impl Spelling {
    /// Returns the path and the spelling, or `None` if a duplicate key or a merge put another value in its place.
    fn confirm(mut self, root: &Value) -> Option<(Path, Str)> {
        self.steps.reverse();
        let path = Path(self.steps);
        if path.find(root) == Some(&self.value) {
            Some((path, self.text))
        } else {
            None
        }
    }
}

fn is_merge_key(event: &EventData) -> bool {
    let EventData::Scalar {
        value,
        tag,
        plain_implicit,
        ..
    } = event
    else {
        return false;
    };
    value == "<<" && (*plain_implicit || tag.as_deref() == Some("tag:yaml.org,2002:merge"))
}

fn is_finite(value: &Value) -> bool {
    match value {
        Value::Float(number) => number.is_finite(),
        Value::List(items) => items.iter().all(is_finite),
        Value::Map(map) => map.iter().all(|(_, child)| is_finite(child)),
        _ => true,
    }
}

/// Estimates the bytes that a copy takes.
fn size(value: &Value) -> usize {
    let entries = value
        .entries()
        .map(|(key, child)| size_of::<Str>() + key.len() + size(child));
    size_of::<Value>() + value.text().len() + entries.chain(value.items().iter().map(size)).sum::<usize>()
}

pub(super) fn depth(value: &Value) -> usize {
    match value {
        Value::List(items) => 1 + items.iter().map(depth).max().unwrap_or_default(),
        Value::Map(map) => 1 + map.iter().map(|(_, child)| depth(child)).max().unwrap_or_default(),
        _ => 0,
    }
}
