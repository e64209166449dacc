//! Any two sides of a source: revisions, their values and templates, or a revision and the live objects.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::changes::{self, ObjectChange};
use super::{NoAnswer, Result, arrived, checked, drift, revisions};
use crate::diff::edits;
use crate::mask::{Mask, Text, line_of};
use crate::model::SourceId;
use crate::present::lines::{self, CONTEXT};
use crate::present::phrases::{count, tally};
use crate::present::sections::Writer;
use crate::present::{self, version_labels};
use crate::query::context::Context;
use crate::sources::helm;
use crate::sources::helm::record::{Depth, Record};
use crate::sources::profile;
use crate::view::{Change, Document, Section, Side, Subject};

pub fn answer(
    context: &Context,
    id: &SourceId,
    sides: [Side; 2],
    subject: Subject,
    all_fields: bool,
) -> Result<Document> {
    let request = Request {
        context,
        id,
        sides,
        all_fields,
    };
    match (subject, sides) {
        (Subject::Values | Subject::Defaults, _) => request.values(),
        (Subject::Templates, _) => request.templates(),
        (_, [Side::Live, Side::Live]) => Err(NoAnswer::Refused("both sides are live; name a revision for one".into())),
        (_, [Side::Declared, Side::Live] | [Side::Live, Side::Declared]) => {
            drift::of_source(context, &checked(context, id)?, sides, all_fields)
        }
        (_, [stored, Side::Live] | [Side::Live, stored]) => request.against_live(stored),
        // Of an Application's syncs, only the values are kept.
        _ if id.kind.profile().history == profile::History::Syncs => request.values(),
        _ => request.revisions(),
    }
}

struct Request<'a> {
    context: &'a Context<'a>,
    id: &'a SourceId,
    sides: [Side; 2],
    all_fields: bool,
}

