//! Go's template language, as a tree.

use crate::model::Value;

/// The limit on nesting. Real charts nest about a tenth as deep.
const MAX_DEPTH: usize = 100;

pub struct Parsed<'t> {
    pub body: Vec<Node<'t>>,
    /// The templates that the text defines, by name.
    pub defined: Vec<(String, Vec<Node<'t>>)>,
}

pub enum Node<'t> {
    Text { text: &'t str, line: usize },
    Action { pipeline: Pipeline<'t>, line: usize },
    Block(Block<'t>),
    Break,
    Continue,
}

pub struct Block<'t> {
    pub keyword: Keyword,
    pub pipeline: Pipeline<'t>,
    pub body: Vec<Node<'t>>,
    pub otherwise: Vec<Node<'t>>,
    pub line: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    If,
    With,
    Range,
}

#[derive(Default)]
pub struct Pipeline<'t> {
    /// What stands before `:=` or `=`.
    pub variables: Vec<&'t str>,
    /// Whether the operator is `=`, which changes a variable that exists.
    pub reassigns: bool,
    /// Each command is a function and its arguments, or one operand. No command is empty.
    pub commands: Vec<Vec<Term<'t>>>,
}

/// An operand and the fields after it, as in `$root.Values.image`.
pub struct Term<'t> {
    pub base: Base<'t>,
    pub fields: Vec<&'t str>,
}

