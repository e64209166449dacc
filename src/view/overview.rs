//! Every source in scope, with its findings.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::format::count;
use super::{Field, Fix, Health, Impact, JoinedContext, Line};
use crate::mask::{Shown, Text};
use crate::model::{FindingId, NextApply, ObjectKey, Rule, Severity, SourceId, SourceStatus};

#[derive(Clone, Debug)]
pub struct Overview {
    pub context: Option<Text>,
    /// The contexts that the overview covers, if there are several. `context` is then `None`.
    pub joined_from: Vec<JoinedContext>,
    pub user: Option<Text>,
    /// The namespaces in scope. An empty list means all of them.
    pub namespaces: Vec<Text>,
    pub freshness: Freshness,
    /// Whether every source has been found and checked as far as it can be.
    pub settled: bool,
    /// What could not be checked, the sources' own gaps included.
    pub gaps: Vec<Gap>,
    /// What the user should know, though it leaves the check complete.
    pub notes: Vec<Text>,
    /// The sources, in order of id. A source that did not change keeps its `Arc`.
    pub sources: Vec<Arc<Source>>,
    /// The alarms of a baseline that are no longer found.
    pub gone: Vec<Gone>,
}

#[derive(Clone, Debug)]
pub struct Gone {
    pub id: Text,
    pub context: Option<Text>,
    pub release: Text,
    pub message: Text,
}

/// How an alarm compares with a baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Novelty {
    New,
    Changed,
    Known,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Freshness {
    Connecting,
    /// The view is current. `synced` is when anything on screen last changed.
    Live {
        synced: Timestamp,
    },
    /// Changes arrive faster than they can be checked. The oldest that waits arrived at `since`.
    Behind {
        since: Timestamp,
    },
    Stale {
        since: Timestamp,
        reason: Text,
    },
    Unwatched {
        since: Timestamp,
        reason: Text,
    },
    /// The facts come from a snapshot or a dump.
    Recorded {
        at: Timestamp,
    },
    /// Only files are checked.
    Offline,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    /// What could not be checked, as in `Secrets in namespace "shop"`.
    pub what: Text,
    /// Why it could not be checked, as in `forbidden for user "oncall"`.
    pub reason: Text,
    /// What the gap costs, and what to do.
    pub advice: Option<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    /// The source's id, for use in questions. Show `namespace` and `name`.
    pub id: SourceId,
    pub context: Option<Text>,
    pub namespace: Text,
    pub name: Text,
    pub revision: Option<u32>,
    pub status: Option<SourceStatus>,
    /// The chart's name and version, as in `cart-1.2.0`.
    pub chart: Option<Text>,
    pub app_version: Option<Text>,
    /// The controller that applies the source, as in `Flux HelmRelease flux-system/cart (suspended)`.
    pub controller: Option<Text>,
    /// When the latest alarm came about, else when the source was last applied.
    pub changed: Option<Timestamp>,
    pub objects: usize,
    /// How many of `objects` were compared with their manifests, and have no alarm.
    pub matching: usize,
    /// How many of `objects` exist and have no known manifest, so that only a hand edit can be found in them.
    pub without_manifest: usize,
    /// The tool that applies the objects, as in `Flux`.
    pub applier: &'static str,
    pub coverage: Coverage,
    /// Why its objects were not checked, where that is no gap, as in `deploys to another cluster`.
    pub unchecked: Option<Text>,
    /// The findings, the worst chain first. Each root cause is followed by its consequences, depth first; info comes
    /// last.
    pub findings: Vec<Finding>,
    /// The objects whose own status says that they are failing or still rolling out, the failing first.
    pub unready: Vec<Unready>,
    /// The health of the worst of the source's objects. It is failing only where `workload-failing` says so.
    pub health: Health,
    pub gaps: Vec<Gap>,
    pub notes: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unready {
    pub object: ObjectName,
    pub health: Health,
    /// The state of the rollout, as in `2 of 2 ready, 1 updated`.
    pub rollout: Text,
}

/// How much of the source was checked. Only `Whole` may be shown as ok.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    Loading,
    Partial,
    Whole,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub id: FindingId,
    pub rule: Rule,
    pub severity: Severity,
    pub impact: Impact,
    /// The failed or pending revision that the finding is about, and that `desired` comes from.
    pub unfinished_revision: Option<u32>,
    pub object: Option<ObjectName>,
    pub path: Option<Text>,
    /// The finding's field, for blame and reveal.
    pub field: Option<Field>,
    pub desired: Option<Shown>,
    pub live: Option<Shown>,
    /// A stand-in for a hidden value. It changes whenever the value may have, and tells nothing of the value.
    pub written: Option<Text>,
    /// How the alarm compares with the baseline, if there is one, and the severity that it would have without it.
    pub novelty: Option<(Novelty, Severity)>,
    /// The lines that differ, if there are both values and either takes several lines. Show them in place of the
    /// values.
    pub lines: Vec<Line>,
    /// How many changed lines come after those.
    pub more_lines: usize,
    pub actor: Option<Actor>,
    pub next_apply: Option<NextApply>,
    pub caused_by: Option<FindingId>,
    /// The number of causes above the finding.
    pub depth: usize,
    pub location: Option<Location>,
    /// A few words for a row of a list, as in `image changed by kubectl-set`.
    pub summary: Text,
    pub message: Text,
    /// More evidence, each piece under a heading of at most nine characters, such as "Helm said".
    pub notes: Vec<(&'static str, Text)>,
    pub mark: Option<Mark>,
    pub mutation: Option<Mutation>,
    pub fix: Option<Fix>,
    /// Whether its fix restores service, and so comes before the fix of its cause.
    pub is_first_aid: bool,
    pub keep: Keep,
    pub time: Option<Timestamp>,
}

/// How to declare a hand edit of a Helm release. It is empty for any other finding.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Keep {
    /// The values that declare the edit, or `None` if the record does not settle them or they would show a secret.
    pub values: Option<Shown>,
    /// A sentence on what else the values change, or on why a key that would do is not offered.
    pub caveat: Option<Text>,
    /// The template that prints the field, and its line.
    pub line: Option<(Text, usize)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ObjectName {
    /// The object's key, for use in questions. Show the other fields.
    pub key: ObjectKey,
    pub api_version: Text,
    pub kind: Text,
    pub namespace: Option<Text>,
    pub name: Text,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Actor {
    pub manager: Text,
    pub time: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    /// A file, or a chart's template.
    pub file: Text,
    /// The template that a file's document was rendered from.
    pub template: Option<Text>,
    /// The line and the column, counted from 1.
    pub position: Option<(usize, usize)>,
    pub snippet: Option<Snippet>,
}

/// A few lines of a file, with the bytes at fault.
#[derive(Clone, Debug, PartialEq)]
pub struct Snippet {
    pub first_line: usize,
    pub text: Text,
    pub range: Range<usize>,
}

/// One line of text, with the bytes to put carets under.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub text: Text,
    pub range: Range<usize>,
    pub reason: Text,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mutation {
    pub from: Text,
    pub to: Text,
    pub cause: Text,
    /// Each place that holds the new version, and whether it can.
    pub landed: Vec<(Text, bool)>,
}

impl Overview {
    /// The moment that ages count from.
    pub fn now(&self) -> Timestamp {
        if let Freshness::Recorded { at } = self.freshness {
            at
        } else {
            Timestamp::now()
        }
    }

    pub fn is_complete(&self) -> bool {
        self.settled && self.gaps.is_empty()
    }

    pub fn worst(&self) -> Option<Severity> {
        self.sources.iter().filter_map(|source| source.worst()).max()
    }
}

impl Source {
    pub fn alarms(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity.is_alarm())
    }

    pub fn version_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|it| it.rule.concerns_chart_version())
    }

    /// The state of the finding's object, where that is not ready.
    pub fn health_behind(&self, finding: &Finding) -> Option<String> {
        if finding.rule == Rule::WorkloadFailing {
            return None;
        }
        let unready = self
            .unready
            .iter()
            .find(|unready| Some(&unready.object) == finding.object.as_ref())?;
        Some(unready.state())
    }

    pub fn add_gaps(&mut self, gaps: impl Iterator<Item = Gap>) {
        for gap in gaps {
            self.gaps.push(gap);
            self.coverage = Coverage::Partial;
        }
    }

    /// Whether the source shows anything but that it is being checked.
    pub fn has_result(&self) -> bool {
        self.coverage != Coverage::Loading || !self.findings.is_empty()
    }

    /// What is known of the objects, as in `4 of 4 objects match`. It claims no comparison that was not made.
    pub fn evidence(&self) -> String {
        let compared = self.objects - self.without_manifest;
        let matching = match compared {
            1 => format!("{} of 1 object matches", self.matching),
            _ => format!("{} of {} match", self.matching, count(compared, "object")),
        };
        let is_edited = self.alarms().any(|finding| finding.rule == Rule::DriftAdded);
        let edits = if is_edited { "" } else { "; no hand edit" };
        match (compared, self.without_manifest) {
            (0, 0) => "declares no objects".to_owned(),
            (_, 0) => matching,
            (0, others) => format!("{} applied by {}{edits}", count(others, "object"), self.applier),
            (_, others) => format!("{matching}, and {others} more applied by {}{edits}", self.applier),
        }
    }

    /// The severity of the worst alarm.
    pub fn worst(&self) -> Option<Severity> {
        self.alarms().map(|finding| finding.severity).max()
    }
}

