//! Turns objects, values and their edits into the masked sections of a document.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::lines::{self, CONTEXT, Row};
use crate::diff::edits::Edit;
use crate::mask::{HIDDEN, Mask, Text, line_of};
use crate::model::{ObjectKey, Path, SourceId, Step, Value};
use crate::view::{self, Change, Field, FieldChange, Line, LineKind, ObjectName, Section, Side};

/// How far lines stand in from their heading.
const INDENT: usize = 2;

/// Writes the section of one object or, without one, of values.
#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub source: &'a SourceId,
    pub mask: &'a Mask<'a>,
    /// The object and its API version.
    pub object: Option<(&'a ObjectKey, &'a str)>,
    /// Where blame and reveal find each side's lines. It is `None` where they cannot.
    pub sides: Option<[Side; 2]>,
    /// Whether secrets are compared. They are not where one side may hold a stand-in for the other's secret.
    pub compares_secrets: bool,
}

impl<'a> Writer<'a> {
    pub fn new(source: &'a SourceId, mask: &'a Mask<'a>, sides: Option<[Side; 2]>) -> Self {
        Writer {
            source,
            mask,
            object: None,
            sides,
            compares_secrets: true,
        }
    }

    pub fn of(self, key: &'a ObjectKey, api_version: &'a str) -> Self {
        Writer {
            object: Some((key, api_version)),
            ..self
        }
    }

    /// Returns a section with nothing in it yet.
    pub fn titled(&self, change: Change) -> Section {
        let Some((key, api_version)) = self.object else {
            return titled(self.source, change);
        };
        let name = ObjectName::new(key, api_version);
        let title = match &name.namespace {
            Some(namespace) if key.namespace != self.source.namespace => {
                line_of!("{} {}/{}", name.kind, namespace, name.name)
            }
            _ => line_of!("{}", key),
        };
        Section {
            object: Some(name),
            title,
            ..titled(self.source, change)
        }
    }

    /// Writes the edited fields under the paths of their parents or, given both versions `whole`, among all the others.
    pub fn edited(&self, edits: &[Edit], whole: Option<[&Value; 2]>) -> Section {
        let mut actors: Vec<_> = edits.iter().filter_map(|edit| edit.actor.as_ref()).collect();
        actors.sort_by_key(|actor| (Reverse(actor.time), &actor.manager));
        actors.dedup();
        let lines = match whole {
            Some([before, after]) => {
                let root = Path::default();
                lines::diff(&self.rows(0, &root, before, 0), &self.rows(1, &root, after, 0), None)
            }
            None => self.under_headings(edits),
        };
        Section {
            actors: actors.into_iter().map(view::Actor::from).collect(),
            lines,
            fields: edits.iter().map(|edit| self.field_change(edit)).collect(),
            ..self.titled(if edits.is_empty() {
                Change::Same
            } else {
                Change::Changed
            })
        }
    }

    /// Writes all of an object that one side has, or that is shown by itself.
    pub fn whole(&self, change: Change, body: &Value) -> Section {
        let (side, kind) = match change {
            Change::Removed => (0, LineKind::Removed),
            Change::Added => (1, LineKind::Added),
            Change::Same | Change::Changed => (1, LineKind::Context),
        };
        let lines = self
            .rows(side, &Path::default(), body, 0)
            .iter()
            .map(|row| row.line(kind))
            .collect();
        Section {
            lines,
            ..self.titled(change)
        }
    }

    pub fn field_change(&self, edit: &Edit) -> FieldChange {
        let shown = |side: &Option<Value>| {
            side.as_ref()
                .map(|value| self.mask.shown(self.key(), &edit.path, value))
        };
        FieldChange {
            path: self.mask.text(&edit.path.to_string()),
            from: shown(&edit.before),
            to: shown(&edit.after),
            actor: edit.actor.as_ref().map(view::Actor::from),
        }
    }

