//! Gathers signs that an API group has changed, and tells the tasks that depend on it.

use std::collections::BTreeSet;
use std::mem;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{Notify, broadcast};
use tokio::time::sleep;

use crate::model::{Resource, Str};

/// The server's documents trail a change by up to a second or two, so each is announced soon and again later.
const SOON: Duration = Duration::from_millis(300);
const LATER: Duration = Duration::from_millis(2500);

pub struct Catalog {
    suspects: Mutex<BTreeSet<Str>>,
    suspicion: Notify,
    search: Notify,
    changes: broadcast::Sender<Arc<BTreeSet<Str>>>,
    edition: AtomicU64,
}

impl Catalog {
    pub fn new() -> Catalog {
        Catalog {
            suspects: Mutex::default(),
            suspicion: Notify::new(),
            search: Notify::new(),
            changes: broadcast::Sender::new(8),
            edition: AtomicU64::new(0),
        }
    }

    /// Turns a burst of signs into two announcements.
    pub async fn run(&self) {
        loop {
            self.suspicion.notified().await;
            sleep(SOON).await;
            let groups = Arc::new(mem::take(&mut *self.suspects()));
            if !groups.is_empty() {
                self.announce(groups.clone());
                sleep(LATER).await;
                self.announce(groups);
            }
        }
    }

    pub fn suspect(&self, group: &str) {
        self.suspects().insert(group.into());
        self.suspicion.notify_one();
    }

    /// Has discovery alone read again, where there is no sign of a change.
    pub fn search(&self) {
        self.search.notify_one();
    }

    pub async fn next_search(&self) {
        self.search.notified().await;
    }

    /// Takes note of an object that has changed. One that defines kinds is named `something.group`.
    pub fn notice(&self, resource: &Resource, name: &str) {
        if defines_kinds(resource) {
            self.suspect(name.split_once('.').map_or("", |(_, group)| group));
        }
    }

    /// Takes note of a list whose changes were missed for a while.
    pub fn notice_gap(&self, resource: &Resource) {
        if defines_kinds(resource) {
            self.suspect(&resource.group);
        }
    }

    /// Counts the announcements, so that a document fetched before the latest is known to be old.
    pub fn edition(&self) -> u64 {
        self.edition.load(Ordering::SeqCst)
    }

    /// Ends at the first change to this group after the call, however much later it is awaited.
    pub fn next_change_in(&self, group: &str) -> impl Future<Output = ()> + use<> {
        let (mut changes, group) = (self.changes.subscribe(), Str::from(group));
        async move { while changes.recv().await.is_ok_and(|groups| !groups.contains(&group)) {} }
    }

    pub fn next_change(&self) -> impl Future<Output = ()> + use<> {
        let mut changes = self.changes.subscribe();
        async move { drop(changes.recv().await) }
    }

    fn announce(&self, groups: Arc<BTreeSet<Str>>) {
        self.edition.fetch_add(1, Ordering::SeqCst);
        drop(self.changes.send(groups));
    }

    fn suspects(&self) -> MutexGuard<'_, BTreeSet<Str>> {
        self.suspects.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn defines_kinds(resource: &Resource) -> bool {
    matches!(resource.group.as_str(), "apiextensions.k8s.io" | "apiregistration.k8s.io")
}
