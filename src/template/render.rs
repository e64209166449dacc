//! Runs templates as Helm does, as far as a record settles the result.

use std::collections::BTreeSet;

use super::datum::{Datum, UNKNOWN};
use super::output::{Included, Output};
use super::parse::{self, Base, Block, Keyword, Node, Pipeline, Term};
use super::{Key, Templates, functions};
use crate::model::{Str, TemplateLine, Value};
use crate::sources::helm::record::Record;

/// The limits on a render. A chart is untrusted, and may loop or grow without end. The largest public ones need a tenth
/// of these.
const MAX_WORK: usize = 4_000_000;
const MAX_DEPTH: usize = 120;

/// How many bytes of text count as one step of work.
const BYTES_PER_STEP: usize = 32;

pub struct Renderer<'a> {
    templates: &'a Templates<'a>,
    root: Datum,
    /// Each key of the values that has been asked for, whether or not it is set.
    pub read: BTreeSet<Key>,
    included: Included,
    work: usize,
    depth: usize,
}

/// Why a template did not run to its end.
enum Stop {
    Failed,
    Break,
    Continue,
}

struct Scope {
    /// The file that is being rendered. It is empty for text that is not in a file of the chart.
    file: Str,
    variables: Vec<(Str, Datum)>,
    output: Output,
}

impl<'a> Renderer<'a> {
    /// `values` are the user's, merged into the defaults.
    pub fn new(templates: &'a Templates<'a>, record: &Record, values: &Value) -> Self {
        let text = |text: &str| Datum::from(text);
        let chart = &record.chart;
        let release = [
            ("Name", text(&record.name)),
            ("Namespace", text(&record.namespace)),
            ("Service", text("Helm")),
            ("Revision", i64::from(record.revision).into()),
            ("IsInstall", (record.revision == 1).into()),
            ("IsUpgrade", (record.revision > 1).into()),
        ];
        let chart = [
            ("Name", text(&chart.name)),
            ("Version", text(&chart.version)),
            ("AppVersion", text(&chart.app_version)),
            ("Annotations", Datum::new(&chart.annotations, None)),
        ];
        let known = [
            ("Values", Datum::new(values, Some(Key::default()))),
            ("Release", Datum::map(release)),
            ("Chart", Datum::map(chart)),
            (
                "Template",
                Datum::map([("BasePath", text("templates")), ("Name", Datum::unknown())]),
            ),
        ];
        let unknown = ["Capabilities", "Files", "Subcharts"].map(|name| (name, Datum::unknown()));
        let root = Datum::map(known.into_iter().chain(unknown));
        Renderer {
            templates,
            root,
            read: BTreeSet::new(),
            included: Included::default(),
            work: 0,
            depth: 0,
        }
    }

    /// Renders a file. Returns `None` if the template fails, as it does on a value that it refuses.
    pub fn render(&mut self, file: &str) -> Option<Output> {
        let (file, nodes) = self.templates.named(file)?;
        self.run(file, nodes, &self.root.clone())
            .ok()
            .map(Output::without_unknown_lines)
    }

    fn run(&mut self, file: &str, nodes: &[Node], dot: &Datum) -> Result<Output, Stop> {
        let mut scope = Scope {
            file: file.into(),
            variables: vec![("$".into(), dot.clone())],
            output: Output::default(),
        };
        let outer = std::mem::take(&mut self.included);
        let outcome = self.nodes(nodes, dot, &mut scope);
        self.included = outer;
        outcome.map(|()| scope.output)
    }

    fn nodes(&mut self, nodes: &[Node], dot: &Datum, scope: &mut Scope) -> Result<(), Stop> {
        self.spend(1)?;
        let declared = scope.variables.len();
        self.depth += 1;
        let outcome = nodes.iter().try_for_each(|node| self.node(node, dot, scope));
        self.depth -= 1;
        scope.variables.truncate(declared);
        outcome
    }

