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

pub struct ApiChanges {
    changed_groups: Mutex<BTreeSet<Str>>,
    group_changed: Notify,
    discovery_requested: Notify,
    changes: broadcast::Sender<Arc<BTreeSet<Str>>>,
    generation: AtomicU64,
}

impl ApiChanges {
    pub fn new() -> ApiChanges {
        ApiChanges {
            changed_groups: Mutex::default(),
            group_changed: Notify::new(),
            discovery_requested: Notify::new(),
            changes: broadcast::Sender::new(8),
            generation: AtomicU64::new(0),
        }
    }

    /// Turns a burst of signs into two announcements.
    pub async fn run(&self) {
        loop {
            self.group_changed.notified().await;
            sleep(SOON).await;
            let groups = Arc::new(mem::take(&mut *self.changed_groups()));
            if !groups.is_empty() {
                self.announce(groups.clone());
                sleep(LATER).await;
                self.announce(groups);
            }
        }
    }

    pub fn note_group_changed(&self, group: &str) {
        self.changed_groups().insert(group.into());
        self.group_changed.notify_one();
    }

    /// Asks for discovery to be read again, although there is no sign of a change.
    pub fn request_discovery(&self) {
        self.discovery_requested.notify_one();
    }

    pub async fn next_discovery_request(&self) {
        self.discovery_requested.notified().await;
    }

    /// Takes note of an object that has changed. An object that defines kinds is named `something.group`.
    pub fn note_object_changed(&self, resource: &Resource, name: &str) {
        if defines_kinds(resource) {
            self.note_group_changed(name.split_once('.').map_or("", |(_, group)| group));
        }
    }

    /// Takes note of a list whose changes were missed for a while.
    pub fn note_missed_events(&self, resource: &Resource) {
        if defines_kinds(resource) {
            self.note_group_changed(&resource.group);
        }
    }

    /// Counts the announcements, so that a document fetched before the latest is known to be old.
    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::SeqCst)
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
        self.generation.fetch_add(1, Ordering::SeqCst);
        drop(self.changes.send(groups));
    }

    fn changed_groups(&self) -> MutexGuard<'_, BTreeSet<Str>> {
        self.changed_groups.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn defines_kinds(resource: &Resource) -> bool {
    matches!(
        resource.group.as_str(),
        "apiextensions.k8s.io" | "apiregistration.k8s.io"
    )
}
