//! Finds the sources in scope.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::index::{Extent, Index};
use super::reader::Reader;
use super::store::Role;
use super::topic::Topic;
use crate::feed::{Need, RecordQuery};
use crate::model::{Cause, Gap, Lookup, Object, SourceId, SourceKind, Str};
use crate::sources::helm::record::Storage;
use crate::sources::selectors;
use crate::sources::{Cluster, claims, helm};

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
    let namespaces = if scope.namespaces.is_empty() {
        &everywhere[..]
    } else {
        &scope.namespaces
    };
    for namespace in namespaces {
        roster.list_records(reader, namespace, default_namespace);
    }
    let are_records_listed = !reader.is_waiting() && !roster.is_confined;
    // Asking now lets it load beside the records.
    reader.discovery();
    if !are_records_listed {
        return roster;
    }
    reader.read(&Topic::Roster);
    let claimed = |role| {
        reader
            .store
            .claims()
            .filter(move |(other, _)| *other == role)
            .map(|(_, source)| source)
    };
    roster
        .sources
        .extend(claimed(Role::Record).filter(|source| scope.holds(source)).cloned());
    let applications = roster.add_defined(reader);

    // One source that has been found by its name needs no search through everything.
    if scope.name.is_none() || roster.sources.is_empty() && !reader.is_waiting() {
        for namespace in namespaces {
            let extent = if namespace.is_empty() {
                Extent::Everything
            } else {
                Extent::Namespace(namespace.clone())
            };
            reader.index(Index { extent, selector: "" });
        }
        if !reader.is_waiting() {
            let found: Vec<_> = claimed(Role::Marked)
                .filter_map(|marks| by_marks(reader, marks, &applications))
                .collect();
            roster.sources.extend(found);
        }
    }
    for namespace in &scope.namespaces {
        // A HelmRelease can name a namespace that does not exist, whereas other sources are kept in theirs.
        let is_kept_there = |source: &SourceId| source.namespace == *namespace && source.kind != SourceKind::Helm;
        let has_records = claimed(Role::Record).any(|release| release.namespace == *namespace);
        if !has_records && !roster.sources.iter().any(is_kept_there) {
            roster.confirm_namespace(reader, namespace);
        }
    }
    roster
}

impl Roster {
    fn list_records(&mut self, reader: &Reader, namespace: &str, default_namespace: &str) {
        let release = reader.scope.release_label();
        let [secrets, config_maps] = Storage::ALL.map(|storage| reader.record_list(storage, namespace, release).1);
        if let Some(set) = reader.purpose.record_set()
            && reader.scope.name.is_none()
        {
            reader.need(Need::Records(RecordQuery {
                storage: Storage::Secret,
                namespace: namespace.into(),
                set,
            }));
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
                self.notes.push(format!(
                    "Releases that Helm keeps in ConfigMaps were not looked for: {}.",
                    why.reason
                ));
            }
            _ => {}
        }
    }

    /// Checks that the namespace exists. The server lists a namespace that does not exist as an empty one.
    fn confirm_namespace(&mut self, reader: &Reader, name: &str) {
        let (reason, advice) = match reader.get("", "Namespace", "", name) {
            Lookup::Absent => ("it does not exist".into(), "Check its spelling, and the context."),
            Lookup::Unavailable(why) if why.cause == Cause::Forbidden => {
                reader.mark_reported(&why);
                // Kubernetes puts a ConfigMap and a ServiceAccount in every namespace.
                let has_objects = |kind| match reader.list_metadata("", kind, name) {
                    Lookup::Present(objects) => !objects.is_empty(),
                    other => other.is_pending(),
                };
                let is_in_use = self.sources.iter().any(|source| source.namespace == name);
                if is_in_use || !self.gaps.is_empty() || ["ConfigMap", "ServiceAccount"].into_iter().any(has_objects) {
                    return;
                }
                (
                    format!("nothing was found in it, and reading it is {}", why.reason),
                    "It may not exist: check its spelling.",
                )
            }
            _ => return,
        };
        self.gaps.push(Gap {
            what: format!("namespace \"{name}\""),
            reason,
            advice: Some(advice.into()),
        });
    }

    /// Adds the sources that an object defines, such as an Application. Returns the names of all Applications.
    fn add_defined<'r>(&mut self, reader: &'r Reader) -> HashSet<&'r str> {
        let (scope, mut applications) = (reader.scope, HashSet::default());
        for kind in [SourceKind::Helm, SourceKind::Argocd, SourceKind::Flux] {
            for definition in reader
                .load_definitions(kind)
                .into_iter()
                .flat_map(|(_, list)| list.values())
            {
                if kind == SourceKind::Argocd {
                    applications.insert(&*definition.key.name);
                }
                let Some(source) = claims::defined(definition) else {
                    continue;
                };
                let is_in_scope = scope.namespaces.is_empty()
                    || claims::namespaces_of(definition)
                        .iter()
                        .any(|namespace| scope.covers(namespace));
                if is_in_scope && scope.name.as_ref().is_none_or(|name| *name == source.name) {
                    self.sources.insert(source);
                }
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
            matches!(reader.definition(marks), Lookup::Unavailable(_) | Lookup::Absent)
                && objects().iter().any(|it| scope.covers(&it.key.namespace))
        }
        SourceKind::Helm if scope.holds(marks) && reader.store.claimed(Role::Record, marks).is_empty() => {
            return release_without_records(reader, marks, &objects());
        }
        SourceKind::Helm | SourceKind::File => false,
    };
    is_source.then(|| marks.clone())
}

/// The release that objects belong to, where the namespace that their marks name shows no record of it.
fn release_without_records(reader: &Reader, marks: &SourceId, objects: &[&Object]) -> Option<SourceId> {
    let holders = |release: &SourceId| {
        let holders = reader.record_holders(release);
        if let Lookup::Unavailable(why) = &holders {
            // The release's own check has the gap.
            reader.mark_reported(why);
        }
        holders
    };
    // Flux keeps the records beside the HelmRelease, unless it is told otherwise.
    let flux_namespace = objects
        .iter()
        .find_map(|object| object.label(selectors::FLUX_RELEASE_NAMESPACE));
    if let Some(namespace) = flux_namespace.filter(|namespace| *namespace != marks.namespace) {
        let beside = SourceId::new(SourceKind::Helm, namespace, &marks.name);
        let is_known = matches!(reader.definition(&beside), Lookup::Present(_));
        match holders(&beside) {
            Lookup::Present(_) => return Some(beside),
            _ if is_known => return None,
            Lookup::Unavailable(_) => return Some(marks.clone()),
            Lookup::Absent | Lookup::Pending => {}
        }
    }
    let is_source = match holders(marks) {
        Lookup::Unavailable(_) => true,
        Lookup::Absent => {
            let needs_record = objects.iter().any(|object| helm::marks::needs_a_record(object));
            needs_record && flux_namespace.is_none() && !reader.is_dump()
        }
        Lookup::Present(_) | Lookup::Pending => false,
    };
    is_source.then(|| marks.clone())
}
