//! What the UI and the reports are given. All cluster text in here is `Text`, so it has been masked.

mod answer;
mod comparison;
mod document;
pub mod facts;
pub mod fix;
pub mod format;
mod impact;
mod overview;
mod plan;
mod several;
mod versions;

pub use crate::health::Health;
pub use answer::{
    Answer, Blame, BlameEntry, Field, History, ObjectRow, Question, Revision, Side, Subject, Timeline, TimelineEntry,
    TimelineKind, Unmanaged, UnmanagedObject, is_routine,
};
pub use comparison::{Comparison, ComparisonRow};
pub use document::{Change, Document, FieldChange, Line, LineKind, Section};
pub use fix::Fix;
pub use impact::Impact;
pub use overview::{
    Actor, Coverage, Finding, Freshness, Gap, Gone, Keep, Location, Mark, Mutation, Novelty, ObjectName, Overview,
    Snippet, Source, Unready,
};
pub use plan::{Action, Outcome, Plan, Planned, PlannedObject, SourcePlan};
pub use several::JoinedContext;
pub use versions::{VersionChange, VersionPath, VersionStep, Versions};
