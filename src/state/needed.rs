//! Leaves out of a snapshot of some namespaces whatever their sources do not need from the others.
//!
//! Many lists span the cluster, since an Application or a ClusterRole can be kept anywhere. Most of what they bring
//! belongs to other teams.

use foldhash::HashSet;

use super::scope::Scope;
use super::store::Role;
use super::topic::{Topic, TopicId};
use crate::feed::{Event, Query};
use crate::model::{Lookup, Object, SourceKind, Str};
use crate::sources::claims;

/// Keeps only the listed objects that are needed.
/// `read` is every topic that was read to find the sources and to check them.
pub fn of(mut events: Vec<Event>, scope: &Scope, read: &HashSet<TopicId>) -> Vec<Event> {
    if scope.namespaces.is_empty() {
        return events;
    }
    let mut needs = Needs {
        scope,
        read,
        named: HashSet::default(),
    };
    needs.named = events.iter().flat_map(|event| needs.names_in(event)).collect();
    for event in &mut events {
        if let Event::Listed(query, Lookup::Present(objects)) = event {
            objects.retain(|object| needs.holds(query, object));
        }
    }
    events
}

struct Needs<'a> {
    scope: &'a Scope,
    read: &'a HashSet<TopicId>,
    /// The Applications and Fleet bundles that are needed. Rules find those by their name alone.
    named: HashSet<Str>,
}

impl Needs<'_> {
    fn holds(&self, query: &Query, object: &Object) -> bool {
        let key = &object.key;
        if self.is_direct(query, object) {
            return true;
        }
        if key.is("argoproj.io", "Application") || key.group == "fleet.cattle.io" && key.kind.starts_with("Bundle") {
            return self.named.contains(&key.name);
        }
        let is_marked = claims::marks(object).iter().any(|source| {
            self.is_read(&Topic::Claim(Role::Marked, source))
                && (source.kind != SourceKind::Argocd || self.named.contains(&source.name))
        });
        let is_record = claims::recorded(object).is_some_and(|it| self.is_read(&Topic::Claim(Role::Record, &it)));
        // All Services are searched for the holder of a node port, which is then fetched by its name.
        let namespaces = if key.is("", "Service") {
            &[&*key.namespace][..]
        } else {
            &[&*key.namespace, ""]
        };
        let is_consulted = claims::defined(object).is_none()
            && namespaces
                .iter()
                .any(|namespace| self.is_read(&Topic::Members(query, namespace)));
        is_marked || is_record || is_consulted || self.is_read(&Topic::Fetched(key))
    }

    /// Whether the object is in the scope, was asked for by name, or defines a source that was.
    fn is_direct(&self, query: &Query, object: &Object) -> bool {
        let key = &object.key;
        let is_definition = claims::defined(object).is_some_and(|source| {
            self.is_read(&Topic::Claim(Role::Definition, &source))
                || claims::namespaces_of(object)
                    .iter()
                    .any(|namespace| self.scope.covers(namespace))
        });
        is_definition
            || self.scope.covers(&key.namespace)
            || self.is_read(&Topic::Entry(query, &key.namespace, &key.name))
    }

    fn names_in(&self, event: &Event) -> Vec<Str> {
        let applications = |object: &Object| {
            let sources = claims::marks(object).into_iter().chain(claims::defined(object));
            sources
                .filter(|source| source.kind == SourceKind::Argocd)
                .map(|source| source.name)
        };
        match event {
            Event::Listed(query, Lookup::Present(objects)) => {
                let direct = objects.iter().filter(|object| self.is_direct(query, object));
                direct.flat_map(|object| applications(object)).collect()
            }
            Event::Got {
                object: Lookup::Present(object),
                ..
            } => applications(object).collect(),
            Event::Record {
                record: Lookup::Present(record),
                ..
            } => Vec::from_iter(record.fleet_bundle().map(Str::from)),
            _ => Vec::new(),
        }
    }

    fn is_read(&self, topic: &Topic) -> bool {
        self.read.contains(&topic.id())
    }
}