    fn node(&mut self, node: &Node, dot: &Datum, scope: &mut Scope) -> Result<(), Stop> {
        let file = scope.file.clone();
        let origin = |line| TemplateLine {
            template: file.clone(),
            line,
        };
        match node {
            Node::Text { text, line } => {
                self.spend(text.len() / BYTES_PER_STEP)?;
                scope.output.write(text, |number, _| origin(line + number));
            }
            Node::Action { pipeline, line } => {
                let result = self.pipeline(pipeline, dot, scope)?;
                let mut included = std::mem::take(&mut self.included);
                if pipeline.variables.is_empty() {
                    scope.output.write(&result.text(), |_, text| {
                        included.take(text).unwrap_or_else(|| origin(*line))
                    });
                }
                scope.assign(pipeline, &[result]);
            }
            Node::Block(block) => {
                let declared = scope.variables.len();
                self.block(block, dot, scope)?;
                scope.variables.truncate(declared);
            }
            Node::Break => return Err(Stop::Break),
            Node::Continue => return Err(Stop::Continue),
        }
        Ok(())
    }

    fn block(&mut self, block: &Block, dot: &Datum, scope: &mut Scope) -> Result<(), Stop> {
        let subject = self.pipeline(&block.pipeline, dot, scope)?;
        scope.assign(&block.pipeline, std::slice::from_ref(&subject));
        match (subject.is_true(), block.keyword) {
            (Some(false), _) => self.nodes(&block.otherwise, dot, scope),
            (Some(true), Keyword::If) => self.nodes(&block.body, dot, scope),
            (Some(true), Keyword::With) => self.nodes(&block.body, &subject, scope),
            (Some(true), Keyword::Range) if !matches!(subject, Datum::Scalar(_)) => self.range(block, &subject, scope),
            _ => {
                scope.skip(block);
                Ok(())
            }
        }
    }

    fn range(&mut self, block: &Block, over: &Datum, scope: &mut Scope) -> Result<(), Stop> {
        let items = (0_i64..).map(Datum::from).zip(over.items().iter().cloned());
        for (name, item) in items.chain(
            over.entries()
                .into_iter()
                .map(|(name, item)| (name.as_str().into(), item)),
        ) {
            scope.assign(&block.pipeline, &[name, item.clone()]);
            match self.nodes(&block.body, &item, scope) {
                Err(Stop::Break) => break,
                Err(Stop::Failed) => return Err(Stop::Failed),
                Ok(()) | Err(Stop::Continue) => {}
            }
        }
        Ok(())
    }

    fn pipeline(&mut self, pipeline: &Pipeline, dot: &Datum, scope: &Scope) -> Result<Datum, Stop> {
        let mut piped = None;
        for command in &pipeline.commands {
            let result = match &command[0].base {
                Base::Function(name @ ("and" | "or")) => self.logic(*name == "or", &command[1..], piped, dot, scope)?,
                Base::Function(name) => {
                    let arguments = command[1..].iter().map(|term| self.term(term, dot, scope));
                    let arguments: Vec<_> = arguments.chain(piped.map(Ok)).collect::<Result<_, _>>()?;
                    self.call(name, &arguments)?
                }
                _ => self.term(&command[0], dot, scope)?,
            };
            let size = if let Datum::Scalar(scalar) = &result {
                scalar.text().len() / BYTES_PER_STEP
            } else {
                0
            };
            self.spend(1 + size + result.items().len())?;
            piped = Some(result);
        }
        Ok(piped.unwrap_or(Datum::NULL))
    }

    /// Evaluates `and` or `or`. `or` ends at the first operand that is true, and `and` at the first that is not.
    fn logic(
        &mut self,
        ends_at: bool,
        terms: &[Term],
        piped: Option<Datum>,
        dot: &Datum,
        scope: &Scope,
    ) -> Result<Datum, Stop> {
        let (mut last, mut is_known) = (Datum::NULL, true);
        for operand in terms
            .iter()
            .map(|term| self.term(term, dot, scope))
            .chain(piped.map(Ok))
        {
            last = operand?;
            match last.is_true() {
                // After an unknown operand, a true `or` is one of two values.
                Some(true) if ends_at && !is_known && !matches!(last, Datum::Scalar(Value::Bool(_))) => break,
                Some(truth) if truth == ends_at => return Ok(last),
                Some(_) => {}
                None => is_known = false,
            }
        }
        Ok(if is_known { last } else { Datum::unknown() })
    }

