//! What a pane or a command can ask beyond the overview, and what it gets back.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{Actor, Document, Gap, ObjectName, Plan, Planned, Versions};
use crate::health::Health;
use crate::mask::Text;
use crate::model::{ObjectKey, Path, RevisionStatus, Severity, SourceId, Str};
use crate::sources::profile;

/// Where the source is optional, none means the whole scope.
#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    /// For the whole scope, each source's newest revision.
    History(Option<SourceId>),
    Diff {
        source: Option<SourceId>,
        from: Side,
        to: Side,
        subject: Subject,
        all_fields: bool,
    },
    /// One side alone. Live objects come with each field's manager.
    Show {
        source: SourceId,
        side: Side,
        subject: Subject,
        object: Option<ObjectKey>,
    },
    /// The source's objects, with their rollout state.
    Objects(SourceId),
    Timeline {
        source: Option<SourceId>,
        since: Option<SignedDuration>,
    },
    /// Without a source, of the files.
    Plan {
        source: Option<SourceId>,
        planned: Planned,
    },
    Versions(Option<SourceId>),
    Unmanaged,
    /// Those that the user can switch to, in scope or not.
    Namespaces,
    Blame(SourceId, Field),
    /// One value, unmasked.
    Reveal(SourceId, Field),
}

impl Question {
    /// None for a question about the whole scope.
    pub fn source(&self) -> Option<&SourceId> {
        match self {
            Question::History(source)
            | Question::Versions(source)
            | Question::Diff { source, .. }
            | Question::Timeline { source, .. }
            | Question::Plan { source, .. } => source.as_ref(),
            Question::Show { source, .. }
            | Question::Objects(source)
            | Question::Blame(source, _)
            | Question::Reveal(source, _) => Some(source),
            Question::Unmanaged | Question::Namespaces => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// What the source declares now.
    Declared,
    Revision(u32),
    Live,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Objects,
    Values,
    /// The chart's defaults, beside what the user's values make of them. It concerns one revision.
    Defaults,
    Templates,
}

/// A place in an object or in the values. A renderer can only hand it back, since a path may hold a secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub(crate) place: Arc<(Option<ObjectKey>, Side, Path)>,
    /// From 0, where the value is a text of several lines.
    pub(crate) line: Option<u32>,
}

impl Field {
    pub(crate) fn new(object: Option<&ObjectKey>, side: Side, path: Path) -> Field {
        Field {
            place: Arc::new((object.cloned(), side, path)),
            line: None,
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.place.2
    }

    /// Whether `other` is this place, or one below it, on whichever side.
    pub fn holds(&self, other: &Field) -> bool {
        self.path().leads_to(other.path())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    History(History),
    /// For `Diff`, `Show` and `Reveal`.
    Document(Document),
    Objects(Vec<ObjectRow>),
    Timeline(Timeline),
    Versions(Versions),
    Unmanaged(Unmanaged),
    /// For asking about them. Show each through `Text::name`.
    Namespaces(Vec<Str>),
    Blame(Blame),
    Plan(Plan),
    /// The question has no answer, as for a revision that does not exist; the text says why.
    Refused(Text),
}

/// What people made and no source declares.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unmanaged {
    pub objects: Vec<UnmanagedObject>,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UnmanagedObject {
    /// It is given only where the list covers several contexts.
    pub context: Option<Text>,
    pub object: ObjectName,
    /// The tool that made it, and when.
    pub maker: Actor,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// Newest first.
    pub revisions: Vec<Revision>,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    pub source: SourceId,
    pub number: u32,
    /// The revision before it that still exists.
    pub previous: Option<u32>,
    pub time: Option<Timestamp>,
    pub status: RevisionStatus,
    pub chart: Option<Text>,
    pub app_version: Option<Text>,
    /// As in `version only; same templates, values`.
    pub summary: Text,
    /// The same at more length, a line for each change.
    pub changes: Vec<Text>,
    /// Helm's or Argo CD's own words, whole.
    pub description: Text,
    /// Whether it is the newest deployed one, and a later one is not.
    pub last_good: bool,
    /// After a failed or interrupted upgrade: how far this revision got, as in `3 of 4 objects match it, 1 does not`.
    pub reach: Option<Text>,
    /// With `reach`: each object that the upgrade touches, and which revision it is at.
    pub objects: Vec<(ObjectName, Text)>,
}

impl Revision {
    pub fn description_heading(&self) -> &'static str {
        if self.source.kind.profile().history == profile::History::Records {
            "Helm said"
        } else {
            "Note"
        }
    }
}

/// Whether a revision's description says no more than its status does.
pub fn is_routine(description: &str) -> bool {
    ["", "Install complete", "Upgrade complete"].contains(&description)
}

#[derive(Clone, Debug, PartialEq)]
pub struct ObjectRow {
    pub object: ObjectName,
    /// The worst alarm on it.
    pub alarm: Option<Severity>,
    /// As in `matches`, `missing` or `image changed by kubectl-set`.
    pub drift: Text,
    pub health: Health,
    /// As in `1 of 3 ready`.
    pub rollout: Text,
    /// Why pods are not ready, a line for each reason.
    pub reasons: Vec<Text>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timeline {
    /// Newest first.
    pub entries: Vec<TimelineEntry>,
    pub gaps: Vec<Gap>,
    /// What was left out, such as Events that may not be read.
    pub notes: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TimelineEntry {
    pub time: Timestamp,
    pub kind: TimelineKind,
    /// It is given only where the timeline covers several contexts.
    pub context: Option<Text>,
    pub source: SourceId,
    pub object: Option<ObjectName>,
    pub revision: Option<u32>,
    /// The revision before that one which still exists.
    pub previous: Option<u32>,
    pub summary: Text,
    /// The tools involved: two for a fight.
    pub managers: Vec<Text>,
    /// A line for each change, with before and after; or the event's whole message.
    pub details: Vec<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimelineKind {
    Revision,
    FailedRevision,
    Sync,
    /// A hand edit, known from managedFields.
    Edit,
    Warning,
    /// A change seen while watching.
    Change,
    /// Two managers keep overwriting one field.
    Fight,
}

impl TimelineKind {
    pub fn name(self) -> &'static str {
        match self {
            TimelineKind::Revision => "revision",
            TimelineKind::FailedRevision => "failed",
            TimelineKind::Sync => "sync",
            TimelineKind::Edit => "edit",
            TimelineKind::Warning => "warning",
            TimelineKind::Change => "change",
            TimelineKind::Fight => "fight",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Blame {
    pub path: Text,
    /// Each value that the field has had, newest first.
    pub entries: Vec<BlameEntry>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BlameEntry {
    /// As in `rev 4`, `rev 2 or earlier` or `live, by kubectl-set`.
    pub origin: Text,
    pub time: Option<Timestamp>,
    /// None where the field was not set.
    pub value: Option<Text>,
}
