//! The rules' names, which are part of the public interface.

use super::Severity;

macro_rules! rules {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $($variant,)*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Rule::$variant => $name,)*
                }
            }
        }
    };
}

rules! {
    DriftChanged = "drift-changed",
    DriftAdded = "drift-added",
    DriftMissing = "drift-missing",
    DriftOrphan = "drift-orphan",
    OutOfSync = "out-of-sync",
    WorkloadFailing = "workload-failing",
    ReferenceMissing = "reference-missing",
    NotRolledOut = "not-rolled-out",
    ObjectTerminating = "object-terminating",
    FieldIgnored = "field-ignored",
    ChartVersionMutated = "chart-version-mutated",
    ChartContentChanged = "chart-content-changed",
    CrdOutdated = "crd-outdated",
    NumberMangled = "number-mangled",
    ValueUnused = "value-unused",
    UpgradeSurprise = "upgrade-surprise",
    HookLeftBehind = "hook-left-behind",
    ReleaseFailed = "release-failed",
    ReleaseStuck = "release-stuck",
    ReleaseUnreadable = "release-unreadable",
    LabelInvalid = "label-invalid",
    LabelNotString = "label-not-string",
    LabelsDropped = "labels-dropped",
    SelectorMismatch = "selector-mismatch",
    SelectorUnmatched = "selector-unmatched",
    ImmutableChange = "immutable-change",
    LastAppliedStale = "last-applied-stale",
    PlaceholderUnresolved = "placeholder-unresolved",
    ApiRemoved = "api-removed",
    OwnershipConflict = "ownership-conflict",
    ApplyConflict = "apply-conflict",
    FieldInvalid = "field-invalid",
    EditReverted = "edit-reverted",
    DataDeleted = "data-deleted",
}

impl Rule {
    pub fn from_name(name: &str) -> Option<Rule> {
        Rule::ALL.iter().copied().find(|rule| rule.name() == name)
    }

    /// A finding's severity, unless something explains it.
    pub fn severity(self) -> Severity {
        match self {
            Rule::DriftChanged
            | Rule::DriftAdded
            | Rule::DriftOrphan
            | Rule::OutOfSync
            | Rule::EditReverted
            | Rule::NotRolledOut
            | Rule::CrdOutdated
            | Rule::ValueUnused
            | Rule::UpgradeSurprise
            | Rule::FieldIgnored
            | Rule::ChartContentChanged => Severity::Warning,
            _ => Severity::Error,
        }
    }

    /// Whether the rule only sees that live differs from what is declared, and not why.
    pub fn is_drift(self) -> bool {
        matches!(
            self,
            Rule::DriftChanged | Rule::DriftAdded | Rule::DriftMissing | Rule::DriftOrphan
        )
    }

    /// Whether the rule is about what runs, so that its object may well match its manifest.
    pub fn concerns_running(self) -> bool {
        matches!(
            self,
            Rule::WorkloadFailing | Rule::ReferenceMissing | Rule::NotRolledOut
        )
    }

    pub fn concerns_chart_version(self) -> bool {
        matches!(self, Rule::ChartVersionMutated | Rule::ChartContentChanged)
    }

    /// Whether the rule is about labels or selectors.
    pub fn concerns_labels(self) -> bool {
        matches!(
            self,
            Rule::LabelInvalid
                | Rule::LabelNotString
                | Rule::LabelsDropped
                | Rule::SelectorMismatch
                | Rule::SelectorUnmatched
        )
    }
}
