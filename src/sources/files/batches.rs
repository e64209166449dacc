//! Sorts the files' documents by the source whose next revision they are.

use std::borrow::Cow;

use super::FileSet;
use super::dry_run::DryRun;
use crate::model::{Declared, Lookup, Origin, SourceId, SourceKind, Str};
use crate::sources::applier::Applier;
use crate::sources::helm::record::Record;
use crate::sources::selectors;
use crate::sources::{Applied, Cluster, Member, Via, argocd, claims, helm};

/// The documents of one source.
pub struct Batch<'c> {
    /// The source that owns the documents, or the files themselves if no source does.
    pub source: SourceId,
    pub members: Vec<Member<'c>>,
    pub hooks: Vec<Member<'c>>,
    pub dry_run: Option<&'c Record>,
}

/// Whose documents they are, and where those go that name no namespace.
#[derive(Clone, PartialEq)]
pub struct Destination {
    pub source: SourceId,
    pub namespace: Str,
}

impl FileSet {
    /// Groups the documents by source. With `named`, every manifest is that source's. With `searches`, a release is
    /// looked for in other namespaces too.
    pub fn batches<'c>(
        &'c self,
        cluster: &'c dyn Cluster,
        named: Option<&Destination>,
        searches: bool,
    ) -> Vec<Batch<'c>> {
        let destinations = match named {
            Some(named) => vec![named.clone(); self.objects.len()],
            None => self.destinations(cluster, searches),
        };
        let mut groups: Vec<(&Destination, Vec<&Declared>)> = Vec::new();
        for (declared, destination) in self.objects.iter().zip(&destinations) {
            match groups.iter_mut().find(|(other, _)| other.source == destination.source) {
                Some((_, documents)) => documents.push(declared),
                None => groups.push((destination, vec![declared])),
            }
        }
        let of_manifests = groups
            .into_iter()
            .map(|(destination, documents)| batch(cluster, destination, &documents, named.is_some()));
        of_manifests
            .chain(self.dry_runs.iter().map(|dry_run| of_dry_run(cluster, dry_run)))
            .collect()
    }

    /// Returns each document's destination. A document goes to the owner of its live object. A new one goes where its
    /// nearest relative goes.
    fn destinations(&self, cluster: &dyn Cluster, searches: bool) -> Vec<Destination> {
        let mut owners: Vec<_> = self
            .objects
            .iter()
            .map(|declared| self.owner(cluster, declared))
            .collect();
        if searches {
            for (position, declared) in self.objects.iter().enumerate() {
                if owners[position].is_none() && self.nearest_owner(&owners, position).is_none() {
                    owners[position] = owner_in_another_namespace(cluster, declared);
                }
            }
        }
        let unowned = Destination {
            source: self.id.clone(),
            namespace: self.default_namespace.clone(),
        };
        let mut destinations = vec![unowned; owners.len()];
        if owners.iter().any(Option::is_some) {
            for (position, destination) in destinations.iter_mut().enumerate() {
                if let Some(owner) = owners[position]
                    .as_ref()
                    .or_else(|| self.nearest_owner(&owners, position))
                {
                    destination.source = owner.source.clone();
                    if searches {
                        destination.namespace.clone_from(&owner.namespace);
                    }
                }
            }
        }
        destinations
    }

    fn owner(&self, cluster: &dyn Cluster, declared: &Declared) -> Option<Destination> {
        if is_transient(declared) {
            return None;
        }
        let live = Member::declared(cluster, Cow::Borrowed(declared), &self.default_namespace, Via::Kind).live()?;
        let marks = claims::marks(live)
            .into_iter()
            .find(|marks| marks.kind != SourceKind::Kubectl)?;
        // A chart can render an object that another release holds. Its own label says whose chart it is.
        let instance = if marks.kind == SourceKind::Helm && chart(declared).is_some() {
            instance(declared)
        } else {
            None
        };
        if instance
            .is_some_and(|instance| instance != marks.name && live.label(argocd::TRACKING_LABEL) != Some(instance))
        {
            return None;
        }
        // Two releases of one name can both render a cluster-scoped object. The one in the default namespace is meant.
        if marks.kind == SourceKind::Helm && live.key.namespace.is_empty() && marks.namespace != self.default_namespace
        {
            let namesake = SourceId::new(marks.kind, &self.default_namespace, &marks.name);
            if chart(declared).is_some() && cluster.record_holders(&namesake).present().is_some() {
                return None;
            }
        }
        let namespace = if marks.kind == SourceKind::Helm {
            &marks.namespace
        } else {
            &self.default_namespace
        };
        Some(Destination {
            namespace: namespace.clone(),
            source: where_kept(cluster, marks, live),
        })
    }

    fn nearest_owner<'o>(&self, owners: &'o [Option<Destination>], position: usize) -> Option<&'o Destination> {
        let declared = &self.objects[position];
        let mut by_distance =
            (1..owners.len()).flat_map(|distance| [position.checked_sub(distance), Some(position + distance)]);
        by_distance.find_map(|other| {
            let (owner, other) = (owners.get(other?)?.as_ref()?, &self.objects[other?]);
            let is_same_release = instance(declared)
                .zip(instance(other))
                .is_none_or(|(ours, theirs)| ours == theirs);
            let is_related = match owner.source.kind {
                SourceKind::Helm => chart(declared).is_some() && chart(declared) == chart(other) && is_same_release,
                _ => file(declared) == file(other),
            };
            is_related.then_some(owner)
        })
    }
}

