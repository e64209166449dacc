//! Runs a chart with other values, and sees what that changes.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::diff::{self, Difference, Kind};
use crate::model::{Declared, ObjectKey, Path, Schema, Str, TemplateLine, Value};
use crate::rules::shared::wording::field;
use crate::sources::Member;
use crate::sources::helm::record::Record;
use crate::template::{self, Key, Output, Renderer, Templates};

pub struct Chart<'a> {
    record: &'a Record,
    templates: &'a Templates<'a>,
    values: &'a Value,
    /// What each file prints with the values as they are.
    outputs: OnceCell<Outputs>,
}

type Outputs = BTreeMap<Str, Option<Output>>;

/// One field of one object, and what its template does with the values as they are.
pub struct Edit<'a> {
    chart: &'a Chart<'a>,
    file: &'a str,
    output: Output,
    pub member: &'a Member<'a>,
    pub live: &'a Value,
    pub path: &'a Path,
    /// The object as the template prints it, or null where that cannot be told.
    pub rendered: Value,
    pub read: BTreeSet<Key>,
}

pub struct SideEffect {
    /// The effect in words, as in `the image of Deployment worker`.
    pub words: String,
    /// Whether it deletes an object, or changes a selector or pods that the edit left alone.
    pub is_unwanted: bool,
}

impl<'a> Chart<'a> {
    pub fn new(record: &'a Record, templates: &'a Templates<'a>, values: &'a Value) -> Self {
        Chart {
            record,
            templates,
            values,
            outputs: OnceCell::new(),
        }
    }

    /// Returns the edit of one field, with its template rendered. Returns `None` for an object of a subchart.
    pub fn edit(&'a self, member: &'a Member<'a>, path: &'a Path) -> Option<Edit<'a>> {
        let file = self.templates.file_of(member.declared.as_ref()?)?;
        let mut renderer = Renderer::new(self.templates, self.record, self.values);
        let output = renderer.render(file)?;
        let body = body_of(&output, &member.key).unwrap_or_default();
        Some(Edit {
            chart: self,
            file,
            output,
            member,
            live: &member.live()?.body,
            path,
            rendered: body,
            read: renderer.read,
        })
    }

    fn renderer(&self, added: &Value) -> Renderer<'a> {
        Renderer::new(self.templates, self.record, &template::merged(self.values, added))
    }

    fn render_all(&self, added: &Value) -> Outputs {
        let mut renderer = self.renderer(added);
        self.templates
            .files()
            .map(|file| (file.into(), renderer.render(file)))
            .collect()
    }
}

