//! Helm releases, with the Flux HelmRelease or the Fleet bundle that may stand behind one.

mod decode;
pub mod inspection;
pub mod marks;
mod pool;
pub mod record;
mod release;
pub mod revisions;

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jiff::SignedDuration;

pub use decode::{DecodeError, decode, decode_json};
use record::{Depth, Record, Storage};
pub use release::Release;
pub use revisions::{Revision, Revisions};

use super::{Applied, Attempt, Cluster, Controller, Failure, Member, Source, Tool, Via, fleet, flux};
use crate::model::{
    Cause, Gap, Lookup, Object, Resource, RevisionStatus, SourceId, SourceKind, SourceStatus, Unavailable,
};

/// How far ahead another machine's clock may be before that is worth a note.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

pub(super) fn resolve<'c>(cluster: &'c dyn Cluster, source: &mut Source<'c>) {
    let definition = cluster.definition(&source.id);
    let holders = cluster.record_holders(&source.id);
    let release = holders
        .clone()
        .present()
        .and_then(|holders| Release::read(cluster, &holders, &definition));
    if let Some(release) = &release {
        describe(release, source);
    }
    let newest = release.as_ref().map(|release| release.newest_record.clone());
    match definition {
        Lookup::Present(deployment) if deployment.key.group == fleet::GROUP => {
            fleet::describe(cluster, deployment, source);
        }
        Lookup::Present(helm_release) => {
            flux::describe(cluster, helm_release, newest.and_then(Lookup::present), source);
        }
        // The search for orphans takes longest, and only Flux would have it look in another namespace.
        _ if source.seeks_orphans && newest.is_some_and(|newest| newest.is_pending()) => {
            drop(cluster.marked(&source.id, &source.id.namespace));
            // A rule will ask whether it is being deleted, which would cost a round trip at the very end.
            drop(cluster.metadata("", "Namespace", "", &source.id.namespace));
        }
        _ => {}
    }
    match (release, holders) {
        (Some(release), _) => {
            declare(cluster, &release, source);
            source.release = Some(release);
        }
        (None, Lookup::Pending) => {}
        (None, _) if source.unchecked.is_some() => {}
        (None, Lookup::Unavailable(why)) => marks::declare_without_access(cluster, &why, source),
        (None, _) => marks::declare_without_records(cluster, source),
    }
    match source.tool() {
        Some(Tool::Flux) => source.add_unseen_definition(cluster, "HelmRelease", &definition),
        Some(Tool::Fleet) => source.add_unseen_definition(cluster, "BundleDeployment", &definition),
        _ => {}
    }
}

/// The objects of one revision, each once: where a manifest repeats an object, the last one is applied last.
pub fn members<'c>(cluster: &'c dyn Cluster, record: &'c Record) -> Vec<Member<'c>> {
    let named = record
        .objects()
        .filter(|declared| !declared.body.at("metadata.name").is_null());
    let mut members: Vec<_> = named
        .map(|declared| Member::declared(cluster, Cow::Borrowed(declared), &record.namespace, Via::HelmLabel))
        .collect();
    let mut seen = HashSet::default();
    members.reverse();
    members.retain(|member| seen.insert(member.key.clone()));
    members.reverse();
    members
}

/// The revision that the source's next upgrade starts from, where it is a release and is installed.
pub fn declared_record<'c>(cluster: &'c dyn Cluster, source: &SourceId) -> Option<&'c Record> {
    if source.kind != SourceKind::Helm {
        return None;
    }
    let revisions = Revisions::of(&cluster.record_holders(source).present()?);
    if revisions.newest()?.status.is_uninstall() {
        return None;
    }
    cluster.record(revisions.declared()?.holder, Depth::Manifest).present()
}