/// Returns the source that the marks stand for, since marks do not always say where their source is kept.
fn where_kept(cluster: &dyn Cluster, marks: SourceId, live: &crate::model::Object) -> SourceId {
    match marks.kind {
        SourceKind::Argocd => {
            let mut applications = cluster.applications_listing(&live.key).into_iter();
            applications
                .find(|application| application.key.name == marks.name)
                .and_then(claims::defined)
                .unwrap_or(marks)
        }
        SourceKind::Helm => match live.label(selectors::FLUX_RELEASE_NAMESPACE) {
            Some(namespace) if matches!(cluster.record_holders(&marks), Lookup::Absent) => {
                SourceId::new(marks.kind, namespace, &marks.name)
            }
            _ => marks,
        },
        _ => marks,
    }
}

/// Finds the one release that holds an object of the same kind and name as a rendered document that names no namespace.
fn owner_in_another_namespace(cluster: &dyn Cluster, declared: &Declared) -> Option<Destination> {
    let key = declared.likely_key("");
    if chart(declared).is_none() || !key.namespace.is_empty() || key.looks_cluster_scoped() || is_transient(declared) {
        return None;
    }
    let namesakes = cluster.list_metadata(&key.group, &key.kind, "").present()?;
    let releases = namesakes
        .into_iter()
        .filter(|live| live.key.name == key.name)
        .flat_map(claims::marks);
    let releases: Vec<_> = releases.filter(|marks| marks.kind == SourceKind::Helm).collect();
    let [release] = &releases[..] else { return None };
    Some(Destination {
        source: release.clone(),
        namespace: release.namespace.clone(),
    })
}

fn batch<'c>(
    cluster: &'c dyn Cluster,
    destination: &Destination,
    documents: &[&'c Declared],
    is_named: bool,
) -> Batch<'c> {
    let Destination { source, namespace } = destination;
    let base = helm::declared_record(cluster, source);
    let applier = Applier::of(source, base);
    // The lists that are fetched anyway serve: those of the release, or those that found the documents' owners.
    let via = if is_named && applier.helm().is_some() {
        Via::HelmLabel
    } else {
        Via::Kind
    };
    let mut batch = Batch {
        source: source.clone(),
        members: Vec::new(),
        hooks: Vec::new(),
        dry_run: None,
    };
    for &declared in documents {
        if is_transient(declared) {
            batch.hooks.push(Member::transient(declared, namespace));
            continue;
        }
        let member = Member::declared(cluster, Cow::Borrowed(declared), namespace, via).following(base);
        // Helm never upgrades what is in a chart's `crds` folder, so people apply that with kubectl.
        let applier = if declared.is_from_crds_folder() {
            Applier::Kubectl
        } else {
            applier.clone()
        };
        batch.members.push(Member {
            applier: Some(applier),
            ..member
        });
    }
    batch
}

fn of_dry_run<'c>(cluster: &'c dyn Cluster, DryRun { record, is_whole }: &'c DryRun) -> Batch<'c> {
    let source = SourceId::new(SourceKind::Helm, &record.namespace, &record.name);
    let base = helm::declared_record(cluster, &source);
    let applier = Applier::of(&source, if *is_whole { Some(record) } else { base });
    let members = helm::members(cluster, record).into_iter().map(|member| {
        let member = if base.is_some() {
            member.following(base)
        } else {
            Member {
                applied: Applied::Unknown,
                ..member
            }
        };
        Member {
            applier: Some(applier.clone()),
            ..member
        }
    });
    Batch {
        source,
        members: members.collect(),
        hooks: record
            .hooks()
            .map(|hook| Member::transient(hook, &record.namespace))
            .collect(),
        dry_run: is_whole.then_some(record),
    }
}

fn is_transient(declared: &Declared) -> bool {
    let metadata = declared.body.get("metadata");
    argocd::is_hook(metadata.get("annotations")) || metadata.get("name").is_null()
}

/// The chart that Helm rendered the document from.
fn chart(declared: &Declared) -> Option<&str> {
    declared.template()?.split('/').next()
}

fn instance(declared: &Declared) -> Option<&str> {
    declared.body.at("metadata.labels").get(argocd::TRACKING_LABEL).as_str()
}

fn file(declared: &Declared) -> Option<&str> {
    if let Origin::File { file, .. } = &declared.origin {
        Some(&file.name)
    } else {
        None
    }
}
