//! What an upgrade, a rollback or another apply will do.

use super::{Document, FieldChange, Gap, ObjectName, Section, Source};
use crate::mask::Text;
use crate::model::Severity;

/// What to make a plan of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Planned {
    /// Applying again what the source declares.
    Declared,
    /// A rollback to this revision or, without a number, to the one before the newest.
    Rollback(Option<u32>),
    /// The files given with `-f`.
    Files,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub sources: Vec<SourcePlan>,
    pub gaps: Vec<Gap>,
    /// What the plan cannot foresee, among other things.
    pub notes: Vec<Text>,
    /// The whole plan as one diff.
    pub document: Document,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SourcePlan {
    /// The source, whose findings are those of the plan.
    pub source: Source,
    /// What the plan does, as in `upgrade from revision 3, chart cart-1.2.0 to cart-1.3.0`.
    pub operation: Text,
    pub fails: bool,
    /// The command that carries out a rollback.
    pub command: Option<Text>,
    /// The objects, in the order in which they are applied.
    pub objects: Vec<PlannedObject>,
    /// Sentences on what else to know, each under a heading of at most nine characters.
    pub remarks: Vec<(&'static str, Text)>,
    /// The changes from live to afterwards.
    pub sections: Vec<Section>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PlannedObject {
    pub object: ObjectName,
    pub action: Action,
    /// Whether a pod template changes.
    pub restarts: bool,
    /// Whether the change takes place. It does not if the apply fails on this object, or stops before it.
    pub happens: bool,
    /// What changes, as in `image 1.2 -> 1.3, +env DEBUG`. It is empty if only version labels change.
    pub summary: Text,
    pub fields: Vec<FieldChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Create,
    Update,
    Delete,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Succeeds,
    Fails,
    /// Something that decides the outcome could not be read.
    Unknown,
}

impl Plan {
    pub fn outcome(&self) -> Outcome {
        if self.sources.iter().any(|source| source.fails) {
            Outcome::Fails
        } else if self.gaps.is_empty() {
            Outcome::Succeeds
        } else {
            Outcome::Unknown
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = &PlannedObject> {
        self.sources.iter().flat_map(|source| &source.objects)
    }

    pub fn worst(&self) -> Option<Severity> {
        self.sources.iter().filter_map(|plan| plan.source.worst()).max()
    }

    /// Counts the plan's changes, as in `1 to create, 2 to update, 1 workload restarts; 4 unchanged`.
    pub fn tally(&self) -> String {
        let number = |action| self.objects().filter(|object| object.action == action).count();
        let actions = [Action::Create, Action::Update, Action::Delete]
            .into_iter()
            .filter(|action| number(*action) > 0);
        let mut parts: Vec<_> = actions
            .map(|action| format!("{} to {}", number(action), action.name()))
            .collect();
        if parts.is_empty() {
            return format!("no change to {}", super::format::count(number(Action::None), "object"));
        }
        match self
            .objects()
            .filter(|object| object.restarts && object.happens)
            .count()
        {
            0 => {}
            1 => parts.push("1 workload restarts".into()),
            several => parts.push(format!("{several} workloads restart")),
        }
        match number(Action::None) {
            0 => parts.join(", "),
            unchanged => format!("{}; {unchanged} unchanged", parts.join(", ")),
        }
    }
}

impl SourcePlan {
    /// The objects that change in more than their version labels: deletions first, and then restarts.
    pub fn notable_objects(&self) -> Vec<&PlannedObject> {
        let is_notable = |object: &&PlannedObject| match object.action {
            Action::Create | Action::Delete => true,
            Action::Update => object.restarts || !object.summary.is_empty(),
            Action::None => false,
        };
        let mut objects: Vec<_> = self.objects.iter().filter(is_notable).collect();
        objects.sort_by_key(|object| {
            (
                object.action != Action::Delete,
                !object.restarts,
                object.action == Action::Create,
            )
        });
        objects
    }
}

impl PlannedObject {
    /// The summary, after what the change does to the pods.
    pub fn description(&self) -> String {
        match (self.restarts, &*self.summary) {
            (_, "") if !self.happens => "not applied".into(),
            (_, summary) if !self.happens => format!("not applied: {summary}"),
            (true, "") => "restarts its pods, for their version labels alone".into(),
            (true, summary) => format!("restarts its pods: {summary}"),
            (false, summary) => summary.into(),
        }
    }
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Action::Create => "create",
            Action::Update => "update",
            Action::Delete => "delete",
            Action::None => "none",
        }
    }
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Outcome::Succeeds => "succeeds",
            Outcome::Fails => "fails",
            Outcome::Unknown => "unknown",
        }
    }
}