impl Unready {
    /// Describes the object's state. Only its pods could tell whether an unfinished rollout is getting anywhere.
    pub fn state(&self) -> String {
        if self.health == Health::Failing {
            self.health.with(&self.rollout)
        } else {
            self.rollout.to_string()
        }
    }
}

impl Finding {
    /// The chart's template that the finding is about, as the record names it, and the line to start at.
    pub fn template_line(&self) -> Option<(Text, usize)> {
        let file = &self.location.as_ref()?.file;
        let in_chart = file.part(|file| file.split_once('/').map_or(file, |(_, template)| template));
        Some(self.keep.line.clone().unwrap_or((in_chart, 1)))
    }

    /// A heading for `desired`.
    pub fn declarer(&self) -> String {
        self.unfinished_revision
            .map_or("Declared".into(), |number| format!("Rev {number}"))
    }

    /// What the next apply does, in words.
    pub fn outlook(&self) -> Option<&'static str> {
        Some(match self.next_apply? {
            NextApply::Reverts if self.rule == Rule::DriftMissing => "the next apply creates it",
            NextApply::Reverts => "the next apply reverts this",
            NextApply::Keeps => "the next apply leaves this as it is",
            NextApply::Fails => "the next apply fails",
        })
    }
}

impl ObjectName {
    pub fn new(key: &ObjectKey, api_version: &str) -> ObjectName {
        ObjectName {
            key: key.clone(),
            api_version: Text::name(api_version),
            kind: Text::name(&key.kind),
            namespace: (!key.namespace.is_empty()).then(|| Text::name(&key.namespace)),
            name: Text::name(&key.name),
        }
    }
}

impl From<&crate::model::Actor> for Actor {
    fn from(actor: &crate::model::Actor) -> Actor {
        Actor {
            manager: Text::name(&actor.manager),
            time: actor.time,
        }
    }
}