/// Describes the release. What can be said from metadata comes first, so that a row can be drawn before any record has
/// arrived.
fn describe<'c>(release: &Release<'c>, source: &mut Source<'c>) {
    let newest = release.newest();
    source.revision = Some(newest.number);
    source.status = Some(SourceStatus::Helm(newest.status));
    source.applied = newest.written();
    let Lookup::Present(record) = release.newest_record else {
        return;
    };
    source.chart = Some(record.chart.to_string());
    source.app_version = Some(record.chart.app_version.clone()).filter(|version| !version.is_empty());
    source.applied = record.deployed.or(source.applied);
    source.controller = record.controller().map(|(tool, title)| Controller {
        tool,
        title,
        definition: None,
        is_suspended: false,
    });
    source.failure = release
        .wanted()
        .filter(|wanted| wanted.status == RevisionStatus::Failed)
        .map(|failed| Failure {
            revision: Some(failed.revision),
            time: failed.deployed,
            said: vec![("Helm said", failed.description.clone())],
            ..Failure::default()
        });
}

fn declare<'c>(cluster: &'c dyn Cluster, release: &Release<'c>, source: &mut Source<'c>) {
    let cost = "What it declares is unknown, so the release's objects were not compared.";
    add_record_gaps(cluster, source, &release.unavailable, cost);
    let Lookup::Present(newest) = release.newest_record else {
        return;
    };
    if let Some(dated) = newest.deployed
        && newest.status.is_pending()
        && !cluster.is_older(dated, -CLOCK_SKEW)
    {
        source.notes.push(format!(
            "Revision {} of {} is {}, and is dated {dated}, which is in the future. A clock is wrong, so its age is \
            counted from when the server stored it.",
            newest.revision, source.id, newest.status
        ));
    }
    if !release.unavailable.is_empty() || newest.status == RevisionStatus::Uninstalling {
        return;
    }
    if let Some(declared) = release.declared {
        let mut own = members(cluster, declared);
        source.is_deployed = declared.status == RevisionStatus::Deployed;
        if !source.is_deployed
            && let Some(previous) = release.previous
        {
            remember(&mut own, &members(cluster, previous));
        }
        source.members = own.into();
    }
    for &record in &release.later {
        let mut members = members(cluster, record);
        remember(&mut members, &source.members);
        source.attempts.push(Attempt {
            revision: record.revision,
            status: record.status,
            members: members.into(),
        });
    }
    for record in release.declared.iter().chain(&release.later) {
        source.gaps.extend(unreadable_documents(&source.id, record));
    }
    if let Some(wanted) = release.wanted() {
        if wanted.inspection().is_none() {
            let note = "The snapshot is from kubedrift 0.1.0, which did not record outdated definitions, mangled \
                numbers, unused values or regenerated secrets.";
            source.notes.push(note.into());
        }
        source.hooks = wanted
            .hooks()
            .map(|hook| Member::transient(hook, &wanted.namespace))
            .collect();
    }
    // An object that an unreadable document declares would look undeclared.
    if source.seeks_orphans && source.gaps.is_empty() {
        source.surplus = surplus(cluster, release, newest, source);
    }
    let cost = "The rules that compare a release with its earlier revisions were not run.";
    add_record_gaps(cluster, source, &release.unreached, cost);
}

fn add_record_gaps(cluster: &dyn Cluster, source: &mut Source, records: &[(u32, Arc<Unavailable>)], cost: &str) {
    for (number, why) in records {
        source.add_gap(cluster, why, unreadable(&source.id, *number, why).what, cost.into());
    }
}

/// Tells members that have not been applied whole what was applied before them.
fn remember<'c>(members: &mut [Member<'c>], earlier: &[Member<'c>]) {
    let earlier: HashMap<_, _> = earlier
        .iter()
        .filter_map(|member| Some((&member.key, member.declared.as_ref()?)))
        .collect();
    for member in members {
        if let Some(&declared) = earlier.get(&member.key) {
            member.applied = Applied::Earlier(declared.clone());
        }
    }
}

