//! Any two sides of a source: revisions, their values and templates, or a revision and the live objects.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::changes::{self, ObjectChange};
use super::{NoAnswer, Result, arrived, checked, drift, revisions};
use crate::diff::edits::{self, Edit};
use crate::diff::{self, Kind, Ownership};
use crate::mask::{Mask, Text, line_of};
use crate::model::{Lookup, Object, SourceId, Value};
use crate::present::lines::{self, CONTEXT};
use crate::present::phrases::{count, tally};
use crate::present::sections::Writer;
use crate::present::{self, version_labels};
use crate::query::context::Context;
use crate::sources::helm::record::{Depth, Record};
use crate::sources::profile;
use crate::sources::{Member, Source, helm};
use crate::view::{Change, Document, Section, Side, Subject};

pub fn answer(
    context: &Context,
    id: &SourceId,
    sides: [Side; 2],
    subject: Subject,
    all_fields: bool,
) -> Result<Document> {
    let request = Request { context, id, sides, all_fields };
    match (subject, sides) {
        (Subject::Values, _) => request.values(),
        (Subject::Templates, _) => request.templates(),
        (_, [Side::Live, Side::Live]) => Err(NoAnswer::Refused("both sides are live; name a revision for one".into())),
        (_, [Side::Declared, Side::Live]) => drift::of_source(context, &checked(context, id)?, all_fields),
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
        let [from, to] = self.sides.map(|side| revisions::record(self.context, self.id, side, depth));
        let current = revisions::current(self.context, self.id);
        let records = [from?, to?];
        arrived(self.context)?;
        Ok((records, self.context.mask_of(records.into_iter().chain(current), Vec::new())))
    }

    fn revisions(&self) -> Result<Document> {
        let (records @ [from, to], mask) = self.records(Depth::Manifest)?;
        let objects = changes::of_objects(from, to);
        let writer = Writer::new(self.id, &mask, Some(self.sides));
        let all =
            objects.iter().map(|object| self.object_section(writer.of(&object.key, object.api_version()), object));
        let mut sections: Vec<_> = all.filter(|section| self.all_fields || section.change != Change::Same).collect();
        let differing = sections.iter().filter(|section| section.change != Change::Same).count();
        let relabelled = objects.iter().flat_map(|object| object.relabelled.iter().map(|edit| (&object.key, edit)));
        let relabelled =
            if self.all_fields { None } else { version_labels::section(writer, &relabelled.collect::<Vec<_>>()) };
        let summary = match (differing, &relabelled) {
            (0, Some(_)) => "only version labels differ".into(),
            (0, None) => line_of!("the same {}", count(objects.len(), "object")),
            (_, Some(_)) => line_of!("{} beyond version labels", tally(differing, objects.len(), "object")),
            (_, None) => tally(differing, objects.len(), "object"),
        };
        sections.extend(relabelled);
        let gaps = records.into_iter().flat_map(|record| helm::unreadable_documents(self.id, record));
        Ok(Document {
            gaps: gaps.map(|gap| present::gap(&gap)).collect(),
            ..document(records.map(revisions::name), summary, sections)
        })
    }

    fn object_section(&self, writer: Writer, object: &ObjectChange) -> Section {
        let section = match (object.before, object.after) {
            (Some(before), Some(after)) if self.all_fields => {
                writer.edited(&[&object.edits[..], &object.relabelled].concat(), Some([&before.body, &after.body]))
            }
            (Some(before), None) => writer.whole(Change::Removed, &before.body),
            (None, Some(after)) => writer.whole(Change::Added, &after.body),
            _ => writer.edited(&object.edits, None),
        };
        let hook = object.after.or(object.before).and_then(|declared| declared.annotation("helm.sh/hook"));
        Section { note: hook.map(|events| line_of!("hook: {}", writer.mask.text(events))), ..section }
    }

    fn values(&self) -> Result<Document> {
        let [from, to] = self.sides.map(|side| revisions::values(self.context, self.id, side));
        let ((from, from_name), (to, to_name)) = (from?, to?);
        let mask = match self.id.kind.profile().history {
            profile::History::Syncs => self.context.mask_of_application(revisions::application(self.context, self.id)?),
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
        Ok(document([from_name, to_name], line_of!("{}{}", summary, aside), sections))
    }

    fn templates(&self) -> Result<Document> {
        if self.id.kind.profile().history != profile::History::Records {
            return Err(revisions::keeps_none(self.id, "templates"));
        }
        let (records, mask) = self.records(Depth::Whole)?;
        let [Some(from), Some(to)] = records.map(|record| record.files.as_ref()) else { return Err(NoAnswer::Pending) };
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
            sections.push(Section { title: Text::name(name), lines, ..writer.titled(change) });
        }
        let mut summary = match sections.iter().filter(|section| section.change != Change::Same).count() {
            0 => line_of!("the same {}", count(names.len(), "template")),
            differing => tally(differing, names.len(), "template"),
        };
        let defaults = edits::between(&from.defaults, &to.defaults);
        if !defaults.is_empty() {
            summary = line_of!("{}; other default values", summary);
            let note = Some("the chart's defaults, as Helm stored them".into());
            sections.push(Section { title: "values.yaml".into(), note, ..writer.edited(&defaults, None) });
        }
        Ok(document(records.map(revisions::name), summary, sections))
    }

    fn against_live(&self, stored: Side) -> Result<Document> {
        let (context, is_reversed) = (self.context, self.sides[0] == Side::Live);
        let record = revisions::record(context, self.id, stored, Depth::Manifest);
        let source = context.source(self.id);
        let record = record?;
        let members = helm::members(&context.cluster, record);
        let findings = context.findings(&source);
        arrived(context)?;
        let is_declared =
            source.release.as_ref().and_then(|it| it.declared).is_some_and(|it| it.revision == record.revision);
        if is_declared && !is_reversed && source.attempts.is_empty() {
            return drift::of_source(context, &source, self.all_fields);
        }

        let mask = context.mask_with(&source, [record], members.iter().filter_map(Member::live));
        let writer = Writer::new(self.id, &mask, Some(self.sides));
        let (gone, new) = if is_reversed { (Change::Added, Change::Removed) } else { (Change::Removed, Change::Added) };
        let (mut sections, mut gaps) = (Vec::new(), source.gaps.clone());
        for member in &members {
            let writer = writer.of(&member.key, &member.api_version);
            match &member.live {
                Lookup::Present(live) => {
                    let mut edits = departures(&source, member, live);
                    // What the cluster explains for the declared revision it explains for any that says the same.
                    edits.retain(|edit| {
                        !findings.iter().any(|finding| {
                            let is_same = finding.path.as_ref() == Some(&edit.path) && finding.desired == edit.before;
                            let is_own = finding.object.as_ref().is_some_and(|(key, _)| *key == member.key);
                            is_same && is_own && !finding.severity.is_alarm() && source.attempts.is_empty()
                        })
                    });
                    sections.push(self.live_section(writer, member.body(), edits));
                }
                Lookup::Unavailable(why) if !source.declares(&member.key) => {
                    gaps.push(crate::model::Gap {
                        what: member.key.to_string(),
                        reason: why.reason.clone(),
                        advice: None,
                    });
                }
                Lookup::Absent => {
                    sections.push(Section { note: Some("does not exist".into()), ..writer.whole(gone, member.body()) });
                }
                _ => {}
            }
        }
        let later =
            source.all_members().filter(|it| it.live().is_some() && members.iter().all(|own| own.key != it.key));
        for member in later.map(|member| (&member.key, member)).collect::<BTreeMap<_, _>>().into_values() {
            let note = Some(line_of!("live, but not in rev {}", record.revision));
            sections.push(Section { note, ..writer.of(&member.key, &member.api_version).titled(new) });
        }
        let differing = sections.iter().filter(|section| section.change != Change::Same).count();
        let summary = line_of!("{}, server defaults hidden", tally(differing, sections.len(), "object"));
        sections.retain(|section| self.all_fields || section.change != Change::Same);
        gaps.extend(helm::unreadable_documents(self.id, record));
        let names = self.sides.map(|side| if side == Side::Live { "live".into() } else { revisions::name(record) });
        Ok(Document { gaps: gaps.iter().map(present::gap).collect(), ..document(names, summary, sections) })
    }

    fn live_section(&self, writer: Writer, declared: &Value, edits: Vec<Edit>) -> Section {
        let live = self.all_fields.then(|| edits::applied(declared, &edits));
        if self.sides[0] == Side::Live {
            let edits: Vec<_> = edits.into_iter().map(Edit::reversed).collect();
            writer.edited(&edits, live.as_ref().map(|live| [live, declared]))
        } else {
            writer.edited(&edits, live.as_ref().map(|live| [declared, live]))
        }
    }
}

/// How the live object departs from one revision. Of what it has in addition, only what a person or a later revision
/// put there counts.
fn departures(source: &Source, member: &Member, live: &Object) -> Vec<Edit> {
    let ownership = Ownership::of(live);
    let later: Vec<_> = source.all_members().filter(|other| other.key == member.key).collect();
    let counted = member.differences().into_iter().flat_map(|difference| {
        if difference.kind != Kind::Added || later.iter().any(|later| difference.path.find(later.body()).is_some()) {
            vec![difference]
        } else {
            diff::credited(&member.key, difference, &ownership, &|manager| source.is_hand_edit(manager))
        }
    });
    let actor =
        |difference: &diff::Difference| difference.live.and(ownership.owners(&difference.live_path).actor(|_| true));
    counted.map(|difference| Edit { actor: actor(&difference), ..Edit::from(&difference) }).collect()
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
