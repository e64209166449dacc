//! One side by itself: a manifest, values, templates, or the live objects with each field's manager.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{NoAnswer, Result, arrived, checked, revisions};
use crate::diff::{Ownership, edits};
use crate::mask::{Mask, Text, line_of};
use crate::model::{Declared, Gap, Lookup, Object, ObjectKey, Path, SourceId, Value};
use crate::present::phrases::count;
use crate::present::sections::{self, Writer};
use crate::present::{self, lines};
use crate::query::context::Context;
use crate::sources::helm::record::{Depth, Record};
use crate::sources::profile;
use crate::sources::{Cluster, Member, Source, helm};
use crate::template;
use crate::view::{Change, Document, Field, LineKind, Section, Side, Subject};

pub fn answer(
    context: &Context,
    id: &SourceId,
    side: Side,
    subject: Subject,
    only: Option<&ObjectKey>,
) -> Result<Document> {
    match (subject, side) {
        (Subject::Values, _) => values(context, id, side),
        (Subject::Defaults, _) => defaults(context, id, side),
        (Subject::Templates, _) => templates(context, id, side),
        (Subject::Objects, Side::Live) => live(context, &checked(context, id)?, only),
        (Subject::Objects, Side::Declared) if id.kind.profile().history != profile::History::Records => {
            declared(context, &checked(context, id)?, only)
        }
        (Subject::Objects, _) => manifest(context, id, side, only),
    }
}

/// A live object of the source, whether or not it is declared.
pub fn live_object<'c>(context: &'c Context, source: &Source<'c>, key: &ObjectKey) -> Lookup<&'c Object> {
    match source
        .all_members()
        .find(|member| revisions::is_same_object(&member.key, key))
    {
        Some(member) => member.live.clone(),
        None => context.cluster.get(&key.group, &key.kind, &key.namespace, &key.name),
    }
}

/// The body as kubectl prints it.
pub fn with_type(object: &Object) -> Value {
    let identity = [("apiVersion", &object.api_version), ("kind", &object.key.kind)];
    let identity = identity.map(|(name, value)| (name.into(), Value::Str(value.clone())));
    object
        .body
        .entries()
        .map(|(name, value)| (name.clone(), value.clone()))
        .chain(identity)
        .collect()
}

fn with_mask<'c>(context: &'c Context, id: &SourceId, side: Side, depth: Depth) -> Result<(&'c Record, Mask<'c>)> {
    let (record, current) = (
        revisions::record(context, id, side, depth),
        revisions::current(context, id),
    );
    let record = record?;
    arrived(context)?;
    Ok((
        record,
        context.mask_of(id, current.into_iter().chain([record]), Vec::new())?,
    ))
}

fn manifest(context: &Context, id: &SourceId, side: Side, only: Option<&ObjectKey>) -> Result<Document> {
    let (record, mask) = with_mask(context, id, side, Depth::Manifest)?;
    let writer = Writer::new(id, &mask, Some([side; 2]));
    let mut objects = revisions::objects(record);
    objects.retain(|key, _| only.is_none_or(|only| revisions::is_same_object(key, only)));
    if objects.is_empty()
        && let Some(only) = only
    {
        // A finding may be about an object that only the failed revision has.
        let newest = revisions::of_release(context, id)?.last().map(|newest| newest.number);
        return match newest.filter(|newest| side == Side::Declared && *newest != record.revision) {
            Some(newest) => manifest(context, id, Side::Revision(newest), Some(only)),
            None => Err(NoAnswer::Refused(format!(
                "rev {} of {id} does not declare {only}",
                record.revision
            ))),
        };
    }
    let sections = objects
        .iter()
        .map(|(key, declared)| declared_section(writer, key, declared))
        .collect();
    let gaps = helm::unreadable_documents(id, record);
    Ok(document(
        line_of!("manifest of {}", revisions::name(record)),
        sections,
        &gaps,
    ))
}

fn declared(context: &Context, source: &Source, only: Option<&ObjectKey>) -> Result<Document> {
    let mask = context.mask(source, []);
    let writer = Writer::new(&source.id, &mask, Some([Side::Declared; 2]));
    let members = source
        .members
        .iter()
        .chain(&source.hooks)
        .filter(|member| only.is_none_or(|only| *only == member.key));
    let section = |member: &Member| match &member.declared {
        Some(declared) => declared_section(writer, &member.key, declared),
        None => Section {
            note: Some("the cluster keeps no manifest of it".into()),
            ..writer.of(&member.key, &member.api_version).titled(Change::Same)
        },
    };
    let sections: Vec<_> = members.map(section).collect();
    match only {
        Some(only) if sections.is_empty() => Err(NoAnswer::Refused(format!("{} does not declare {only}", source.id))),
        _ if source.id.kind.is_proposed() => Ok(document("as the files have it".into(), sections, &source.gaps)),
        _ => Ok(document("as last applied".into(), sections, &source.gaps)),
    }
}

fn declared_section(writer: Writer, key: &ObjectKey, declared: &Declared) -> Section {
    let section = writer
        .of(key, declared.api_version())
        .whole(Change::Same, &declared.body);
    Section {
        note: declared.template().map(Text::name),
        ..section
    }
}

