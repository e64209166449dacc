//! The revision that introduced a value, and the values before it.

mod part;

use jiff::Timestamp;
use part::{Asked, Part};

use super::{Result, arrived, revisions, show};
use crate::diff::edits::are_related;
use crate::diff::{Kind, Ownership};
use crate::mask::{Text, line_of};
use crate::model::{Lookup, Object, ObjectKey, Path, RevisionStatus, SourceId, Step, Value};
use crate::query::context::Context;
use crate::sources::helm::record::{Depth, Record};
use crate::sources::{Cluster, Source, argocd, helm};
use crate::view::{Blame, BlameEntry, Field, Side};

/// What one revision has at the field.
struct Version {
    number: u32,
    /// The word for a revision, as in `rev` or `sync`.
    noun: &'static str,
    status: RevisionStatus,
    time: Option<Timestamp>,
    /// The revision's value at the field, or the reason why the revision cannot be read.
    value: std::result::Result<Option<Part>, String>,
}

pub fn answer(context: &Context, id: &SourceId, field: &Field) -> Result<Blame> {
    let (key, side, path) = &*field.place;
    let key = key.as_ref();
    // An item without a name is known only by its place, which any insertion moves.
    let is_nameless = field.line.is_none() && matches!(path.0.last(), Some(Step::Item { keys, .. }) if keys.is_empty());
    let path = &Path(path.0[..path.0.len() - usize::from(is_nameless)].to_vec());
    let source = context.source(id);
    let live = match side {
        Side::Revision(_) => None,
        Side::Declared | Side::Live => key.map(|key| show::live_object(context, &source, key)),
    };
    let all = source.release.iter().flat_map(|release| release.revisions.iter());
    let records: Vec<_> = all
        .map(|revision| (revision, context.cluster.record(revision.holder, Depth::Manifest)))
        .collect();
    arrived(context)?;

    let body = field.line.and_then(|_| show::body_at(context, id, key, *side).ok());
    let asked = Asked::new(body.as_ref().and_then(|(body, _)| path.find(body)), field.line);
    let part_in = |body: &Value| asked.part_of(path.find(body)?);
    let live = live.and_then(Lookup::present);
    let mask = context.mask_with(
        &source,
        records.iter().filter_map(|(_, record)| record.clone().present()),
        live,
    );
    let version = |(revision, record): &(&helm::Revision, Lookup<&Record>)| Version {
        number: revision.number,
        noun: "rev",
        status: revision.status,
        time: record
            .clone()
            .present()
            .and_then(|record| record.deployed)
            .or(revision.made()),
        value: match record {
            Lookup::Unavailable(why) => Err(why.reason.clone()),
            record => Ok(record
                .clone()
                .present()
                .and_then(|it| part_in(revisions::body(it, key)?))),
        },
    };
    let mut versions: Vec<_> = match source.application() {
        Some(application) if key.is_none() => of_syncs(&application.body, part_in),
        _ => records.iter().map(version).collect(),
    };
    versions.retain(|version| !matches!(side, Side::Revision(last) if version.number > *last));

    let shown = |part: &Part| part.shown(|value| mask.shown(key, path, value).text);
    let declared = source
        .members
        .iter()
        .find(|member| Some(&member.key) == key)
        .and_then(|it| it.declared.as_ref());
    let is_line_kept = |live: &Object| {
        asked.line_number().is_some() && declared.is_some_and(|it| part_in(&it.body) == part_in(&live.body))
    };
    let shown_in = |body: &Value| part_in(body).as_ref().map(shown);
    let edited = key.zip(live.filter(|live| !is_line_kept(live)));
    let latest = edited.and_then(|(key, live)| on_top(&source, key, live, path, shown_in));
    let mut entries: Vec<_> = latest.into_iter().chain(runs(&versions, shown)).collect();
    if versions.is_empty()
        && let Some(declared) = declared
    {
        let origin = if id.kind.is_proposed() {
            "the file"
        } else {
            "last applied; nothing earlier is kept"
        };
        entries.push(BlameEntry {
            origin: origin.into(),
            time: source.applied,
            value: shown_in(&declared.body),
        });
    }
    let place = key.map_or_else(|| "values".into(), |key| line_of!("{}", key));
    let within = asked
        .line_number()
        .map(|number| line_of!(", line {}", number))
        .unwrap_or_default();
    Ok(Blame {
        path: line_of!("{}: {}{}", place, mask.text(&path.to_string()), within),
        entries,
    })
}

