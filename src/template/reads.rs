//! Which keys of the values a chart can read, on any branch. Where that is in doubt, it can.

use std::collections::{BTreeMap, BTreeSet};

use super::parse::{Base, Block, Keyword, Node, Pipeline, Term};
use super::{Key, Templates};
use crate::model::Str;

/// Functions that look at a value without looking into it.
const TESTS: &[&str] = &["not", "empty", "kindIs", "typeIs", "kindOf", "typeOf"];

/// Functions that return one of their arguments.
const CHOICES: &[&str] = &["and", "or", "default", "coalesce", "ternary", "required"];

/// The limit on nested helpers. A helper that includes itself with a part of its argument would go on for ever.
const MAX_DEPTH: usize = 20;
const MAX_INCLUDES: usize = 20_000;

#[derive(Default)]
pub struct Reads {
    /// Each key that a template names, and those above it.
    pub named: BTreeSet<Key>,
    /// The keys that are used with all that lies below them.
    whole: BTreeSet<Key>,
    /// Whether a helper that is not in the record, such as a library chart's, is handed all the values.
    pub has_unseen_reader: bool,
}

impl Reads {
    pub fn of(templates: &Templates) -> Reads {
        let mut reader = Reader {
            templates,
            reads: Reads::default(),
            visited: BTreeSet::new(),
            depth: 0,
        };
        for file in templates.files() {
            reader.include(file, &vec![Thing::Root]);
        }
        // A helper may be included by a computed name, by a subchart, or by a value.
        for (name, (file, _)) in &templates.defined {
            if !file.is_empty() && !reader.visited.iter().any(|(visited, _)| visited == name) {
                reader.include(name, &vec![Thing::Root]);
            }
        }
        reader.reads
    }

    /// Whether anything within the key is read. If not, the fault lies in the key itself, or above it.
    pub fn can_read_below(&self, key: &Key) -> bool {
        key.0.is_empty() || self.named.contains(key)
    }

    pub fn can_read(&self, key: &Key) -> bool {
        self.named.contains(key) || self.whole.iter().any(|whole| key.0.starts_with(&whole.0))
    }
}

/// What an expression may be. It is empty for whatever is no part of the values.
type Things = Vec<Thing>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Thing {
    Root,
    Value(Key),
    Text(Str),
    Dictionary(BTreeMap<Str, Things>),
}

struct Reader<'a> {
    templates: &'a Templates<'a>,
    reads: Reads,
    visited: BTreeSet<(String, Things)>,
    depth: usize,
}

/// A variable may be any of the things that were ever assigned to its name.
type Variables<'a> = BTreeMap<&'a str, Things>;

impl<'a> Reader<'a> {
    fn include(&mut self, name: &str, dot: &Things) {
        let is_too_much = self.depth == MAX_DEPTH || self.visited.len() > MAX_INCLUDES;
        let Some((_, nodes)) = self.templates.named(name).filter(|(file, _)| !file.is_empty()) else {
            return self.use_whole(dot);
        };
        if is_too_much {
            self.reads.whole.insert(Key::default());
        } else if self.visited.insert((name.into(), dot.clone())) {
            self.depth += 1;
            self.nodes(nodes, dot, &mut [("$", dot.clone())].into());
            self.depth -= 1;
        }
    }

    fn nodes(&mut self, nodes: &'a [Node], dot: &Things, variables: &mut Variables<'a>) {
        for node in nodes {
            match node {
                Node::Action { pipeline, .. } => {
                    let result = self.pipeline(pipeline, dot, variables);
                    if pipeline.variables.is_empty() {
                        self.use_whole(&result);
                    }
                }
                Node::Block(block) => self.block(block, dot, variables),
                Node::Text { .. } | Node::Break | Node::Continue => {}
            }
        }
    }