impl Edit<'_> {
    pub fn values(&self) -> &Value {
        self.chart.values
    }

    pub fn line(&self) -> Option<TemplateLine> {
        let key = &self.member.key;
        body_of(&self.output, key)?;
        self.output.origin_of(|body| template::can_be(body, key), self.path)
    }

    /// Whether the template prints what the manifest has there. If not, something else wrote it, such as a post-renderer.
    pub fn is_as_declared(&self, path: &Path) -> bool {
        !self.rendered.is_null() && path.find(&self.rendered) == path.find(self.member.body())
    }

    /// Whether the template prints the live value once these values are added.
    pub fn is_declared_by(&self, values: &Value) -> bool {
        let rendered = self
            .chart
            .renderer(values)
            .render(self.file)
            .and_then(|it| body_of(&it, &self.member.key));
        rendered.is_some_and(|rendered| self.is_as_live(&rendered, self.path))
    }

    fn is_as_live(&self, rendered: &Value, path: &Path) -> bool {
        let (member, live) = (self.member, self.live);
        let is_there = |it: &Difference| it.path.leads_to(path) || path.leads_to(&it.path);
        // A live value that is the server's default is no difference, even where the template prints nothing.
        !diff::compare(&member.key, member.schema, rendered, live)
            .iter()
            .any(is_there)
            && path.find(rendered).is_some() == path.find(live).is_some()
    }

    /// What else the values change. Returns `None` if the chart refuses them, or if that cannot be told.
    pub fn side_effects(&self, values: &Value) -> Option<Vec<SideEffect>> {
        let before = self.chart.outputs.get_or_init(|| self.chart.render_all(&Value::Null));
        let mut effects = Vec::new();
        for (file, after) in self.chart.render_all(values) {
            match (&before[&file], after) {
                (Some(before), Some(after)) if before.text != after.text && is_manifest(&file) => {
                    effects.extend(self.changes(&file, &before.objects()?, &after.objects()?));
                }
                (Some(_), None) => return None,
                _ => {}
            }
        }
        Some(effects)
    }

    fn changes(&self, file: &str, before: &[Declared], after: &[Declared]) -> Vec<SideEffect> {
        let counterpart = |one: &Declared, others: &[Declared]| others.iter().position(|it| it.key("") == one.key(""));
        let added = after.iter().filter(|new| counterpart(new, before).is_none());
        let mut effects: Vec<_> = added
            .map(|new| SideEffect {
                words: format!("a new {}", new.kind()),
                is_unwanted: false,
            })
            .collect();
        for old in before {
            let (key, name) = (old.key(""), self.name(file, &old.body));
            let Some(new) = counterpart(old, after).map(|position| &after[position]) else {
                effects.push(SideEffect {
                    words: format!("{name}, which is deleted"),
                    is_unwanted: true,
                });
                continue;
            };
            let is_edited = file == self.file && template::can_be(&old.body, &self.member.key);
            let is_workload = key.pod_template(&old.body).is_some() && old.annotation("helm.sh/hook").is_none();
            let schema = if is_edited { self.member.schema } else { Schema::UNKNOWN };
            for change in diff::compare(&key, schema, &old.body, &new.body) {
                let path = &change.path;
                if change.kind == Kind::Unknown || is_edited && self.is_as_live(&new.body, path) {
                    continue;
                }
                let is_label = path.fields().any(|name| name == "metadata");
                let is_expected = is_label || is_edited && self.belongs_to_the_edit(path);
                let is_unwanted = path.is_under("spec.selector") || is_workload && !is_expected;
                effects.push(SideEffect {
                    words: format!("the {} of {name}", place(path)),
                    is_unwanted,
                });
            }
        }
        effects
    }

    /// Whether a change at `other` goes with the edit. An init container often shares the main one's image and
    /// resources. And a chart derives its list of peers from the replicas, or the size of the heap from the memory
    /// limit.
    fn belongs_to_the_edit(&self, other: &Path) -> bool {
        let is_size = |path: &Path| path.is("spec.replicas") || path.fields().any(|name| name == "resources");
        other.fields().any(|name| name == "initContainers") || is_size(self.path) && !is_size(other)
    }

    /// Names a rendered object. A rendered name may have unknown parts, and the manifest has the real one.
    fn name(&self, file: &str, rendered: &Value) -> String {
        let Chart { record, templates, .. } = self.chart;
        let mut objects = record
            .objects()
            .chain(record.hooks())
            .filter(|it| templates.file_of(it) == Some(file));
        let declared = objects.find(|declared| template::can_be(rendered, &declared.key("")));
        declared.map_or_else(
            || format!("a {}", rendered.get("kind")),
            |declared| declared.key("").to_string(),
        )
    }
}

/// Whether Helm applies the file. Helm applies neither its notes nor the files whose names begin with `_`.
fn is_manifest(file: &str) -> bool {
    let name = file.rsplit('/').next().unwrap_or(file);
    name != "NOTES.txt" && !name.starts_with('_')
}

fn body_of(output: &Output, key: &ObjectKey) -> Option<Value> {
    template::find_object(&output.objects()?, key).map(|object| object.body.clone())
}

/// Names a field, with the container that it is in.
fn place(path: &Path) -> String {
    let list = path
        .0
        .iter()
        .position(|step| matches!(step.field(), Some("containers" | "initContainers")));
    match list {
        Some(at) if at + 2 < path.0.len() => format!("{} of {}", field(path), field(&Path(path.0[..at + 2].to_vec()))),
        _ => field(path),
    }
}