impl<'a> Request<'a> {
    fn records(&self, depth: Depth) -> Result<([&'a Record; 2], Mask<'a>)> {
        let [from, to] = self
            .sides
            .map(|side| revisions::record(self.context, self.id, side, depth));
        let current = revisions::current(self.context, self.id);
        let records = [from?, to?];
        arrived(self.context)?;
        Ok((
            records,
            self.context
                .mask_of(self.id, records.into_iter().chain(current), Vec::new())?,
        ))
    }

    fn revisions(&self) -> Result<Document> {
        let (records @ [from, to], mask) = self.records(Depth::Manifest)?;
        let objects = changes::of_objects(from, to);
        let writer = Writer::new(self.id, &mask, Some(self.sides));
        let all = objects
            .iter()
            .map(|object| self.object_section(writer.of(&object.key, object.api_version()), object));
        let mut sections: Vec<_> = all
            .filter(|section| self.all_fields || section.change != Change::Same)
            .collect();
        let differing = sections.iter().filter(|section| section.change != Change::Same).count();
        let relabelled = objects
            .iter()
            .flat_map(|object| object.relabelled.iter().map(|edit| (&object.key, edit)));
        let relabelled = if self.all_fields {
            None
        } else {
            version_labels::section(writer, &relabelled.collect::<Vec<_>>())
        };
        let summary = match (differing, &relabelled) {
            (0, Some(_)) => "only version labels differ".into(),
            (0, None) => line_of!("the same {}", count(objects.len(), "object")),
            (_, Some(_)) => line_of!("{} beyond version labels", tally(differing, objects.len(), "object")),
            (_, None) => tally(differing, objects.len(), "object"),
        };
        sections.extend(relabelled);
        let gaps = records
            .into_iter()
            .flat_map(|record| helm::unreadable_documents(self.id, record));
        Ok(Document {
            gaps: gaps.map(|gap| present::gap(&gap)).collect(),
            ..document(records.map(revisions::name), summary, sections)
        })
    }

    fn object_section(&self, writer: Writer, object: &ObjectChange) -> Section {
        let section = match (object.before, object.after) {
            (Some(before), Some(after)) if self.all_fields => writer.edited(
                &[&object.edits[..], &object.relabelled].concat(),
                Some([&before.body, &after.body]),
            ),
            (Some(before), None) => writer.whole(Change::Removed, &before.body),
            (None, Some(after)) => writer.whole(Change::Added, &after.body),
            _ => writer.edited(&object.edits, None),
        };
        let hook = object
            .after
            .or(object.before)
            .and_then(|declared| declared.annotation("helm.sh/hook"));
        Section {
            note: hook.map(|events| line_of!("hook: {}", writer.mask.text(events))),
            ..section
        }
    }

    fn values(&self) -> Result<Document> {
        let [from, to] = self.sides.map(|side| revisions::values(self.context, self.id, side));
        let ((from, from_name), (to, to_name)) = (from?, to?);
        let mask = match self.id.kind.profile().history {
            profile::History::Syncs => self
                .context
                .mask_of_application(revisions::application(self.context, self.id)?),
            _ => self.records(Depth::Manifest)?.1,
        };
        arrived(self.context)?;
        let edits = edits::between_values(&from, &to);
        let section =
            Writer::new(self.id, &mask, Some(self.sides)).edited(&edits, self.all_fields.then_some([&from, &to]));
        let summary = match edits.len() {
            0 => "the same values".into(),
            1 => "1 value differs".into(),
            many => line_of!("{} values differ", many),
        };
        let aside = if self.id.kind.profile().history == profile::History::Syncs {
            "; Argo CD keeps no manifests of its syncs"
        } else {
            ""
        };
        let sections = Vec::from_iter((!section.lines.is_empty()).then_some(section));
        Ok(document(
            [from_name, to_name],
            line_of!("{}{}", summary, aside),
            sections,
        ))
    }

    fn templates(&self) -> Result<Document> {
        if self.id.kind.profile().history != profile::History::Records {
            return Err(revisions::keeps_none(self.id, "templates"));
        }
        let (records, mask) = self.records(Depth::Whole)?;
        let [Some(from), Some(to)] = records.map(|record| record.files.as_ref()) else {
            return Err(NoAnswer::Pending);
        };
        let writer = Writer::new(self.id, &mask, None);
        let names: BTreeSet<_> = from.templates.keys().chain(to.templates.keys()).collect();
        let mut sections = Vec::new();
        for name in &names {
            let texts = [from, to].map(|files| files.templates.get(*name));
            let change = match texts {
                [old, new] if old == new && !self.all_fields => continue,
                [old, new] if old == new => Change::Same,
                [None, _] => Change::Added,
                [_, None] => Change::Removed,
                _ => Change::Changed,
            };
            let rows =
                |text: &Arc<String>| lines::rows_of_text(&mask.template(text.strip_suffix('\n').unwrap_or(text)), text);
            let [old, new] = texts.map(|text| text.map_or_else(Vec::new, rows));
            let lines = lines::diff(&old, &new, (!self.all_fields).then_some(CONTEXT));
            sections.push(Section {
                title: Text::name(name),
                lines,
                ..writer.titled(change)
            });
        }
        let mut summary = match sections.iter().filter(|section| section.change != Change::Same).count() {
            0 => line_of!("the same {}", count(names.len(), "template")),
            differing => tally(differing, names.len(), "template"),
        };
        let defaults = edits::between(&from.defaults, &to.defaults);
        if !defaults.is_empty() {
            summary = line_of!("{}; other default values", summary);
            let note = Some("the chart's defaults, as Helm stored them".into());
            sections.push(Section {
                title: "values.yaml".into(),
                note,
                ..writer.edited(&defaults, None)
            });
        }
        Ok(document(records.map(revisions::name), summary, sections))
    }

    fn against_live(&self, stored: Side) -> Result<Document> {
        // Both are asked for before either is waited for.
        let record = revisions::record(self.context, self.id, stored, Depth::Manifest);
        let source = self.context.source(self.id);
        drift::of_revision(self.context, &source, record?, self.sides, self.all_fields)
    }
}

fn document([from, to]: [Text; 2], summary: Text, sections: Vec<Section>) -> Document {
    Document {
        sides: Some((from, to)),
        summary,
        differs: sections.iter().any(|section| section.change != Change::Same),
        sections,
        gaps: Vec::new(),
    }
}