fn of_syncs(application: &Value, part_in: impl Fn(&Value) -> Option<Part>) -> Vec<Version> {
    let version = |(number, sync): (u32, &Value)| Version {
        number,
        noun: "sync",
        status: RevisionStatus::Deployed,
        time: sync.get("deployedAt").time(),
        value: Ok(part_in(&argocd::values(sync))),
    };
    argocd::syncs(application).into_iter().map(version).collect()
}

/// The live value, where it is not the declared one.
fn on_top(
    source: &Source,
    key: &ObjectKey,
    live: &Object,
    path: &Path,
    shown_in: impl Fn(&Value) -> Option<Text>,
) -> Option<BlameEntry> {
    let (value, owners) = (path.find(&live.body), Ownership::of(live).owners(path));
    let member = source
        .members
        .iter()
        .chain(source.all_members())
        .find(|it| revisions::is_same_object(&it.key, key));
    let is_declared = member
        .and_then(|member| path.find(&member.declared.as_ref()?.body))
        .is_some();
    let by_hand = owners.actor(|manager| source.is_hand_edit(manager));
    let has_drifted = member.is_some_and(|member| {
        let differences = member.differences();
        let mut near = differences
            .iter()
            .filter(|difference| are_related(&difference.path, path));
        near.any(|difference| difference.kind != Kind::Added || by_hand.is_some())
    });
    if !has_drifted && (is_declared || value.is_none()) {
        return None;
    }
    let actor = if value.is_some() {
        by_hand.or_else(|| owners.actor(|_| true))
    } else {
        None
    };
    Some(BlameEntry {
        origin: actor.as_ref().map_or("live".into(), |actor| {
            line_of!("live, by {}", Text::name(&actor.manager))
        }),
        time: actor.and_then(|actor| actor.time),
        value: shown_in(&live.body),
    })
}

/// Returns one entry for each run of revisions with the same value, newest first.
fn runs(versions: &[Version], shown: impl Fn(&Part) -> Text) -> Vec<BlameEntry> {
    let mut entries = Vec::new();
    let mut before: Option<&Version> = None;
    for run in versions.chunk_by(|a, b| a.value.is_ok() && a.value == b.value) {
        let first = &run[0];
        // Helm counts from 1 and Argo CD from 0. Pruning may have taken the revision that brought the value.
        let is_certain = match before {
            Some(before) => before.number + 1 == first.number && before.value.is_ok(),
            None => first.number <= u32::from(first.noun == "rev"),
        };
        let or_earlier = if is_certain || first.value.is_err() {
            ""
        } else {
            " or earlier"
        };
        let never_deployed = run.iter().all(|version| version.status.is_unfinished());
        let status = if never_deployed {
            line_of!(" ({})", first.status)
        } else {
            Text::default()
        };
        entries.push(BlameEntry {
            origin: line_of!("{} {}{}{}", first.noun, first.number, or_earlier, status),
            time: first.time,
            value: match &first.value {
                Ok(value) => value.as_ref().map(&shown),
                Err(reason) => Some(line_of!("(unknown: {})", crate::mask::text(reason))),
            },
        });
        before = run.last();
    }
    entries.reverse();
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(revisions: &[(u32, &str, Option<i64>)], expected: &[&str]) {
        let version = |&(number, status, value): &(u32, &str, Option<i64>)| Version {
            number,
            noun: "rev",
            status: RevisionStatus::from_name(status),
            time: None,
            value: if status == "corrupt" {
                Err("damaged".into())
            } else {
                Ok(value.and_then(|it| Asked::new(None, None).part_of(&Value::Int(it))))
            },
        };
        let entries = runs(&revisions.iter().map(version).collect::<Vec<_>>(), |part| {
            part.shown(|value| Text::name(&value.to_string()))
        });
        let line = |entry: &BlameEntry| format!("{}: {}", entry.origin, entry.value.as_deref().unwrap_or("-"));
        assert_eq!(entries.iter().map(line).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn value_is_credited_to_the_first_revision_of_its_run() {
        let revisions = [
            (1, "superseded", None),
            (2, "superseded", Some(3)),
            (3, "deployed", Some(3)),
            (4, "failed", Some(9)),
        ];
        check(&revisions, &["rev 4 (failed): 9", "rev 2: 3", "rev 1: -"]);
    }

    #[test]
    fn pruned_and_unreadable_revisions_leave_the_origin_in_doubt() {
        let revisions = [
            (3, "superseded", Some(1)),
            (6, "superseded", Some(2)),
            (7, "corrupt", None),
            (8, "deployed", Some(2)),
        ];
        check(
            &revisions,
            &[
                "rev 8 or earlier: 2",
                "rev 7: (unknown: damaged)",
                "rev 6 or earlier: 2",
                "rev 3 or earlier: 1",
            ],
        );
    }
}
