//! What a pane or a command can ask beyond the overview, and what it gets back.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{Actor, Document, Gap, ObjectName, Plan, Planned, Versions};
use crate::health::Health;
use crate::mask::Text;
use crate::model::{ObjectKey, Path, RevisionStatus, Severity, SourceId, Str};
use crate::sources::profile;

/// A question for the session. If its source is optional, `None` means the whole scope.
#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    /// Asks for a source's revisions or, for the whole scope, each source's newest revision.
    History(Option<SourceId>),
    Diff {
        source: Option<SourceId>,
        from: Side,
        to: Side,
        subject: Subject,
        all_fields: bool,
    },
    /// Asks for one side alone. Live objects come with each field's manager.
    Show {
        source: SourceId,
        side: Side,
        subject: Subject,
        object: Option<ObjectKey>,
    },
    /// Asks for the source's objects, with their rollout state.
    Objects(SourceId),
    Timeline {
        source: Option<SourceId>,
        since: Option<SignedDuration>,
    },
    /// Asks for the plan of a source or, without one, of the files.
    Plan {
        source: Option<SourceId>,
        planned: Planned,
    },
    Versions(Option<SourceId>),
    Unmanaged,
    /// Asks for the namespaces that the user can switch to, in scope or not.
    Namespaces,
    Blame(SourceId, Field),
    /// Asks for one value, unmasked.
    Reveal(SourceId, Field),
}

impl Question {
    /// The source that the question is about, or `None` if it is about the whole scope.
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
    /// The line, counted from 0, if the value is a text of several lines.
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
    /// The answer to `Diff`, `Show` and `Reveal`.
    Document(Document),
    Objects(Vec<ObjectRow>),
    Timeline(Timeline),
    Versions(Versions),
    Unmanaged(Unmanaged),
    /// The namespaces' raw names, for use in questions. Show each through `Text::name`.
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
    /// The object's context. It is given only where the list covers several contexts.
    pub context: Option<Text>,
    pub object: ObjectName,
    /// The tool that made it, and when.
    pub maker: Actor,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// The revisions, newest first.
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
    /// What the revision changed, as in `version only; same templates, values`.
    pub summary: Text,
    /// The summary at more length, a line for each change.
    pub changes: Vec<Text>,
    /// Helm's or Argo CD's own words, whole.
    pub description: Text,
    /// Whether this revision is the newest deployed one, and a later one is not.
    pub last_good: bool,
    /// How far this revision got, after a failed or interrupted upgrade, as in `3 of 4 objects match it, 1 does not`.
    pub reach: Option<Text>,
    /// Each object that the upgrade touches, and which revision it is at. It is given along with `reach`.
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
    /// The worst alarm on the object.
    pub alarm: Option<Severity>,
    /// How the object compares with its manifest, as in `matches`, `missing` or `image changed by kubectl-set`.
    pub drift: Text,
    pub health: Health,
    /// The state of the rollout, as in `1 of 3 ready`.
    pub rollout: Text,
    /// Why pods are not ready, a line for each reason.
    pub reasons: Vec<Text>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timeline {
    /// The entries, newest first.
    pub entries: Vec<TimelineEntry>,
    pub gaps: Vec<Gap>,
    /// What was left out, such as Events that may not be read.
    pub notes: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TimelineEntry {
    pub time: Timestamp,
    pub kind: TimelineKind,
    /// The entry's context. It is given only where the timeline covers several contexts.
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
    /// Where the value came from, as in `rev 4`, `rev 2 or earlier` or `live, by kubectl-set`.
    pub origin: Text,
    pub time: Option<Timestamp>,
    /// The field's value, or `None` if it was not set.
    pub value: Option<Text>,
}