    fn term(&mut self, term: &Term, dot: &Datum, scope: &Scope) -> Result<Datum, Stop> {
        let base = match &term.base {
            Base::Dot => dot.clone(),
            Base::Variable(name) => scope
                .variables
                .iter()
                .rfind(|(own, _)| own == name)
                .ok_or(Stop::Failed)?
                .1
                .clone(),
            Base::Literal(literal) => Datum::Scalar(literal.clone()),
            Base::Function(name) => self.call(name, &[])?,
            Base::Group(pipeline) => self.pipeline(pipeline, dot, scope)?,
        };
        Ok(term.fields.iter().fold(base, |parent, name| self.field(&parent, name)))
    }

    fn field(&mut self, parent: &Datum, name: &str) -> Datum {
        match parent {
            Datum::Map(map) => self.read.extend(map.key.as_ref().map(|key| key.child(name))),
            Datum::List(items) => {
                return name
                    .parse()
                    .ok()
                    .and_then(|index: usize| items.get(index).cloned())
                    .unwrap_or(Datum::NULL);
            }
            Datum::Scalar(_) => {}
        }
        parent.get(name).unwrap_or(Datum::NULL)
    }

    fn call(&mut self, name: &str, arguments: &[Datum]) -> Result<Datum, Stop> {
        let name = match name {
            "mustMerge" => "merge",
            "mustMergeOverwrite" => "mergeOverwrite",
            other => other,
        };
        Ok(match (name, arguments) {
            ("fail", _) => return Err(Stop::Failed),
            ("include", [name, dot]) => {
                let Some((file, nodes)) = self.templates.named(&name.text()) else {
                    return Ok(Datum::unknown());
                };
                let output = self.run(file, nodes, dot)?;
                if !file.is_empty() {
                    self.included.add(&output);
                }
                output.text.into()
            }
            ("tpl", [text, dot]) => match parse::parse(&text.text()) {
                Some(parsed) => self.run("", &parsed.body, dot)?.text.into(),
                None => Datum::unknown(),
            },
            ("index" | "get", [whole, names @ ..]) if !names.iter().any(Datum::is_unknown) => names
                .iter()
                .fold(whole.clone(), |parent, name| self.field(&parent, &name.text())),
            _ => functions::call(name, arguments),
        })
    }

    fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.work += steps;
        if self.work > MAX_WORK || self.depth > MAX_DEPTH {
            Err(Stop::Failed)
        } else {
            Ok(())
        }
    }
}

impl Scope {
    /// Assigns the values to the pipeline's variables. The last of the pipeline's variables takes the last of the
    /// values.
    fn assign(&mut self, pipeline: &Pipeline, values: &[Datum]) {
        for (name, value) in pipeline.variables.iter().rev().zip(values.iter().rev()) {
            match self.variables.iter_mut().rfind(|(own, _)| own == name) {
                Some((_, existing)) if pipeline.reassigns => *existing = value.clone(),
                _ => self.variables.push(((*name).into(), value.clone())),
            }
        }
    }

    /// Skips a block that may or may not run. What it would print or assign becomes unknown.
    fn skip(&mut self, block: &Block) {
        for node in block.body.iter().chain(&block.otherwise) {
            let text = match node {
                Node::Block(inner) => {
                    self.skip(inner);
                    continue;
                }
                Node::Action { pipeline, .. } if pipeline.reassigns => {
                    self.assign(pipeline, &[Datum::unknown()]);
                    continue;
                }
                Node::Action { pipeline, .. } if !pipeline.variables.is_empty() => continue,
                Node::Action { pipeline, .. } if pipeline.ends_with("nindent") => "\n",
                Node::Text { text, .. } => text,
                Node::Action { .. } | Node::Break | Node::Continue => "",
            };
            let line = |line: &str| {
                if line.trim().is_empty() {
                    String::new()
                } else {
                    UNKNOWN.into()
                }
            };
            let mut unknown = text.split('\n').map(line).collect::<Vec<_>>().join("\n");
            if !matches!(node, Node::Text { .. }) {
                unknown.push(UNKNOWN);
            }
            self.output.write(&unknown, |_, _| TemplateLine {
                template: self.file.clone(),
                line: block.line,
            });
        }
    }
}

impl Pipeline<'_> {
    fn ends_with(&self, function: &str) -> bool {
        self.commands
            .last()
            .is_some_and(|command| matches!(command[0].base, Base::Function(name) if name == function))
    }
}
