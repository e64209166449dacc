//! The status of a Helm revision, and of a source of any kind.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RevisionStatus {
    Deployed,
    Superseded,
    Failed,
    PendingInstall,
    PendingUpgrade,
    PendingRollback,
    Uninstalling,
    Uninstalled,
    #[default]
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceStatus {
    /// The status of a release's newest revision.
    Helm(RevisionStatus),
    Synced,
    OutOfSync,
    /// Argo CD cannot compare the Application.
    Unknown,
    Ready,
    Pending,
    Failed,
    Suspended,
}

/// How much attention a status deserves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Concern {
    /// The revision is over, and nothing of it runs.
    Past,
    None,
    Unfinished,
    Failed,
}

impl RevisionStatus {
    pub fn from_name(name: &str) -> RevisionStatus {
        let name = serde::de::value::StrDeserializer::<serde::de::value::Error>::new(name);
        RevisionStatus::deserialize(name).unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        match self {
            RevisionStatus::Deployed => "deployed",
            RevisionStatus::Superseded => "superseded",
            RevisionStatus::Failed => "failed",
            RevisionStatus::PendingInstall => "pending-install",
            RevisionStatus::PendingUpgrade => "pending-upgrade",
            RevisionStatus::PendingRollback => "pending-rollback",
            RevisionStatus::Uninstalling => "uninstalling",
            RevisionStatus::Uninstalled => "uninstalled",
            RevisionStatus::Unknown => "unknown",
        }
    }

    /// What Helm is in the middle of, as in `upgrade`.
    pub fn operation(self) -> Option<&'static str> {
        match self {
            RevisionStatus::PendingInstall => Some("install"),
            RevisionStatus::PendingUpgrade => Some("upgrade"),
            RevisionStatus::PendingRollback => Some("rollback"),
            RevisionStatus::Uninstalling => Some("uninstall"),
            _ => None,
        }
    }

    pub fn is_pending(self) -> bool {
        matches!(
            self,
            Self::PendingInstall | Self::PendingUpgrade | Self::PendingRollback
        )
    }

    /// Whether Helm began to apply the revision and did not get to the end.
    pub fn is_unfinished(self) -> bool {
        self == RevisionStatus::Failed || self.is_pending()
    }

    pub fn has_succeeded(self) -> bool {
        matches!(self, RevisionStatus::Deployed | RevisionStatus::Superseded)
    }

    pub fn is_uninstall(self) -> bool {
        matches!(self, RevisionStatus::Uninstalling | RevisionStatus::Uninstalled)
    }

    pub fn concern(self) -> Concern {
        match self {
            RevisionStatus::Failed => Concern::Failed,
            RevisionStatus::Superseded | RevisionStatus::Uninstalled => Concern::Past,
            _ if self.operation().is_some() => Concern::Unfinished,
            _ => Concern::None,
        }
    }
}

impl SourceStatus {
    /// Returns the status in the words of the source's own tool.
    pub fn name(self) -> &'static str {
        match self {
            SourceStatus::Helm(status) => status.name(),
            SourceStatus::Synced => "Synced",
            SourceStatus::OutOfSync => "OutOfSync",
            SourceStatus::Unknown => "Unknown",
            SourceStatus::Ready => "ready",
            SourceStatus::Pending => "pending",
            SourceStatus::Failed => "failed",
            SourceStatus::Suspended => "suspended",
        }
    }

    /// Returns a name of the status that fits a narrow column.
    pub fn short_name(self) -> &'static str {
        match self {
            SourceStatus::Helm(status) if status.is_pending() => "pending",
            _ => self.name(),
        }
    }

    pub fn concern(self) -> Concern {
        match self {
            SourceStatus::Helm(status) => status.concern(),
            SourceStatus::Failed => Concern::Failed,
            SourceStatus::OutOfSync | SourceStatus::Unknown | SourceStatus::Pending => Concern::Unfinished,
            SourceStatus::Synced | SourceStatus::Ready | SourceStatus::Suspended => Concern::None,
        }
    }
}

impl fmt::Display for RevisionStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for SourceStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for SourceStatus {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