pub enum Base<'t> {
    Dot,
    Variable(&'t str),
    Literal(Value),
    Function(&'t str),
    Group(Pipeline<'t>),
}

/// Parses a template. Returns `None` if the text is not one.
pub fn parse(text: &str) -> Option<Parsed<'_>> {
    let mut parser = Parser {
        rest: text,
        line: 1,
        depth: 0,
        defined: Vec::new(),
    };
    let (body, end) = parser.nodes()?;
    (end == End::OfText).then_some(Parsed {
        body,
        defined: parser.defined,
    })
}

#[derive(PartialEq)]
enum End {
    OfText,
    OfBlock,
    /// The parser stands just after the word `else`.
    Else,
}

struct Parser<'t> {
    rest: &'t str,
    line: usize,
    depth: usize,
    defined: Vec<(String, Vec<Node<'t>>)>,
}

impl<'t> Parser<'t> {
    fn nodes(&mut self) -> Option<(Vec<Node<'t>>, End)> {
        let mut nodes = Vec::new();
        loop {
            let line = self.line;
            let mut text = self.take(self.rest.find("{{").unwrap_or(self.rest.len()));
            let has_action = self.eat("{{");
            if self
                .rest
                .strip_prefix('-')
                .is_some_and(|rest| rest.starts_with(char::is_whitespace))
            {
                self.take(1);
                text = text.trim_end();
            }
            if !text.is_empty() {
                nodes.push(Node::Text { text, line });
            }
            if !has_action {
                return Some((nodes, End::OfText));
            }
            if self.eat_word("else") {
                return Some((nodes, End::Else));
            }
            if self.eat_word("end") {
                self.close()?;
                return Some((nodes, End::OfBlock));
            }
            self.nested(|parser| parser.action(&mut nodes))?;
        }
    }

    fn action(&mut self, nodes: &mut Vec<Node<'t>>) -> Option<()> {
        let line = self.line;
        if self.eat("/*") {
            self.take(self.rest.find("*/")? + 2);
            return self.close();
        }
        if let Some(keyword) = self.keyword() {
            nodes.push(self.block(keyword)?);
            return Some(());
        }
        for (word, node) in [("break", Node::Break), ("continue", Node::Continue)] {
            if self.eat_word(word) {
                nodes.push(node);
                return self.close();
            }
        }
        let (is_definition, is_block) = (self.eat_word("define"), self.eat_word("block"));
        let is_call = is_block || self.eat_word("template");
        let mut pipeline = self.pipeline()?;
        self.close()?;
        if is_definition || is_block {
            let Base::Literal(name) = &pipeline.commands.first()?[0].base else {
                return None;
            };
            let body = self.body()?;
            self.defined.push((name.to_string(), body));
        }
        if is_call {
            pipeline = as_include(pipeline)?;
        }
        if !is_definition {
            nodes.push(Node::Action { pipeline, line });
        }
        Some(())
    }

    fn keyword(&mut self) -> Option<Keyword> {
        let keywords = [("if", Keyword::If), ("with", Keyword::With), ("range", Keyword::Range)];
        keywords
            .into_iter()
            .find(|(word, _)| self.eat_word(word))
            .map(|(_, keyword)| keyword)
    }

    fn block(&mut self, keyword: Keyword) -> Option<Node<'t>> {
        let (line, pipeline) = (self.line, self.pipeline()?);
        self.close()?;
        let (body, end) = self.nodes()?;
        let otherwise = match end {
            End::OfText => return None,
            End::OfBlock => Vec::new(),
            End::Else => {
                if let Some(keyword) = self.keyword() {
                    vec![self.nested(|parser| parser.block(keyword))?]
                } else {
                    self.close()?;
                    self.body()?
                }
            }
        };
        Some(Node::Block(Block {
            keyword,
            pipeline,
            body,
            otherwise,
            line,
        }))
    }

    fn body(&mut self) -> Option<Vec<Node<'t>>> {
        let (body, end) = self.nodes()?;
        (end == End::OfBlock).then_some(body)
    }

    fn pipeline(&mut self) -> Option<Pipeline<'t>> {
        let (mut pipeline, mut command) = (Pipeline::default(), Vec::<Term>::new());
        loop {
            self.skip_space();
            let is_over = ["}}", "-}}", ")"].iter().any(|end| self.rest.starts_with(end));
            if is_over || self.eat("|") {
                if !command.is_empty() {
                    pipeline.commands.push(std::mem::take(&mut command));
                }
                if is_over {
                    return Some(pipeline);
                }
            } else if self.rest.starts_with([',', ':', '=']) {
                pipeline.reassigns = self.eat("=");
                let is_well_formed = pipeline.reassigns || self.eat(",") || self.eat(":=");
                match command.pop()?.base {
                    Base::Variable(name) if is_well_formed => pipeline.variables.push(name),
                    _ => return None,
                }
            } else {
                command.push(self.term()?);
            }
        }
    }

    fn term(&mut self) -> Option<Term<'t>> {
        let base = match self.rest.chars().next()? {
            '.' => Base::Dot,
            '$' => Base::Variable(self.take(1 + name_length(&self.rest[1..]))),
            '(' => {
                self.take(1);
                let group = self.nested(Parser::pipeline)?;
                self.eat(")").then_some(Base::Group(group))?
            }
            quote @ ('"' | '`' | '\'') => Base::Literal(self.quoted(quote)?.as_str().into()),
            '0'..='9' | '-' | '+' => {
                let length = self.rest[1..].find(|c: char| !c.is_ascii_alphanumeric() && c != '.')?;
                let digits = self.take(1 + length);
                Base::Literal(digits.parse::<f64>().map_or_else(|_| digits.into(), Value::from))
            }
            _ => match self.take(name_length(self.rest)) {
                "" => return None,
                "true" => Base::Literal(Value::Bool(true)),
                "false" => Base::Literal(Value::Bool(false)),
                "nil" => Base::Literal(Value::Null),
                name => Base::Function(name),
            },
        };
        let mut fields = Vec::new();
        while self.eat(".") {
            fields.push(self.take(name_length(self.rest)));
        }
        fields.retain(|field| !field.is_empty());
        Some(Term { base, fields })
    }

    fn quoted(&mut self, quote: char) -> Option<String> {
        let (mut text, mut chars) = (String::new(), self.rest.char_indices().skip(1));
        loop {
            match chars.next()? {
                (at, c) if c == quote => {
                    self.take(at + 1);
                    return Some(text);
                }
                (_, '\\') if quote != '`' => text.push(match chars.next()?.1 {
                    'n' => '\n',
                    't' => '\t',
                    'r' => '\r',
                    other => other,
                }),
                (_, c) => text.push(c),
            }
        }
    }

    fn close(&mut self) -> Option<()> {
        self.skip_space();
        if self.eat("-}}") {
            self.skip_space();
            return Some(());
        }
        self.eat("}}").then_some(())
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let read = read(self);
        self.depth -= 1;
        read
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.skip_space();
        name_length(self.rest) == word.len() && self.eat(word)
    }

    fn eat(&mut self, start: &str) -> bool {
        let is_next = self.rest.starts_with(start);
        if is_next {
            self.take(start.len());
        }
        is_next
    }

    fn skip_space(&mut self) {
        self.take(self.rest.len() - self.rest.trim_start().len());
    }

    fn take(&mut self, length: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(length);
        self.line += memchr::memchr_iter(b'\n', taken.as_bytes()).count();
        self.rest = rest;
        taken
    }
}

/// Rewrites a `template` call as an `include`. `template "name" a b` prints what `include "name" (a b)` returns.
fn as_include(mut call: Pipeline) -> Option<Pipeline> {
    let name = call.commands.first_mut()?.remove(0);
    call.commands.retain(|command| !command.is_empty());
    let term = |base| Term {
        base,
        fields: Vec::new(),
    };
    let command = vec![term(Base::Function("include")), name, term(Base::Group(call))];
    Some(Pipeline {
        commands: vec![command],
        ..Pipeline::default()
    })
}

pub fn name_length(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() && c != '_')
        .unwrap_or(text.len())
}
