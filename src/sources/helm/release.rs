//! Works out from a release's revisions which one is declared, and which came after it.

use std::sync::Arc;

use super::record::{Depth, Record, Storage};
use super::revisions::{Revision, Revisions};
use crate::model::{Cause, Lookup, Manager, Object, ObjectKey, RevisionStatus, Unavailable};
use crate::sources::{Cluster, managers};

pub struct Release<'c> {
    /// The release's revisions. There is always at least one.
    pub revisions: Revisions<'c>,
    pub newest_record: Lookup<&'c Record>,
    /// The revision before the newest, which may come without its manifest.
    pub previous: Option<&'c Record>,
    /// The newest deployed revision or, with none, the newest. It is `None` once the release is uninstalled.
    pub declared: Option<&'c Record>,
    /// The failed and pending revisions after `declared`, or the one that it rolled back while a controller still wants it.
    pub later: Vec<&'c Record>,
    /// The failed revisions before `declared`. Helm never cleans up after those.
    pub earlier_failures: Vec<&'c Record>,
    /// The revisions from `declared` on that cannot be read.
    pub unavailable: Vec<(u32, Arc<Unavailable>)>,
    /// The earlier revisions that rules consult, and that the server did not hand over.
    pub unreached: Vec<(u32, Arc<Unavailable>)>,
}

impl<'c> Release<'c> {
    pub(super) fn read(
        cluster: &'c dyn Cluster,
        holders: &[&'c Object],
        helm_release: &Lookup<&Object>,
    ) -> Option<Self> {
        let revisions = Revisions::of(holders);
        let newest = revisions.newest()?;
        let is_uninstalled = newest.status.is_uninstall();
        let first = if is_uninstalled { newest } else { revisions.declared()? };
        let (before, current) = revisions.split_at(revisions.partition_point(|it| it.number < first.number));

        let mut unavailable = Vec::new();
        let mut records: Vec<_> = (current.iter())
            .map(|revision| {
                let record = cluster.record(revision.holder, Depth::Manifest);
                if let Lookup::Unavailable(why) = &record {
                    unavailable.push((revision.number, why.clone()));
                }
                record
            })
            .collect();
        let newest_record = records.last()?.clone();
        let first_record = records.remove(0).present();
        let declared = if is_uninstalled { None } else { first_record };
        let failures = before
            .iter()
            .filter(|revision| revision.status == RevisionStatus::Failed);
        let previous_depth = if revisions.deployed().is_none() {
            Depth::Manifest
        } else {
            Depth::Summary
        };
        let mut unreached = Vec::new();
        let mut earlier = |revision: &Revision, depth| {
            let record = cluster.record(revision.holder, depth);
            if let Lookup::Unavailable(why) = &record
                && why.cause != Cause::Unreadable
            {
                unreached.push((revision.number, why.clone()));
            }
            record.present()
        };
        let mut release = Release {
            previous: revisions
                .previous(newest.number)
                .and_then(|previous| earlier(&previous, previous_depth)),
            later: records.into_iter().filter_map(Lookup::present).collect(),
            earlier_failures: failures.filter_map(|failed| earlier(failed, Depth::Manifest)).collect(),
            unreached,
            revisions,
            newest_record,
            declared,
            unavailable,
        };
        if let Some((rollback, failed)) = declared.zip(release.earlier_failures.last().copied())
            && release.later.is_empty()
            && rollback.is_rollback()
            && failed.revision + 1 == rollback.revision
            && is_still_wanted(failed, helm_release)
        {
            release.later.extend(release.earlier_failures.pop());
        }
        Some(release)
    }

    pub fn newest(&self) -> Revision<'c> {
        self.revisions[self.revisions.len() - 1]
    }

    /// The revision that the next upgrade will most likely resemble.
    pub fn wanted(&self) -> Option<&'c Record> {
        self.later.last().copied().or(self.declared)
    }

    /// Every record that has been read.
    pub fn records(&self) -> impl Iterator<Item = &'c Record> {
        let newest = if self.declared.is_none() {
            self.newest_record.clone().present()
        } else {
            None
        };
        newest
            .into_iter()
            .chain(self.declared)
            .chain(self.previous)
            .chain(self.later.iter().chain(&self.earlier_failures).copied())
    }

    /// The newest revision that declares the object. It reads every record, so ask only about a suspect.
    pub fn last_declaring(&self, cluster: &dyn Cluster, key: &ObjectKey) -> Option<u32> {
        let records = self
            .revisions
            .iter()
            .map(|revision| cluster.record(revision.holder, Depth::Manifest));
        let records: Vec<_> = records.filter_map(Lookup::present).collect();
        let declaring = records.into_iter().rfind(|record| record.manifest_of(key).is_some());
        declaring.map(|record| record.revision)
    }

    pub fn storage(&self) -> Storage {
        Storage::of(self.newest().holder)
    }

    /// Whether the manager is the program that wrote the release. A program that embeds Helm writes records and objects
    /// under the same name.
    pub fn was_written_by(&self, manager: &Manager) -> bool {
        !managers::is_interactive(&manager.name)
            && self
                .newest()
                .holder
                .managers
                .iter()
                .any(|writer| writer.name == manager.name)
    }
}

/// Whether a controller will try the failed revision again. Had it been told to want another, it would have made one.
fn is_still_wanted(failed: &Record, helm_release: &Lookup<&Object>) -> bool {
    match (helm_release, failed.controller()) {
        (Lookup::Present(helm_release), _) if helm_release.key.kind == "HelmRelease" => {
            let attempted = helm_release.body.at("status.lastAttemptedRevision").non_empty();
            helm_release.condition("Ready").get("status").text() != "True"
                && attempted.is_none_or(|it| it == failed.chart.version)
        }
        (_, controller) => controller.is_some(),
    }
}
