//! A release's revisions as the labels of their records tell them, and which of them counts as what.

use std::ops::Deref;

use jiff::Timestamp;

use crate::model::{Object, RevisionStatus};

/// A release's revisions, oldest first. Pruning leaves gaps in the numbers.
#[derive(Clone, Default)]
pub struct Revisions<'c>(Vec<Revision<'c>>);

/// What a record's holder says of it, without the record being fetched.
#[derive(Clone, Copy)]
pub struct Revision<'c> {
    pub number: u32,
    pub status: RevisionStatus,
    pub holder: &'c Object,
}

impl<'c> Revisions<'c> {
    /// Reads the revisions from their holders. After a move to the other storage driver, the old records are no part of
    /// the history.
    pub fn of(holders: &[&'c Object]) -> Self {
        let mut revisions: Vec<_> = holders.iter().copied().filter_map(Revision::of).collect();
        if let Some(last_written) = revisions.iter().copied().max_by_key(Revision::written) {
            revisions.retain(|revision| revision.holder.key.kind == last_written.holder.key.kind);
        }
        revisions.sort_by_key(|revision| revision.number);
        Revisions(revisions)
    }

    pub fn numbered(&self, number: u32) -> Option<Revision<'c>> {
        self.iter().find(|revision| revision.number == number).copied()
    }

    pub fn newest(&self) -> Option<Revision<'c>> {
        self.last().copied()
    }

    /// The revision that an upgrade starts from. Upgrades that raced can leave several, and Helm takes the highest.
    pub fn deployed(&self) -> Option<Revision<'c>> {
        self.iter()
            .rfind(|revision| revision.status == RevisionStatus::Deployed)
            .copied()
    }

    /// The revision that live objects are compared with: the deployed one or, with none, the newest.
    pub fn declared(&self) -> Option<Revision<'c>> {
        self.deployed().or(self.newest())
    }

    /// The deployed revision, if a later one is not deployed.
    pub fn last_good(&self) -> Option<Revision<'c>> {
        self.deployed()
            .filter(|deployed| self.newest().is_some_and(|newest| newest.number > deployed.number))
    }

    /// The newest revision before this one that is still kept.
    pub fn previous(&self, number: u32) -> Option<Revision<'c>> {
        self.iter().rfind(|revision| revision.number < number).copied()
    }
}

impl<'c> Deref for Revisions<'c> {
    type Target = [Revision<'c>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'c> Revision<'c> {
    pub fn of(holder: &'c Object) -> Option<Self> {
        let status = RevisionStatus::from_name(holder.label("status").unwrap_or_default());
        Some(Revision {
            number: number_of(holder)?,
            status,
            holder,
        })
    }

    /// When the revision was made or, after a restore from a backup, later. The labels do not tell: an upgrade copies them.
    pub fn made(&self) -> Option<Timestamp> {
        self.holder.created()
    }

    /// When the record's status last changed, at the earliest: some versions of Helm carry the label over to a new record.
    pub fn written(&self) -> Option<Timestamp> {
        let label = self.holder.label("modifiedAt").or(self.holder.label("createdAt"));
        label
            .and_then(|seconds| Timestamp::from_second(seconds.parse().ok()?).ok())
            .or(self.holder.created())
    }
}

/// Returns the holder's revision number. Helm finds a record without its `version` label too. The holder's name ends in
/// the same number.
pub fn number_of(holder: &Object) -> Option<u32> {
    let in_name = || {
        holder
            .key
            .name
            .strip_prefix("sh.helm.release.v1.")?
            .rsplit_once(".v")?
            .1
            .parse()
            .ok()
    };
    holder
        .label("version")
        .and_then(|label| label.parse().ok())
        .or_else(in_name)
}