    fn key(&self) -> Option<&'a ObjectKey> {
        self.object.map(|(key, _)| key)
    }

    fn under_headings(&self, edits: &[Edit]) -> Vec<Line> {
        let mut groups = foldhash::HashMap::default();
        let mut edits: Vec<_> = edits
            .iter()
            .map(|edit| (parent(&edit.path).to_string(), edit))
            .collect();
        edits.sort_by_cached_key(|(heading, _)| {
            let next = groups.len();
            // Fields of the top level come first, or they would seem to be under a heading.
            (!heading.is_empty(), *groups.entry(heading.clone()).or_insert(next))
        });
        // The heading's one name would seem to answer for an edit that has none.
        let actors = edits
            .iter()
            .map(|(_, edit)| edit.actor.as_ref().map(|actor| &actor.manager));
        let has_several_actors = actors.collect::<BTreeSet<_>>().len() > 1;
        let mut lines = Vec::new();
        for group in edits.chunk_by(|a, b| a.0 == b.0) {
            if !group[0].0.is_empty() {
                lines.push(lines::line(
                    LineKind::Heading,
                    line_of!("{}:", self.mask.text(&group[0].0)),
                ));
            }
            for (_, edit) in group {
                self.write_edit(edit, &mut lines);
                if has_several_actors && let (Some(last), Some(actor)) = (lines.last_mut(), &edit.actor) {
                    last.manager = Some(Text::name(&actor.manager));
                }
            }
        }
        lines
    }

    fn write_edit(&self, edit: &Edit, lines: &mut Vec<Line>) {
        let rows = |side, value: &Option<Value>| {
            value
                .as_ref()
                .map_or_else(Vec::new, |value| self.entry_rows(side, &edit.path, value))
        };
        let (old, new) = (rows(0, &edit.before), rows(1, &edit.after));
        // The line with the key is never folded away.
        let has_head = old.len() > 1 && new.len() > 1 && old[0].text == new[0].text && new[0].secret.is_none();
        if has_head {
            lines.extend(new.first().map(|head| head.line(LineKind::Context)));
        }
        let start = usize::from(has_head);
        lines.extend(lines::diff(&old[start..], &new[start..], Some(CONTEXT)));
    }

    /// The value as its parent's YAML has it, after `key:` or `-`.
    fn entry_rows(&self, side: usize, path: &Path, value: &Value) -> Vec<Row> {
        let entry = match path.0.last() {
            None => value.clone(),
            Some(Step::Field(name)) => [(name.clone(), value.clone())].into_iter().collect(),
            Some(Step::Item { .. }) => [value.clone()].into_iter().collect(),
        };
        let parent = parent(path);
        self.rows_under(
            side,
            &parent,
            path.0.last(),
            &entry,
            if parent.0.is_empty() { 0 } else { INDENT },
        )
    }

    fn rows(&self, side: usize, path: &Path, value: &Value, indent: usize) -> Vec<Row> {
        self.rows_under(side, path, None, value, indent)
    }

    /// With `only`, the value holds no more than the entry or item that this step leads to.
    fn rows_under(&self, side: usize, base: &Path, only: Option<&Step>, value: &Value, indent: usize) -> Vec<Row> {
        let mut rows = Vec::new();
        let passages = if value.is_null() {
            Vec::new()
        } else {
            self.mask.passages(self.key(), base, value)
        };
        for (passage, mut path) in passages {
            let is_secret = |text: &Text| self.compares_secrets && text.contains(HIDDEN);
            let raw = is_secret(&passage).then(|| {
                let within = path.0[base.0.len()..]
                    .iter()
                    .try_fold(value, |value, step| step.find(value));
                within.unwrap_or(value).to_string()
            });
            // A text of several lines comes after a line with its key.
            let mut raw_lines = std::iter::once("").chain(raw.iter().flat_map(|raw| raw.split('\n')));
            if let Some((step, only)) = path.0.get_mut(base.0.len()).zip(only) {
                step.clone_from(only);
            }
            let field = self.sides.map(|sides| Field::new(self.key(), sides[side], path));
            let is_one_line = !passage.contains('\n');
            rows.extend(passage.each_line_indented(indent).zip(0_u32..).map(|(text, number)| {
                let raw = if is_one_line { raw.as_deref() } else { raw_lines.next() };
                let field = field.clone().map(|field| Field {
                    line: number.checked_sub(1),
                    ..field
                });
                Row {
                    secret: if is_secret(&text) { raw.map(Into::into) } else { None },
                    text,
                    field,
                }
            }));
        }
        rows
    }
}

/// Returns a section of values with nothing in it yet.
pub fn titled(source: &SourceId, change: Change) -> Section {
    Section {
        source: source.clone(),
        object: None,
        title: "values".into(),
        change,
        note: None,
        actors: Vec::new(),
        lines: Vec::new(),
        fields: Vec::new(),
    }
}

fn parent(path: &Path) -> Path {
    Path(path.0.split_last().map_or_else(Vec::new, |(_, parent)| parent.to_vec()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diff::edits;
    use crate::model::SourceKind;

    fn check(kind: &str, before: &str, after: &str, expected: &[&str]) {
        let [before, after] = [before, after].map(|text| crate::yaml::parse(text).unwrap());
        let (source, key) = (
            SourceId::new(SourceKind::Helm, "shop", "cart"),
            ObjectKey::new("", kind, "shop", "cart"),
        );
        let mask = Mask::of(|_| {});
        let section = Writer::new(&source, &mask, None)
            .of(&key, "v1")
            .edited(&edits::between(&before, &after), None);
        let sign = |line: &Line| match line.kind {
            LineKind::Removed => '-',
            LineKind::Added => '+',
            LineKind::Hidden => '~',
            _ => ' ',
        };
        let lines: Vec<_> = section
            .lines
            .iter()
            .map(|line| format!("{}{}", sign(line), line.text))
            .collect();
        assert_eq!(lines, expected);
    }

    #[test]
    fn secret_that_differs_is_one_line_that_names_its_key() {
        check(
            "Secret",
            "data: {a: b2xk, b: b2xk}",
            "data: {a: bmV3, b: b2xk}",
            &[" data:", "~  a: (differs, hidden)"],
        );
    }

    #[test]
    fn short_secret_stays_hidden_when_another_variable_takes_its_place() {
        let before = "env: [{name: A}, {name: A}, {name: PASSWORD, value: abc}]";
        let after = "env: [{name: A}, {name: A}, {name: MODE, value: dev}]";
        let expected = [
            " env:",
            "-  - name: PASSWORD",
            "-    value: (hidden)",
            "+  - name: MODE",
            "+    value: dev",
        ];
        check("Pod", before, after, &expected);
    }

    #[test]
    fn long_text_keeps_its_key_and_folds_its_equal_lines() {
        let [before, after] = ["f", "g"].map(|last| format!("data: {{conf: \"a\\nb\\nc\\nd\\ne\\n{last}\\n\"}}"));
        let expected = [
            " data:",
            "   conf: |",
            " 3 equal lines",
            "     d",
            "     e",
            "-    f",
            "+    g",
        ];
        check("ConfigMap", &before, &after, &expected);
    }
}
