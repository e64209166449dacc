//! The revisions of a Helm release and the syncs of an Argo CD Application, read without any live object.

use std::collections::BTreeMap;

use super::{NoAnswer, Result};
use crate::mask::{Text, line_of};
use crate::model::{Declared, Gap, Lookup, Object, ObjectKey, SourceId, Value};
use crate::query::context::Context;
use crate::sources::helm::record::{Depth, Record};
use crate::sources::helm::{self, Revisions};
use crate::sources::profile;
use crate::sources::{Cluster, argocd};
use crate::view::Side;

/// Returns the release's revisions, oldest first. There are none before a controller has made the first.
pub fn of_release<'c>(context: &'c Context, id: &SourceId) -> Result<Revisions<'c>> {
    if id.kind.profile().history != profile::History::Records {
        return Err(keeps_none(id, "manifests of earlier revisions"));
    }
    match context.cluster.record_holders(id) {
        Lookup::Present(holders) => Ok(Revisions::of(&holders)),
        Lookup::Absent => Ok(Revisions::default()),
        Lookup::Pending => Err(NoAnswer::Pending),
        Lookup::Unavailable(why) => Err(NoAnswer::OutOfReach(helm::unlisted_gap(&context.cluster, id, &why))),
    }
}

/// The record that a side stands for. Values and templates have no live side but the declared one.
pub fn record<'c>(context: &'c Context, id: &SourceId, side: Side, depth: Depth) -> Result<&'c Record> {
    let revisions = of_release(context, id)?;
    let revision = match side {
        Side::Revision(number) => revisions.numbered(number),
        Side::Declared | Side::Live => revisions.declared(),
    };
    let revision = revision.ok_or_else(|| no_such(id, side, revisions.iter().map(|revision| revision.number)))?;
    match context.cluster.record(revision.holder, depth) {
        Lookup::Present(record) => Ok(record),
        Lookup::Unavailable(why) => Err(NoAnswer::OutOfReach(helm::unreadable(id, revision.number, &why))),
        Lookup::Absent | Lookup::Pending => Err(NoAnswer::Pending),
    }
}

/// The declared record, whose secrets an older one may hold in plain text.
pub fn current<'c>(context: &'c Context, id: &SourceId) -> Option<&'c Record> {
    record(context, id, Side::Declared, Depth::Manifest).ok()
}

/// Names a revision, as in `rev 2` and `rev 3 (failed)`.
pub fn name(record: &Record) -> Text {
    let status = if record.status.has_succeeded() {
        Text::default()
    } else {
        line_of!(" ({})", record.status)
    };
    line_of!("rev {}{}", record.revision, status)
}

/// A record's objects and hooks.
pub fn objects(record: &Record) -> BTreeMap<ObjectKey, &Declared> {
    record
        .hooks()
        .chain(record.objects())
        .map(|declared| (declared.likely_key(&record.namespace), declared))
        .collect()
}

/// Whether two keys name one object. Without discovery a cluster-scoped object may have been given the release's
/// namespace.
pub fn is_same_object(ours: &ObjectKey, theirs: &ObjectKey) -> bool {
    let is_same_namespace =
        ours.namespace == theirs.namespace || ours.namespace.is_empty() != theirs.namespace.is_empty();
    ours.name == theirs.name && ours.is(&theirs.group, &theirs.kind) && is_same_namespace
}

/// An object of a record or, without a key, its values.
pub fn body<'r>(record: &'r Record, key: Option<&ObjectKey>) -> Option<&'r Value> {
    key.map_or(Some(&record.values), |key| Some(&declared_in(record, key)?.body))
}

pub fn declared_in<'r>(record: &'r Record, key: &ObjectKey) -> Option<&'r Declared> {
    let objects = objects(record);
    let alike = || {
        objects
            .iter()
            .find(|(other, _)| is_same_object(key, other))
            .map(|(_, declared)| declared)
    };
    objects.get(key).or_else(alike).copied()
}

pub fn application<'c>(context: &'c Context, id: &SourceId) -> Result<&'c Object> {
    match context.cluster.definition(id) {
        Lookup::Present(application) => Ok(application),
        Lookup::Pending => Err(NoAnswer::Pending),
        Lookup::Absent => Err(NoAnswer::Refused(format!(
            "the Application behind {id} is on another cluster"
        ))),
        Lookup::Unavailable(why) => Err(NoAnswer::OutOfReach(Gap {
            what: format!("Argo CD Application {}", id.name),
            reason: why.reason.clone(),
            advice: None,
        })),
    }
}

/// The user's values at one side of a release or an Application, and what to call that side.
pub fn values(context: &Context, id: &SourceId, side: Side) -> Result<(Value, Text)> {
    match (id.kind.profile().history, side) {
        (profile::History::Records, _) => {
            let record = record(context, id, side, Depth::Manifest)?;
            Ok((record.values.clone(), name(record)))
        }
        (profile::History::Syncs, Side::Revision(number)) => {
            let syncs = argocd::syncs(&application(context, id)?.body);
            let sync = syncs.iter().find(|(other, _)| *other == number);
            let (_, sync) = sync.ok_or_else(|| no_such(id, side, syncs.iter().map(|(number, _)| *number)))?;
            Ok((argocd::values(sync), line_of!("sync {}", number)))
        }
        (profile::History::Syncs, _) => Ok((
            argocd::values(application(context, id)?.body.get("spec")),
            "the Application".into(),
        )),
        _ => Err(keeps_none(id, "values")),
    }
}

pub fn keeps_none(id: &SourceId, what: &str) -> NoAnswer {
    let kind = id.kind.profile().description;
    NoAnswer::Refused(format!("{id} is {kind}, for which the cluster keeps no {what}"))
}

fn no_such(id: &SourceId, side: Side, numbers: impl Iterator<Item = u32>) -> NoAnswer {
    let numbers: Vec<_> = numbers.collect();
    let run = |run: &[u32]| match run {
        [first, _, .., last] => format!("{first} to {last}"),
        short => short.iter().map(u32::to_string).collect::<Vec<_>>().join(", "),
    };
    let kept: Vec<_> = numbers.chunk_by(|a, b| a + 1 == *b).map(run).collect();
    NoAnswer::Refused(match side {
        Side::Revision(number) if !kept.is_empty() => {
            format!("{id} has no revision {number}; the cluster keeps {}", kept.join(", "))
        }
        _ => format!("{id} has no revision yet"),
    })
}
