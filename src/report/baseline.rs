//! Holds a check against an earlier JSON report, so that only the news is an alarm.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::mask::{self, Text, line_of};
use crate::model::{Severity, SourceKind};
use crate::view::{Coverage, Finding, Gone, Impact, Novelty, Overview, Source};

/// What is needed of a report from `check -o json`.
#[derive(Deserialize)]
pub struct Baseline {
    sources: Vec<EarlierSource>,
    findings: Vec<Earlier>,
}

#[derive(Deserialize)]
struct Earlier {
    id: String,
    severity: String,
    source: EarlierSource,
    desired: Value,
    live: Value,
    written: Option<String>,
    /// A report that was itself held against a baseline has its known alarms as info, and their severity here.
    baseline_severity: Option<String>,
    message: String,
}

#[derive(Deserialize)]
struct EarlierSource {
    context: Option<String>,
    kind: SourceKind,
    namespace: Option<String>,
    name: String,
}

impl Baseline {
    /// Makes info of each alarm that the baseline has with the same values, and lists those that it alone has.
    /// `covers_every_release` says that a release which the overview lacks no longer exists.
    pub fn apply(&self, overview: &mut Overview, covers_every_release: bool) {
        let mut unmatched = HashMap::<_, Vec<_>>::default();
        for earlier in self.findings.iter().filter(|earlier| earlier.was_alarm()) {
            unmatched.entry(&*earlier.id).or_default().push(earlier);
        }
        for source in overview.sources.iter_mut().filter(|source| source.worst().is_some()) {
            let Source { context, findings, .. } = Arc::make_mut(source);
            for finding in findings.iter_mut().filter(|finding| finding.severity.is_alarm()) {
                let earlier = unmatched.get_mut(&*finding.id.to_string()).and_then(|namesakes| {
                    let position = namesakes.iter().position(|it| it.source.is_in(context.as_ref()))?;
                    Some(namesakes.remove(position))
                });
                judge(finding, earlier);
            }
        }
        let gone = unmatched.into_values().flatten();
        let gone = gone.filter(|earlier| earlier.source.was_checked(overview, covers_every_release));
        let mut gone: Vec<_> = gone.map(Earlier::gone).collect();
        gone.sort_by(|a, b| (&a.context, &a.release, &a.id).cmp(&(&b.context, &b.release, &b.id)));
        overview.gone = gone;
        overview.notes.extend(self.notes_on_new_contexts(overview));
    }

    fn notes_on_new_contexts(&self, overview: &Overview) -> Vec<Text> {
        let contexts: BTreeSet<_> = overview.sources.iter().filter_map(|it| it.context.as_ref()).collect();
        let is_new = |context: &&Text| !self.sources.iter().any(|source| source.is_in(Some(context)));
        let note = |context| {
            line_of!(
                "The baseline has no release of context {}, so all that is found there is new.",
                context
            )
        };
        contexts.into_iter().filter(is_new).map(note).collect()
    }
}

fn judge(finding: &mut Finding, earlier: Option<&Earlier>) {
    let (novelty, note) = match earlier {
        None => (Novelty::New, "It is new."),
        Some(earlier) if !earlier.has_values_of(finding) => (Novelty::Changed, "It has changed again."),
        Some(earlier) if earlier.written.as_deref() != finding.written.as_deref() => (
            Novelty::Changed,
            "Its value is hidden and its object was written again, so it may have changed.",
        ),
        Some(_) => (Novelty::Known, "It was there already, and has not changed."),
    };
    finding.novelty = Some((novelty, finding.severity));
    finding.notes.insert(0, ("Baseline", note.into()));
    if novelty == Novelty::Known {
        (finding.severity, finding.impact) = (Severity::Info, Impact::None);
    }
}

impl Earlier {
    fn own_severity(&self) -> &str {
        self.baseline_severity.as_ref().unwrap_or(&self.severity)
    }

    fn was_alarm(&self) -> bool {
        self.own_severity() != Severity::Info.name()
    }

    fn has_values_of(&self, finding: &Finding) -> bool {
        let is_worse = self.own_severity() == Severity::Warning.name() && finding.severity == Severity::Error;
        // Without values, only the message tells one failed revision from the next.
        let has_values = finding.desired.is_some() || finding.live.is_some();
        let is_same = self.desired == json!(finding.desired) && self.live == json!(finding.live);
        is_same && !is_worse && (has_values || self.message == *finding.message)
    }

    fn gone(&self) -> Gone {
        let EarlierSource {
            context,
            namespace,
            name,
            ..
        } = &self.source;
        let release = namespace
            .as_ref()
            .map_or(name.clone(), |namespace| format!("{namespace}/{name}"));
        Gone {
            id: Text::name(&self.id),
            context: context.as_deref().map(Text::name),
            release: Text::name(&release),
            message: mask::text(&self.message).on_one_line(),
        }
    }
}

impl EarlierSource {
    fn is_in(&self, context: Option<&Text>) -> bool {
        self.context
            .as_deref()
            .is_none_or(|own| context.is_some_and(|context| own == &**context))
    }

    /// Only a release that was checked whole, or that is known not to exist, can have lost an alarm.
    fn was_checked(&self, overview: &Overview, covers_every_release: bool) -> bool {
        let namespace = self.namespace.as_deref().unwrap_or_default();
        let now = overview.sources.iter().find(|it| {
            let is_namesake = it.id.kind == self.kind && *it.namespace == *namespace && *it.name == self.name;
            is_namesake && self.is_in(it.context.as_ref())
        });
        let was_context_read = match &overview.joined_from[..] {
            [] => overview.is_complete() && self.is_in(overview.context.as_ref()),
            several => several
                .iter()
                .any(|context| context.is_complete && self.is_in(Some(&context.name))),
        };
        let is_in_scope = overview.namespaces.is_empty() || overview.namespaces.iter().any(|it| **it == *namespace);
        was_context_read
            && now.map_or(covers_every_release && is_in_scope, |now| {
                now.coverage == Coverage::Whole
            })
    }
}