fn live(context: &Context, source: &Source, only: Option<&ObjectKey>) -> Result<Document> {
    let objects: BTreeMap<_, _> = match only {
        Some(key) => [(key, ("", live_object(context, source, key)))].into(),
        None => source
            .all_members()
            .map(|member| (&member.key, (&*member.api_version, member.live.clone())))
            .collect(),
    };
    arrived(context)?;
    let present = objects.values().filter_map(|(_, live)| live.clone().present());
    let mask = context.mask_with(source, [], present);
    let writer = Writer::new(&source.id, &mask, Some([Side::Live; 2]));
    let section = |(key, (api_version, live)): (&&ObjectKey, &(&str, Lookup<&Object>))| {
        let note = match live {
            Lookup::Present(live) => return live_section(writer, live),
            Lookup::Unavailable(why) => format!("cannot be read: {}", why.reason),
            Lookup::Absent | Lookup::Pending => "does not exist".into(),
        };
        Section {
            note: Some(mask.text(&note)),
            ..writer.of(key, api_version).titled(Change::Same)
        }
    };
    Ok(document("live".into(), objects.iter().map(section).collect(), &[]))
}

/// Returns an object or, without a key, the values, and what to call that side. The value is null if that side lacks
/// the object.
pub fn body_at(context: &Context, id: &SourceId, key: Option<&ObjectKey>, side: Side) -> Result<(Value, Text)> {
    let Some(key) = key else {
        return revisions::values(context, id, side);
    };
    if let Side::Revision(number) = side {
        let record = revisions::record(context, id, side, Depth::Manifest)?;
        return Ok((
            revisions::body(record, Some(key)).cloned().unwrap_or_default(),
            line_of!("rev {}", number),
        ));
    }
    let source = context.source(id);
    if side == Side::Live {
        let live = live_object(context, &source, key).present();
        return Ok((live.map(with_type).unwrap_or_default(), "live".into()));
    }
    let mut members = source.members.iter().chain(source.all_members()).chain(&source.hooks);
    let declared = members
        .find(|member| revisions::is_same_object(&member.key, key))
        .and_then(|it| it.declared.as_ref());
    Ok((
        declared.map(|declared| declared.body.clone()).unwrap_or_default(),
        "declared".into(),
    ))
}

fn live_section(writer: Writer, live: &Object) -> Section {
    let mut section = writer
        .of(&live.key, &live.api_version)
        .whole(Change::Same, &with_type(live));
    let ownership = Ownership::of(live);
    let manager = |path: &Path| {
        let owners = ownership.owners(path);
        // Several tools own parts of a map or a list, and each part has a line of its own.
        let is_telling = owners.managers.len() == 1 || path.find(&live.body).is_some_and(Value::is_scalar);
        owners.actor(|_| is_telling).map(|actor| Text::name(&actor.manager))
    };
    for run in section
        .lines
        .chunk_by_mut(|a, b| a.field.as_ref().map(Field::path) == b.field.as_ref().map(Field::path))
    {
        let manager = run[0].field.as_ref().and_then(|field| manager(field.path()));
        for line in run {
            line.manager.clone_from(&manager);
        }
    }
    section
}

fn values(context: &Context, id: &SourceId, side: Side) -> Result<Document> {
    let (values, name) = revisions::values(context, id, side)?;
    let mask = match id.kind.profile().history {
        profile::History::Syncs => context.mask_of_application(revisions::application(context, id)?),
        _ => with_mask(context, id, side, Depth::Manifest)?.1,
    };
    arrived(context)?;
    if values.is_zero() {
        return Ok(document(line_of!("{} sets no value of its own", name), Vec::new(), &[]));
    }
    let section = Writer::new(id, &mask, Some([side; 2])).whole(Change::Same, &values);
    Ok(document(
        line_of!("values of {}, without the chart's defaults", name),
        vec![section],
        &[],
    ))
}

fn defaults(context: &Context, id: &SourceId, side: Side) -> Result<Document> {
    if id.kind.profile().history != profile::History::Records {
        return Err(revisions::keeps_none(id, "defaults"));
    }
    let (record, mask) = with_mask(context, id, side, Depth::Whole)?;
    let defaults = record.files.as_ref().map_or(&Value::Null, |files| &files.defaults);
    let merged = template::merged(defaults, &record.values);
    let edits = edits::between_values(defaults, &merged);
    let section = Writer::new(id, &mask, None).edited(&edits, Some([defaults, &merged]));
    let summary = line_of!("rev {} overrides {}", record.revision, count(edits.len(), "value"));
    let sides = Some(("the chart's defaults".into(), "with the user's values".into()));
    Ok(Document {
        sides,
        ..document(summary, vec![section], &[])
    })
}

fn templates(context: &Context, id: &SourceId, side: Side) -> Result<Document> {
    if id.kind.profile().history != profile::History::Records {
        return Err(revisions::keeps_none(id, "templates"));
    }
    let (record, mask) = with_mask(context, id, side, Depth::Whole)?;
    let section = |(name, text): (&crate::model::Str, &Arc<String>)| Section {
        title: Text::name(name),
        lines: mask
            .template(text.trim_end())
            .each_line()
            .map(|text| lines::line(LineKind::Context, text))
            .collect(),
        ..sections::titled(id, Change::Same)
    };
    let sections: Vec<_> = record
        .files
        .iter()
        .flat_map(|files| &files.templates)
        .map(section)
        .collect();
    let summary = line_of!(
        "{} of rev {}; Helm keeps none of subcharts",
        count(sections.len(), "template"),
        record.revision
    );
    Ok(document(summary, sections, &[]))
}

fn document(summary: Text, sections: Vec<Section>, gaps: &[Gap]) -> Document {
    Document {
        summary,
        sections,
        gaps: gaps.iter().map(present::gap).collect(),
        ..Document::default()
    }
}
