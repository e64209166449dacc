//! Helm releases, with the Flux HelmRelease or the Fleet bundle that may stand behind one.

mod decode;
mod pool;
pub mod record;
mod release;

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

pub use decode::{DecodeError, decode};
use record::{Depth, Record, Storage};
pub use release::{Release, Revision};

use super::{Applied, Attempt, Cluster, Controller, Failure, Member, Source, Via, flux, managers};
use crate::model::{Cause, Declared, Gap, Lookup, Object, Resource, SourceId, SourceKind, Unavailable};

pub(super) fn resolve<'c>(cluster: &'c dyn Cluster, source: &mut Source<'c>) {
    let definition = cluster.definition(&source.id);
    let holders = cluster.record_holders(&source.id);
    let release = holders.clone().present().and_then(|holders| Release::read(cluster, &holders, &definition));
    if let Some(release) = &release {
        describe(release, source);
    }
    if let Lookup::Present(helm_release) = definition {
        flux::describe(helm_release, source);
    } else if release.as_ref().is_some_and(|release| release.newest_record.is_pending()) {
        // The search for orphans takes longest, and only Flux would have it look in another namespace.
        cluster.marked(&source.id, &source.id.namespace);
    }
    match (release, holders) {
        (Some(release), _) => {
            declare(cluster, &release, source);
            source.release = Some(release);
        }
        (None, Lookup::Unavailable(why)) if source.unchecked.is_none() => declare_by_marks(cluster, &why, source),
        (None, Lookup::Pending) => {}
        (None, _) => drop(source.unchecked.get_or_insert_with(|| "has no Helm record yet".into())),
    }
}

/// The objects of one revision, each once: where a manifest repeats an object, the last one is applied last.
pub fn members<'c>(cluster: &'c dyn Cluster, record: &'c Record) -> Vec<Member<'c>> {
    let named = record.objects().filter(|declared| !declared.body.at("metadata.name").is_null());
    let mut members: Vec<_> = named
        .map(|declared| Member::declared(cluster, Cow::Borrowed(declared), &record.namespace, Via::HelmLabel))
        .collect();
    let mut seen = HashSet::default();
    members.reverse();
    members.retain(|member| seen.insert(member.key.clone()));
    members.reverse();
    members
}

/// The manifest that Helm last deployed for a live object that bears its marks.
pub fn deployed_manifest<'c>(cluster: &'c dyn Cluster, live: &Object) -> Option<&'c Declared> {
    let release = super::claims::marks(live).into_iter().find(|marks| marks.kind == SourceKind::Helm)?;
    let revisions = Revision::sorted(&cluster.record_holders(&release).present()?);
    let deployed = revisions.iter().rfind(|revision| revision.status == "deployed")?;
    let record = cluster.record(deployed.holder, Depth::Manifest).present()?;
    let is_it = |declared: &&Declared| {
        declared.kind() == live.key.kind
            && declared.body.at("metadata.name").text() == live.key.name
            && (live.key.namespace.is_empty() || declared.key(&record.namespace) == live.key)
    };
    record.objects().rfind(is_it)
}

/// What can be said from metadata comes first, so that a row can be drawn before any record has arrived.
fn describe<'c>(release: &Release<'c>, source: &mut Source<'c>) {
    let newest = release.newest();
    source.revision = Some(newest.number);
    source.status = Some(newest.status.into());
    source.applied = newest.written();
    let Lookup::Present(record) = release.newest_record else { return };
    source.chart = Some(record.chart.to_string());
    source.applied = record.deployed.or(source.applied);
    source.controller =
        record.controller().map(|(tool, title)| Controller { tool, title, definition: None, is_suspended: false });
    source.failure = release.wanted().filter(|wanted| wanted.status == "failed").map(|failed| Failure {
        revision: Some(failed.revision),
        time: failed.deployed,
        said: vec![("Helm said", failed.description.clone())],
    });
}