fn surplus<'c>(
    cluster: &'c dyn Cluster,
    release: &Release<'c>,
    newest: &Record,
    source: &Source<'c>,
) -> Vec<&'c Object> {
    let marks = SourceId::new(SourceKind::Helm, &newest.namespace, &newest.name);
    // With nothing deployed, the revision before is the one that still runs.
    let running = match release.previous {
        Some(previous) if !source.is_deployed => members(cluster, previous),
        _ => Vec::new(),
    };
    let declared: HashSet<_> = source
        .all_members()
        .chain(&running)
        .map(|member| member.key.original())
        .collect();
    // A failed revision's objects may lie in a namespace that is not searched.
    let failed = release
        .earlier_failures
        .iter()
        .flat_map(|record| members(cluster, record));
    let left_behind = failed
        .filter_map(|member| member.live())
        .filter(|live| super::claims::marks(live).contains(&marks));
    let mut surplus: Vec<_> = cluster
        .marked(&marks, &newest.namespace)
        .into_iter()
        .chain(left_behind)
        .collect();
    surplus.retain(|object| !declared.contains(&object.key.original()));
    // An object that was restored from a backup has no writer but the backup tool, just as a copy has.
    surplus.retain(|object| {
        let has_unknown_writers = object.managers.is_empty() && cluster.is_dump();
        let may_be_a_copy = has_unknown_writers || marks::may_be_a_copy(object, source);
        !may_be_a_copy || release.last_declaring(cluster, &object.key).is_some()
    });
    surplus.sort_by_key(|object| &object.key);
    surplus.dedup_by_key(|object| &object.key);
    surplus
}

/// Returns the gap for one release whose records are out of reach.
pub fn unlisted_gap(cluster: &dyn Cluster, release: &SourceId, why: &Unavailable) -> Gap {
    let (storage, namespace) = cluster.unlisted_records(release);
    records_gap(storage, &namespace, why)
}

/// Returns the gap for Helm's records being out of reach in a namespace, or in all of them for "".
pub fn records_gap(storage: Storage, namespace: &str, why: &Unavailable) -> Gap {
    let place = if namespace.is_empty() {
        "all namespaces".into()
    } else {
        format!("namespace \"{namespace}\"")
    };
    let Resource { kind, plural, .. } = storage.resource();
    let keeps = if storage == Storage::Secret {
        "keeps"
    } else {
        "may keep"
    };
    let cost = format!(
        "Helm {keeps} its release records in {kind}s, so what releases declare is unknown there: only hand edits, \
        selectors and placeholders were checked."
    );
    let advice = match why.cause {
        Cause::Forbidden => format!("{cost} Ask for get, list and watch on {plural} in {place}."),
        Cause::NotRecorded => cost,
        Cause::Unreachable | Cause::Unreadable => {
            "Helm keeps its release records there, so releases were not checked.".into()
        }
    };
    Gap {
        what: format!("{kind}s in {place}"),
        reason: why.reason.clone(),
        advice: Some(advice),
    }
}

pub fn unreadable(id: &SourceId, number: u32, why: &Unavailable) -> Gap {
    Gap {
        what: format!("revision {number} of release {id}"),
        reason: why.reason.clone(),
        advice: None,
    }
}

/// The documents of a record that are no valid YAML.
pub fn unreadable_documents(id: &SourceId, record: &Record) -> Vec<Gap> {
    let documents = record.manifest.iter().flat_map(|manifest| &manifest.unreadable);
    let gap = |(place, reason): &(String, String)| Gap {
        what: format!("{place} in revision {} of release {id}", record.revision),
        reason: reason.clone(),
        advice: None,
    };
    documents.map(gap).collect()
}

/// The record of one revision of a release.
pub fn record_of<'c>(cluster: &'c dyn Cluster, release: &Release<'c>, number: u32, depth: Depth) -> Lookup<&'c Record> {
    Lookup::from(release.revisions.numbered(number)).and_then(|revision| cluster.record(revision.holder, depth))
}