    fn block(&mut self, block: &'a Block, dot: &Things, variables: &mut Variables<'a>) {
        let subject = self.pipeline(&block.pipeline, dot, variables);
        match block.keyword {
            Keyword::If => self.nodes(&block.body, dot, variables),
            Keyword::With => self.nodes(&block.body, &subject, variables),
            Keyword::Range => {
                self.use_whole(&subject);
                // An item of a list that the chart made may be the root.
                self.nodes(&block.body, &vec![Thing::Root], variables);
            }
        }
        self.nodes(&block.otherwise, dot, variables);
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline, dot: &Things, variables: &mut Variables<'a>) -> Things {
        let mut piped = None;
        for command in &pipeline.commands {
            let mut terms: Vec<_> = command.iter().map(|term| self.term(term, dot, variables)).collect();
            let first = terms.remove(0);
            terms.extend(piped);
            piped = Some(if let Base::Function(name) = command[0].base {
                self.call(name, &terms)
            } else {
                for argument in &terms {
                    self.use_whole(argument);
                }
                first
            });
        }
        let result = piped.unwrap_or_default();
        for name in &pipeline.variables {
            let things = variables.entry(name).or_default();
            things.extend(result.iter().cloned());
            things.sort();
            things.dedup();
        }
        result
    }

    fn term(&mut self, term: &'a Term, dot: &Things, variables: &mut Variables<'a>) -> Things {
        let mut things = match &term.base {
            Base::Dot => dot.clone(),
            Base::Variable(name) => variables.get(name).cloned().unwrap_or_default(),
            Base::Literal(literal) => vec![Thing::Text(literal.to_string().into())],
            Base::Function(_) => Vec::new(),
            Base::Group(pipeline) => self.pipeline(pipeline, dot, variables),
        };
        for name in &term.fields {
            things = self.field(&things, name);
        }
        things
    }

    fn field(&mut self, things: &Things, name: &str) -> Things {
        let mut found = Vec::new();
        for thing in things {
            match thing {
                Thing::Value(key) => {
                    self.reads.named.insert(key.child(name));
                    found.push(Thing::Value(key.child(name)));
                }
                Thing::Dictionary(entries) => found.extend(entries.get(name).into_iter().flatten().cloned()),
                Thing::Root | Thing::Text(_) => {}
            }
        }
        // The root reaches a helper by many ways, such as in a list, and nothing else has a field of this name.
        if name == "Values" && found.is_empty() {
            found.push(Thing::Value(Key::default()));
        }
        found
    }

    fn call(&mut self, function: &str, arguments: &[Things]) -> Things {
        let literal = |things: &Things| {
            if let [Thing::Text(text)] = &things[..] {
                Some(text.clone())
            } else {
                None
            }
        };
        let literals = |all: &[Things]| all.iter().map(literal).collect::<Option<Vec<_>>>();
        match (function, arguments) {
            _ if TESTS.contains(&function) => return Vec::new(),
            _ if CHOICES.contains(&function) => return arguments.concat(),
            ("include", [name, dot]) if let Some(name) = literal(name) => {
                self.include(&name, dot);
                return Vec::new();
            }
            // What the text reads is looked for in the values that hold it.
            ("tpl", [text, dot]) if *dot == [Thing::Root] => {
                self.use_whole(text);
                return Vec::new();
            }
            ("index" | "get" | "hasKey", [whole, names @ ..]) if let Some(names) = literals(names) => {
                let found = names
                    .iter()
                    .fold(whole.clone(), |things, name| self.field(&things, name));
                return if function == "hasKey" { Vec::new() } else { found };
            }
            ("dict", _) => {
                let entries = arguments
                    .chunks_exact(2)
                    .map(|pair| Some((literal(&pair[0])?, pair[1].clone())));
                if let Some(entries) = entries.collect::<Option<BTreeMap<_, _>>>()
                    && entries
                        .values()
                        .flatten()
                        .all(|thing| !matches!(thing, Thing::Dictionary(_)))
                {
                    return vec![Thing::Dictionary(entries)];
                }
            }
            _ => {}
        }
        for argument in arguments {
            self.use_whole(argument);
        }
        Vec::new()
    }

    fn use_whole(&mut self, things: &Things) {
        for thing in things {
            match thing {
                Thing::Root => self.reads.has_unseen_reader = true,
                Thing::Value(key) => drop(self.reads.whole.insert(key.clone())),
                Thing::Dictionary(entries) => entries.values().for_each(|things| self.use_whole(things)),
                Thing::Text(_) => {}
            }
        }
    }
}
