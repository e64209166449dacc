//! The path that each release has taken through the versions of its chart.

use jiff::Timestamp;

use super::Gap;
use crate::mask::Text;
use crate::model::{Concern, RevisionStatus, SourceId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Versions {
    /// The version paths. Those with an alarm about their version come first, then the irregular ones, each by their
    /// latest step.
    pub paths: Vec<VersionPath>,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct VersionPath {
    pub source: SourceId,
    /// The chart or, for a folder in Git, the repository.
    pub chart: Text,
    /// The steps, oldest first. A revision that left the chart as it was is no step.
    pub steps: Vec<VersionStep>,
    /// How many older revisions were not read.
    pub unread: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct VersionStep {
    pub revision: u32,
    pub status: RevisionStatus,
    pub time: Option<Timestamp>,
    /// A chart's version, or a commit.
    pub version: Text,
    pub change: VersionChange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VersionChange {
    Install,
    /// Nothing earlier was read.
    First,
    Upgrade,
    Downgrade,
    Rollback,
    /// The same version has other content.
    Republished,
    /// The same version has gained a `+` suffix, or has another one.
    Rewritten,
    OtherChart,
    /// The two versions have no order, as commits do not.
    Unordered,
}

impl VersionPath {
    pub fn irregular_steps(&self) -> impl DoubleEndedIterator<Item = &VersionStep> {
        self.steps
            .iter()
            .filter(|step| step.change.is_irregular() || step.has_failed())
    }

    pub fn last_change(&self) -> Option<Timestamp> {
        self.steps.last()?.time
    }
}

impl VersionStep {
    pub fn has_failed(&self) -> bool {
        self.status.concern() == Concern::Failed
    }

    /// Describes the step, as in `downgrade` or `upgrade, failed`.
    pub fn description(&self) -> String {
        format!(
            "{}{}",
            self.change.name(),
            if self.has_failed() { ", failed" } else { "" }
        )
    }
}

impl VersionChange {
    pub fn name(self) -> &'static str {
        match self {
            VersionChange::Install => "install",
            VersionChange::First => "the earliest that was read",
            VersionChange::Upgrade => "upgrade",
            VersionChange::Downgrade => "downgrade",
            VersionChange::Rollback => "rollback",
            VersionChange::Republished => "republished",
            VersionChange::Rewritten => "rewritten",
            VersionChange::OtherChart => "another chart",
            VersionChange::Unordered => "changed",
        }
    }

    /// Whether the change is something other than going forward.
    pub fn is_irregular(self) -> bool {
        !matches!(
            self,
            VersionChange::Install | VersionChange::First | VersionChange::Upgrade | VersionChange::Unordered
        )
    }
}
