//! A feed whose cluster the test writes, and whose answers it can refuse or hold back.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, mpsc};

use crate::feed::archive::Archive;
use crate::feed::{Detail, Event, Feed, Need, Query, snapshot};
use crate::model::{Cause, Discovery, Lookup, Object, ObjectKey, Resource, Selector, split_api_version};
use crate::sources::helm;

/// The kinds and schemas of a real server.
static DEMO: LazyLock<Archive> =
    LazyLock::new(|| snapshot::read(include_bytes!("../../../assets/demo.kdsnap")).expect("a readable demo"));

pub struct ScriptedFeed(pub mpsc::Sender<Need>);

impl Feed for ScriptedFeed {
    fn ask(&mut self, need: Need) {
        self.0.send(need).unwrap();
    }
}

#[derive(Default)]
pub struct ScriptedCluster {
    pub objects: BTreeMap<ObjectKey, Arc<Object>>,
    /// The kinds that cannot be read, and why.
    pub refused: Vec<(&'static str, Cause)>,
    watches: Vec<Query>,
}

impl ScriptedCluster {
    pub fn answer(&mut self, need: Need) -> Event {
        match need {
            Need::Discovery => Event::Discovered(Lookup::Present(Arc::new(self.discovery()))),
            Need::Schemas(api_version) => match from_demo(Need::Schemas(api_version.clone())) {
                found @ Event::Schemas(_, Lookup::Present(_)) => found,
                _ => Event::Schemas(api_version, Lookup::Absent),
            },
            Need::List(query) => {
                let objects = self
                    .objects
                    .values()
                    .filter_map(|object| as_listed(&query, object))
                    .collect();
                let answer = self.allow(&query.resource.kind).map(|()| objects);
                self.watches.push(query.clone());
                Event::Listed(query, answer)
            }
            Need::Get { address, seen } => {
                let Resource { group, kind, .. } = &*address.resource;
                let key = ObjectKey::new(group, kind, &address.namespace, &address.name);
                let object = self.allow(kind).and_then(|()| self.objects.get(&key).cloned().into());
                Event::Got { address, seen, object }
            }
            // Each record is then asked for by itself.
            Need::Records(query) => Event::RecordsDone(query),
            Need::Record { key, seen, depth } => {
                let holder = &self.objects[&ObjectKey::new("", "Secret", &key.namespace, &key.name)];
                let record = match helm::decode(holder.body.at("data.release").text(), key.storage, depth) {
                    Ok(record) => Lookup::Present(Arc::new(record)),
                    Err(error) => Lookup::unavailable(Cause::Unreadable, error.to_string()),
                };
                Event::Record { key, seen, record }
            }
        }
    }

    /// Stores or removes an object, and returns what the open watches would report.
    pub fn write(&mut self, key: ObjectKey, new: Option<Object>) -> Vec<Event> {
        let new = new.map(Arc::new);
        let old = match &new {
            Some(new) => self.objects.insert(key, new.clone()),
            None => self.objects.remove(&key),
        };
        let event = |query: &Query| match [&old, &new].map(|it| as_listed(query, it.as_ref()?)) {
            [_, Some(new)] => Some(Event::Changed(query.clone(), new)),
            [Some(old), None] => Some(Event::Removed(query.clone(), old)),
            [None, None] => None,
        };
        self.watches.iter().filter_map(event).collect()
    }

    fn allow(&self, kind: &str) -> Lookup<()> {
        match self.refused.iter().find(|(refused, _)| *refused == kind) {
            Some((_, cause)) => Lookup::unavailable(*cause, format!("{cause:?}").to_lowercase()),
            None => Lookup::Present(()),
        }
    }

    /// The built-in kinds, and the custom kinds that have objects.
    fn discovery(&self) -> Discovery {
        let Event::Discovered(Lookup::Present(real)) = from_demo(Need::Discovery) else {
            panic!("no discovery")
        };
        let built_in = real
            .resources()
            .iter()
            .filter(|resource| crate::model::is_built_in_group(&resource.group));
        let custom = self
            .objects
            .values()
            .filter(|object| !object.key.is_built_in())
            .map(|object| {
                let (group, version) = split_api_version(&object.api_version);
                let resource = Resource::core(&object.key.kind, &format!("{}s", object.key.kind.to_lowercase()));
                (
                    (&object.key.kind, group),
                    Resource {
                        group: group.into(),
                        version: version.into(),
                        ..resource
                    },
                )
            });
        let custom: BTreeMap<_, _> = custom.collect();
        Discovery::new(
            real.server_version.clone(),
            built_in.map(|it| Resource::clone(it)).chain(custom.into_values()),
        )
    }
}

fn from_demo(need: Need) -> Event {
    let (sender, answers) = mpsc::channel();
    DEMO.answer(need, &|event| sender.send(event).unwrap());
    answers.recv().unwrap()
}

fn as_listed(query: &Query, object: &Arc<Object>) -> Option<Arc<Object>> {
    let is_selected = object.key.is(&query.resource.group, &query.resource.kind)
        && (query.namespace.is_empty() || object.key.namespace == query.namespace)
        && Selector::parse(&query.selector).matches(object.labels());
    is_selected.then(|| match query.detail {
        Detail::Whole => object.clone(),
        Detail::Metadata => Arc::new(Object::clone(object).into_metadata()),
    })
}
