//! Drives the live feed through the library, for what the binary's output is too coarse to show.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use kubedrift::feed::live::{ConnectOptions, Mode, connect};
use kubedrift::feed::{Detail, Event, Feed, Link, Need, Query};
use kubedrift::model::{Discovery, Lookup, Resource, Schemas, Str};

const LONGEST_WAIT: Duration = Duration::from_mins(1);

/// A feed, and what its events add up to.
pub struct Reader {
    pub feed: Box<dyn Feed>,
    pub link: Link,
    pub discovery: Option<Arc<Discovery>>,
    pub schemas: HashMap<Str, Lookup<Arc<Schemas>>>,
    /// The names in each list.
    pub lists: HashMap<Query, Lookup<BTreeSet<Str>>>,
    /// The events that are none of the above.
    pub others: Vec<Event>,
    events: mpsc::Receiver<Event>,
}

impl Reader {
    pub fn open(kubeconfig: impl AsRef<Path>, mode: Mode) -> Self {
        Self::with_timeout(kubeconfig, mode, LONGEST_WAIT / 4)
    }

    pub fn with_timeout(kubeconfig: impl AsRef<Path>, mode: Mode, timeout: Duration) -> Self {
        let kubeconfig = Some(kubeconfig.as_ref().to_owned());
        let options = ConnectOptions {
            kubeconfig,
            request_timeout: Some(timeout),
            ..ConnectOptions::default()
        };
        let (sender, events) = mpsc::channel();
        let connection = connect(options).unwrap_or_else(|error| panic!("{error}"));
        let feed = connection.into_feed(mode)(Arc::new(move |event| drop(sender.send(event))));
        let (schemas, lists, others) = Default::default();
        Self {
            feed,
            link: Link::Live,
            discovery: None,
            schemas,
            lists,
            others,
            events,
        }
    }

    /// Asks for a list, and waits for the first answer.
    #[track_caller]
    pub fn list(&mut self, query: &Query) -> Lookup<BTreeSet<Str>> {
        self.feed.ask(Need::List(query.clone()));
        self.until("the list is answered", |reader| reader.lists.contains_key(query));
        self.lists[query].clone()
    }

    #[track_caller]
    pub fn discover(&mut self) -> Arc<Discovery> {
        self.feed.ask(Need::Discovery);
        self.until("discovery is answered", |reader| reader.discovery.is_some());
        self.discovery.clone().expect("a discovery")
    }

    #[track_caller]
    pub fn schemas_of(&mut self, api_version: &str) -> Lookup<Arc<Schemas>> {
        self.feed.ask(Need::Schemas(api_version.into()));
        self.until("the schemas are answered", |reader| {
            reader.schemas.contains_key(api_version)
        });
        self.schemas[api_version].clone()
    }

    /// Waits until the list holds just these names, and is said to be current.
    #[track_caller]
    pub fn converges_on(&mut self, query: &Query, names: &[&str]) {
        self.until(&format!("the list is live and holds {names:?}"), |reader| {
            reader.link == Link::Live && reader.holds(query, names)
        });
    }

    pub fn holds(&self, query: &Query, names: &[&str]) -> bool {
        matches!(self.lists.get(query), Some(Lookup::Present(found)) if found.iter().eq(names))
    }

    /// Waits for the link to go stale, and returns the reason.
    #[track_caller]
    pub fn goes_stale(&mut self) -> String {
        self.until("the link is stale", |reader| matches!(reader.link, Link::Stale { .. }));
        if let Link::Stale { reason, .. } = &self.link {
            reason.clone()
        } else {
            unreachable!()
        }
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + LONGEST_WAIT;
        while !holds(self) {
            match self
                .events
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            {
                Ok(event) => self.apply(event),
                Err(error) => {
                    panic!(
                        "waited in vain until {what} ({error}): {:?}, {:?}",
                        self.link,
                        self.lists.values()
                    )
                }
            }
        }
    }

    fn apply(&mut self, event: Event) {
        match event {
            Event::Link(link) => self.link = link,
            Event::Discovered(Lookup::Present(discovery)) => self.discovery = Some(discovery),
            Event::Schemas(api_version, schemas) => drop(self.schemas.insert(api_version, schemas)),
            Event::Listed(query, objects) => {
                let names = objects.map(|objects| objects.iter().map(|object| object.key.name.clone()).collect());
                self.lists.insert(query, names);
            }
            Event::Changed(query, object) => drop(self.names(&query).insert(object.key.name.clone())),
            Event::Removed(query, object) => drop(self.names(&query).remove(&object.key.name)),
            other => self.others.push(other),
        }
    }

    fn names(&mut self, query: &Query) -> &mut BTreeSet<Str> {
        match self.lists.get_mut(query) {
            Some(Lookup::Present(names)) => names,
            other => panic!("a change came for a list that is {other:?}"),
        }
    }
}

pub fn config_maps(namespace: &str) -> Query {
    let resource = Arc::new(Resource::core("ConfigMap", "configmaps"));
    Query {
        resource,
        namespace: namespace.into(),
        selector: Str::default(),
        detail: Detail::Whole,
    }
}

/// The reason of an answer that must be unavailable.
#[track_caller]
pub fn reason_of<T: std::fmt::Debug>(answer: &Lookup<T>) -> &str {
    match answer {
        Lookup::Unavailable(why) => &why.reason,
        other => panic!("the answer is {other:?}"),
    }
}
