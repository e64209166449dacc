//! Finds the sources in scope.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::index::{Extent, Index};
use super::reader::Reader;
use super::store::Role;
use super::topic::Topic;
use crate::feed::{Need, RecordQuery};
use crate::model::{Cause, Gap, Lookup, SourceId, SourceKind, Str};
use crate::sources::helm::record::Storage;
use crate::sources::{Cluster, claims, flux, helm};

#[derive(Default)]
pub struct Roster {
    pub sources: BTreeSet<SourceId>,
    pub gaps: Vec<Gap>,
    pub notes: Vec<String>,
    /// Whether all namespaces were asked for, and the user may list nothing across them.
    pub is_confined: bool,
}

pub fn find(reader: &Reader, default_namespace: &str) -> Roster {
    let (scope, mut roster) = (reader.scope, Roster::default());
    let everywhere = [Str::default()];
    let namespaces = if scope.namespaces.is_empty() { &everywhere[..] } else { &scope.namespaces };
    for namespace in namespaces {
        roster.list_records(reader, namespace, default_namespace);
    }
    let are_records_listed = !reader.is_waiting() && !roster.is_confined;
    let discovery = reader.discovery();
    if !are_records_listed {
        return roster;
    }
    if let Lookup::Unavailable(why) = discovery {
        roster.gaps.push(Gap {
            what: "the kinds that the server serves".into(),
            reason: why.reason.clone(),
            advice: None,
        });
    }
    reader.read(&Topic::Roster);
    let claimed = |role| reader.store.claims().filter(move |(other, _)| *other == role).map(|(_, source)| source);
    roster.sources.extend(claimed(Role::Record).filter(|source| scope.holds(source)).cloned());
    let applications = roster.add_defined(reader);

    // One source that has been found by its name needs no search through everything.
    if scope.name.is_none() || roster.sources.is_empty() && !reader.is_waiting() {
        for namespace in namespaces {
            let extent = if namespace.is_empty() { Extent::Everything } else { Extent::Namespace(namespace.clone()) };
            reader.index(Index { extent, selector: "" });
        }
        if !reader.is_waiting() {
            let found: Vec<_> =
                claimed(Role::Marked).filter_map(|marks| by_marks(reader, marks, &applications)).collect();
            roster.sources.extend(found);
        }
    }
    roster
}

impl Roster {
    fn list_records(&mut self, reader: &Reader, namespace: &str, default_namespace: &str) {
        let release = reader.scope.release_label();
        let [secrets, config_maps] = Storage::ALL.map(|storage| reader.record_list(storage, namespace, release).1);
        if reader.purpose.wants_current_records() && reader.scope.name.is_none() {
            reader.need(Need::CurrentRecords(RecordQuery { storage: Storage::Secret, namespace: namespace.into() }));
        }
        self.is_confined |= namespace.is_empty() && secrets.is_forbidden() && config_maps.is_forbidden();
        if namespace.is_empty() && secrets.is_forbidden() {
            reader.record_list(Storage::Secret, default_namespace, release);
        }
        match (secrets, config_maps) {
            (Lookup::Unavailable(why), _) => self.gaps.push(helm::records_gap(Storage::Secret, namespace, &why)),
            (_, Lookup::Unavailable(why)) if why.cause == Cause::Unreachable => {
                self.gaps.push(Gap {
                    what: "ConfigMaps that hold Helm's records".into(),
                    reason: why.reason.clone(),
                    advice: None,
                });
            }
            (_, Lookup::Unavailable(why)) => {
                self.notes.push(format!("Releases that Helm keeps in ConfigMaps were not looked for: {}.", why.reason));
            }
            _ => {}
        }
    }

    /// Adds the sources that have a HelmRelease, an Application or a Kustomization. Returns the Applications' names.
    fn add_defined<'r>(&mut self, reader: &'r Reader) -> HashSet<&'r str> {
        let (scope, mut applications) = (reader.scope, HashSet::default());
        for (kind, ..) in claims::DEFINITIONS {
            for definition in reader.definitions(kind).present().into_iter().flatten() {
                applications.extend((kind == SourceKind::Argocd).then_some(&*definition.key.name));
                let is_near =
                    scope.namespaces.is_empty() || scope.namespaces.iter().any(|it| claims::concerns(definition, it));
                let source = claims::defined(definition)
                    .filter(|source| scope.name.as_ref().is_none_or(|name| *name == source.name));
                self.sources.extend(source.filter(|_| is_near));
            }
        }
        applications
    }
}

/// The source that marked objects stand for, where nothing else tells of it.
fn by_marks(reader: &Reader, marks: &SourceId, applications: &HashSet<&str>) -> Option<SourceId> {
    let scope = reader.scope;
    if scope.name.as_ref().is_some_and(|name| *name != marks.name) {
        return None;
    }
    let objects = || reader.store.claimed(Role::Marked, marks);
    let is_source = match marks.kind {
        SourceKind::Kubectl => scope.holds(marks),
        SourceKind::Argocd => scope.holds(marks) && !applications.contains(&*marks.name),
        SourceKind::Flux => {
            matches!(reader.definition(marks), Lookup::Unavailable(_))
                && objects().iter().any(|it| scope.covers(&it.key.namespace))
        }
        SourceKind::Helm if scope.holds(marks) && reader.store.claimed(Role::Record, marks).is_empty() => {
            // Flux keeps the records beside the HelmRelease.
            let beside = objects().into_iter().find_map(|object| object.label(flux::RELEASE_NAMESPACE));
            let elsewhere = beside.map(|namespace| SourceId::new(SourceKind::Helm, namespace, &marks.name));
            if let Some(elsewhere) = elsewhere.filter(|elsewhere| elsewhere != marks) {
                let is_known = matches!(reader.definition(&elsewhere), Lookup::Present(_));
                match reader.record_holders(&elsewhere) {
                    Lookup::Present(_) => return Some(elsewhere),
                    Lookup::Unavailable(_) if !is_known => return Some(marks.clone()),
                    _ if is_known => return None,
                    _ => {}
                }
            }
            matches!(reader.record_holders(marks), Lookup::Unavailable(_))
        }
        SourceKind::Helm | SourceKind::File => false,
    };
    is_source.then(|| marks.clone())
}
