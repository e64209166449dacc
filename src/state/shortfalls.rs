//! Decides what each failed look-up costs. A gap leaves the check incomplete, and a note does not.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::feed::Query;
use crate::model::{Cause, Gap, ObjectKey, SourceId, Str, Unavailable, some_of};

/// The kinds whose lists must be read. Any of these may have been applied and then edited, and nothing but their list
/// would show it.
const MUST_BE_LISTED: &[(&str, &str)] = &[
    ("apps", "Deployment"),
    ("apps", "StatefulSet"),
    ("apps", "DaemonSet"),
    ("batch", "CronJob"),
];

#[derive(Clone, Debug, PartialEq)]
pub struct FailedLookup {
    pub subject: Subject,
    pub why: Arc<Unavailable>,
}

/// What was looked up.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Discovery,
    Schemas,
    ManagedFields,
    Kind(Str),
    Object(ObjectKey),
    /// A kind that defines sources, such as Application, in the namespaces where it may not be listed.
    Definitions(&'static str),
    /// Some or all of a release's records.
    Records(SourceId),
}

impl FailedLookup {
    /// Returns the gap that the failure leaves, or `None` if it is only worth a note.
    pub fn gap(&self) -> Option<Gap> {
        const NOT_RUN: &str = "The rules that consult it were not run.";
        let (what, advice) = match (&self.subject, self.why.cause) {
            (Subject::Discovery, _) => ("the kinds that the server serves".into(), None),
            (Subject::ManagedFields, _) => (
                "managedFields".into(),
                Some(
                    "Without them, additions made by hand are not found and no change has an actor. Dump with \
                    --show-managed-fields.",
                ),
            ),
            (_, Cause::Forbidden | Cause::NotRecorded | Cause::Unreadable) => return None,
            (Subject::Schemas, Cause::Unreachable) => (
                "the server's schemas".into(),
                Some("Without them, a misspelt field looks like a removed one."),
            ),
            (Subject::Kind(kind), Cause::Unreachable) => (format!("objects of kind {kind}"), Some(NOT_RUN)),
            (Subject::Definitions(kind), Cause::Unreachable) => (format!("objects of kind {kind}"), Some(NOT_RUN)),
            (Subject::Object(key), Cause::Unreachable) => (qualified(key), Some(NOT_RUN)),
            (Subject::Records(release), Cause::Unreachable) => {
                (format!("a record of release {release}"), Some(NOT_RUN))
            }
        };
        Some(Gap {
            what,
            reason: self.why.reason.clone(),
            advice: advice.map(String::from),
        })
    }
}

/// The notes for the failures that are no gaps, with those of one cause in one sentence.
pub fn notes<'a>(failed: impl Iterator<Item = &'a FailedLookup>) -> Vec<String> {
    let failed: BTreeMap<_, _> = failed
        .filter(|it| it.gap().is_none())
        .map(|it| (&it.subject, &it.why))
        .collect();
    let (mut notes, mut by_cause) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    let mut confined = Vec::new();
    for (subject, why) in failed {
        let name = match subject {
            Subject::Schemas => {
                notes.push(format!("Objects were compared without schemas: {}.", why.reason));
                continue;
            }
            Subject::Definitions(kind) if why.cause == Cause::Forbidden => {
                confined.push(format!("{kind}s"));
                continue;
            }
            Subject::Definitions(kind) => (*kind).to_owned(),
            Subject::Kind(kind) => kind.to_string(),
            Subject::Object(key) => qualified(key),
            Subject::Records(release) => format!("records of release {release}"),
            Subject::Discovery | Subject::ManagedFields => continue,
        };
        by_cause.entry(refusal(why.cause)).or_default().push(name);
    }
    if !confined.is_empty() {
        let kinds = some_of(confined, 8);
        notes.push(format!(
            "{kinds} may not be listed in all namespaces, so what they ignore or declare was not consulted."
        ));
    }
    for (refusal, names) in by_cause {
        notes.push(format!("Not consulted, since they {refusal}: {}.", some_of(names, 8)));
    }
    notes
}

/// The gaps and notes for the lists of the index that failed.
pub fn of_index<'a>(failed: impl Iterator<Item = (&'a Query, &'a Arc<Unavailable>)>) -> (Vec<Gap>, Vec<String>) {
    let mut groups = BTreeMap::<_, (BTreeSet<_>, _)>::new();
    for (query, why) in failed {
        let kind = (&*query.resource.group, &*query.resource.kind);
        // With a selector, it is only the search for one source's orphans.
        let hides_workloads =
            why.cause == Cause::Forbidden && query.selector.is_empty() && MUST_BE_LISTED.contains(&kind);
        groups
            .entry((why.cause as u8, hides_workloads))
            .or_insert((BTreeSet::new(), why))
            .0
            .insert(kind.1);
    }
    let (mut gaps, mut notes) = (Vec::new(), Vec::new());
    for ((_, hides_workloads), (kinds, why)) in groups {
        let kinds = some_of(kinds.into_iter().map(String::from), if hides_workloads { 4 } else { 3 });
        let cost = "Orphans and objects applied with kubectl were not looked for among them.";
        let advice = match why.cause {
            Cause::Unreachable => cost.to_owned(),
            _ if hides_workloads => format!("{cost} Ask for list and watch on those kinds."),
            cause => {
                notes.push(format!(
                    "Orphans were not looked for in {kinds}, which {}.",
                    refusal(cause)
                ));
                continue;
            }
        };
        gaps.push(Gap {
            what: format!("objects of kind {kinds}"),
            reason: why.reason.clone(),
            advice: Some(advice),
        });
    }
    (gaps, notes)
}

fn refusal(cause: Cause) -> &'static str {
    match cause {
        Cause::Forbidden => "may not be listed",
        Cause::NotRecorded => "were not recorded",
        Cause::Unreadable => "cannot be decoded",
        Cause::Unreachable => "did not arrive",
    }
}

fn qualified(key: &ObjectKey) -> String {
    if key.namespace.is_empty() {
        key.to_string()
    } else {
        format!("{} {}/{}", key.kind, key.namespace, key.name)
    }
}