fn declare<'c>(cluster: &'c dyn Cluster, release: &Release<'c>, source: &mut Source<'c>) {
    let cost = "What it declares is unknown, so the release's objects were not compared.";
    add_record_gaps(source, &release.unavailable, cost);
    let Lookup::Present(newest) = release.newest_record else { return };
    if !release.unavailable.is_empty() || newest.status == "uninstalling" {
        return;
    }
    if let Some(declared) = release.declared {
        source.members = members(cluster, declared);
        source.is_deployed = declared.status == "deployed";
        if let Some(previous) = release.previous.filter(|_| !source.is_deployed) {
            remember(&mut source.members, &members(cluster, previous));
        }
    }
    for &record in &release.later {
        let mut members = members(cluster, record);
        remember(&mut members, &source.members);
        source.attempts.push(Attempt { revision: record.revision, status: record.status.clone(), members });
    }
    for record in release.declared.iter().chain(&release.later) {
        source.gaps.extend(unreadable_documents(&source.id, record));
    }
    if let Some(wanted) = release.wanted() {
        source.hooks = wanted.hooks().map(|hook| Member::transient(hook, &wanted.namespace)).collect();
    }
    // An object that an unreadable document declares would look undeclared.
    if source.gaps.is_empty() {
        source.surplus = surplus(cluster, release, newest, source);
    }
    let cost = "The rules that compare a release with its earlier revisions were not run.";
    add_record_gaps(source, &release.unreached, cost);
    source.gaps.dedup();
}

fn add_record_gaps(source: &mut Source, records: &[(u32, Arc<Unavailable>)], cost: &str) {
    let gaps = records.iter().map(|(number, why)| unreadable(&source.id, *number, why));
    source.gaps.extend(gaps.map(|gap| Gap { advice: Some(cost.into()), ..gap }));
}

/// Tells members that have not been applied whole what was applied before them.
fn remember<'c>(members: &mut [Member<'c>], earlier: &[Member<'c>]) {
    let earlier: HashMap<_, _> =
        earlier.iter().filter_map(|member| Some((&member.key, member.declared.as_ref()?))).collect();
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
    let running =
        release.previous.filter(|_| !source.is_deployed).map_or_else(Vec::new, |previous| members(cluster, previous));
    let declared: HashSet<_> = source.all_members().chain(&running).map(|member| &member.key).collect();
    // A failed revision's objects may lie in a namespace that is not searched.
    let failed = release.earlier_failures.iter().flat_map(|record| members(cluster, record));
    let left_behind =
        failed.filter_map(|member| member.live()).filter(|live| super::claims::marks(live).contains(&marks));
    let mut surplus: Vec<_> = cluster.marked(&marks, &newest.namespace).into_iter().chain(left_behind).collect();
    surplus.retain(|object| !declared.contains(&object.key) && !is_copy(object, source));
    surplus.sort_by_key(|object| &object.key);
    surplus.dedup_by_key(|object| &object.key);
    surplus
}

/// Whether only controllers have written the object, as when one mirrors a Secret with its marks into other namespaces.
fn is_copy(object: &Object, source: &Source) -> bool {
    !object.managers.is_empty() && object.managers.iter().all(|manager| source.is_controller(manager))
}

/// Without its records, a release is the objects that bear its marks.
fn declare_by_marks<'c>(cluster: &'c dyn Cluster, why: &Unavailable, source: &mut Source<'c>) {
    let namespace = source.definition().map_or(&*source.id.namespace, flux::target_namespace);
    let marked = cluster.marked(&SourceId::new(SourceKind::Helm, namespace, &source.id.name), namespace);
    source.chart = marked.iter().find_map(|object| object.label("helm.sh/chart")).map(String::from);
    let applies = marked.iter().flat_map(|object| &object.managers).filter(|manager| managers::is_helm(&manager.name));
    source.applied = applies.filter_map(|manager| manager.time).max();
    let own = marked.into_iter().filter(|object| object.owners().is_empty() && !is_copy(object, source));
    source.members = own.map(|object| Member::found(cluster, object, Via::HelmLabel)).collect();
    source.members.retain(|member| !matches!(member.live, Lookup::Absent));
    source.gaps.push(records_gap(cluster.unlisted_storage(&source.id), &source.id.namespace, why));
}

/// For Helm's records being out of reach in a namespace, or in all of them for "".
pub fn records_gap(storage: Storage, namespace: &str, why: &Unavailable) -> Gap {
    let place = if namespace.is_empty() { "all namespaces".into() } else { format!("namespace \"{namespace}\"") };
    let Resource { kind, plural, .. } = storage.resource();
    let keeps = if storage == Storage::Secret { "keeps" } else { "may keep" };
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
    Gap { what: format!("{kind}s in {place}"), reason: why.reason.clone(), advice: Some(advice) }
}

pub fn unreadable(id: &SourceId, number: u32, why: &Unavailable) -> Gap {
    Gap { what: format!("revision {number} of release {id}"), reason: why.reason.clone(), advice: None }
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
    let revision = release.revisions.iter().find(|revision| revision.number == number);
    Lookup::from(revision).and_then(|revision| cluster.record(revision.holder, depth))
}
