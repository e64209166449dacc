//! Reports for programs. The keys are a public interface, which `docs/json.md` describes: add to them, never change them.

use std::cmp::Reverse;
use std::fmt::Write;

use jiff::Timestamp;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Report, worth_showing};
use crate::mask::Text;
use crate::model::{Rule, SourceId};
use crate::rules::manual;
use crate::view::{
    Actor, Change, Comparison, Coverage, FieldChange, Finding, Gap, Gone, Health, Line, LineKind, Location, Mark,
    Mutation, ObjectName, PlannedObject, Revision, Section, Source, TimelineEntry, TimelineKind, UnmanagedObject,
};

const SCHEMA: u32 = 1;

pub fn render(report: Report) -> serde_json::Result<String> {
    Ok(printable(serde_json::to_string_pretty(&Json(&report))?) + "\n")
}

/// Escapes the characters that are unsafe to print. JSON lets the controls above ASCII and the bidirectional overrides
/// stand as they are, and a terminal would obey them.
fn printable(json: String) -> String {
    let is_unprintable = |c: char| c > '~' && c.escape_debug().len() > 1;
    if !json.contains(is_unprintable) {
        return json;
    }
    json.chars().fold(String::new(), |mut escaped, c| {
        if is_unprintable(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(escaped, "\\u{unit:04x}");
            }
        } else {
            escaped.push(c);
        }
        escaped
    })
}

/// A view in its wire form.
struct Json<'a, T>(&'a T);

fn each<'a, T: 'a>(items: impl IntoIterator<Item = &'a T>) -> Vec<Json<'a, T>> {
    items.into_iter().map(Json).collect()
}

/// Writes a JSON object with these keys, in this order.
macro_rules! object {
    ($serializer:expr, { $($key:literal: $value:expr,)* }) => {{
        let mut map = $serializer.serialize_map(None)?;
        $(map.serialize_entry($key, &$value)?;)*
        map.end()
    }};
}

/// Gives a type its wire form.
macro_rules! wire {
    ($type:ty, |$item:pat_param| $keys:tt) => {
        impl Serialize for Json<'_, $type> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let $item = self.0;
                object!(serializer, $keys)
            }
        }
    };
}

impl Serialize for Json<'_, Report<'_>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let report = *self.0;
        macro_rules! of_a_cluster {
            ($($keys:tt)*) => {
                object!(serializer, {
                    "schema": SCHEMA,
                    "complete": report.is_complete(),
                    "gaps": each(report.gaps()),
                    "notes": report.notes(),
                    $($keys)*
                })
            };
        }
        match report {
            Report::Check { overview, .. } | Report::Incident(overview, _) => {
                let sources = || overview.sources.iter().map(AsRef::<Source>::as_ref);
                let mut by_impact: Vec<_> = sources().collect();
                by_impact.sort_by_cached_key(|source| Reverse(source.impact()));
                let findings = by_impact
                    .into_iter()
                    .flat_map(|source| source.findings.iter().map(move |it| (source, it)));
                let findings: Vec<_> = findings.collect();
                of_a_cluster! {
                    "sources": each(sources()),
                    "findings": each(&findings),
                    "gone": each(&overview.gone),
                }
            }
            Report::Unmanaged(_, unmanaged) => of_a_cluster! {
                "unmanaged": each(&unmanaged.objects),
            },
            Report::List(overview) => of_a_cluster! {
                "sources": each(overview.sources.iter().map(AsRef::<Source>::as_ref)),
            },
            Report::History(overview, history) => of_a_cluster! {
                "source": overview.sources.first().map(|source| Json(&source.id)),
                "revisions": each(&history.revisions),
            },
            Report::Diff(_, document) | Report::Compare(Comparison { document, .. }) => of_a_cluster! {
                "from": document.sides.as_ref().map(|(from, _)| from),
                "to": document.sides.as_ref().map(|(_, to)| to),
                "differs": document.differs,
                "summary": document.summary,
                "sections": each(worth_showing(document)),
            },
            Report::Plan(_, plan) => {
                let (mut objects, mut findings) = (Vec::new(), Vec::new());
                for part in &plan.sources {
                    objects.extend(part.objects.iter().map(|object| (&part.source, object)));
                    findings.extend(part.source.findings.iter().map(|finding| (&part.source, finding)));
                }
                let remarks = plan.sources.iter().flat_map(|part| &part.remarks);
                of_a_cluster! {
                    "outcome": plan.outcome().name(),
                    "objects": each(&objects),
                    "findings": each(&findings),
                    "remarks": each(remarks),
                }
            }
            Report::Timeline(_, timeline) => of_a_cluster! {
                "entries": each(&timeline.entries),
            },
            Report::Rules => object!(serializer, {
                "schema": SCHEMA,
                "rules": each(Rule::ALL),
            }),
            Report::Rule(rule) => object!(serializer, {
                "schema": SCHEMA,
                "rules": [Json(&rule)],
            }),
        }
    }
}

wire!(Gap, |gap| {
    "what": gap.what,
    "reason": gap.reason,
});

wire!(Source, |source| {
    "kind": source.id.kind,
    "namespace": non_empty(&source.namespace),
    "name": source.name,
    "revision": source.revision,
    "status": source.status,
    "chart": source.chart,
    "app_version": source.app_version,
    "objects": source.objects,
    "health": match source.health {
        Health::Unknown => "unknown",
        Health::Ready => "ready",
        Health::Progressing => "progressing",
        Health::Stopped => "scaled-to-zero",
        Health::Failing => "failing",
    },
    "context": source.context,
    "complete": source.coverage == Coverage::Whole,
    "severity": source.worst(),
    "worst_finding": source.headline().map(|finding| &finding.summary),
});

wire!(UnmanagedObject, |unmanaged| {
    "context": unmanaged.context,
    "object": Json(&unmanaged.object),
    "actor": Json(&unmanaged.maker),
});

wire!(Gone, |gone| {
    "id": gone.id,
    "context": gone.context,
    "release": gone.release,
    "message": gone.message,
});

wire!(SourceId, |id| {
    "kind": id.kind,
    "namespace": non_empty(&Text::name(&id.namespace)),
    "name": Text::name(&id.name),
});

/// The source of a finding.
struct Owner<'a>(&'a Source);

wire!(Owner<'_>, |Owner(source)| {
    "kind": source.id.kind,
    "namespace": non_empty(&source.namespace),
    "name": source.name,
    "revision": source.revision,
    "context": source.context,
});

/// The source of an entry of the timeline.
struct Origin<'a>(&'a TimelineEntry);

wire!(Origin<'_>, |Origin(entry)| {
    "kind": entry.source.kind,
    "namespace": non_empty(&Text::name(&entry.source.namespace)),
    "name": Text::name(&entry.source.name),
    "context": entry.context,
});

wire!((&Source, &Finding), |(source, finding)| {
    "id": finding.id,
    "rule": finding.rule.name(),
    "severity": finding.severity,
    "source": Json(&Owner(source)),
    "object": finding.object.as_ref().map(Json),
    "path": finding.path,
    "desired": finding.desired,
    "live": finding.live,
    "actor": finding.actor.as_ref().map(Json),
    "next_apply": finding.next_apply,
    "caused_by": finding.caused_by,
    "location": finding.location.as_ref().map(Json),
    "message": finding.message,
    "fix": finding.fix,
    "keep": finding.keep.values,
    "summary": finding.summary,
    "time": finding.time.map(seconds),
    "notes": each(&finding.notes),
    "mark": finding.mark.as_ref().map(Json),
    "mutation": finding.mutation.as_ref().map(Json),
    "written": finding.written,
    "baseline": finding.novelty.map(|(novelty, _)| novelty),
    "baseline_severity": finding.novelty.map(|(_, severity)| severity),
});

wire!((&Source, &PlannedObject), |(source, planned)| {
    "source": Json(&Owner(source)),
    "object": Json(&planned.object),
    "action": planned.action.name(),
    "restarts": planned.restarts,
    "happens": planned.happens,
    "fields": each(&planned.fields),
});

wire!(ObjectName, |object| {
    "apiVersion": non_empty(&object.api_version),
    "kind": object.kind,
    "namespace": object.namespace,
    "name": object.name,
});

wire!(Actor, |actor| {
    "manager": actor.manager,
    "time": actor.time.map(seconds),
});

wire!(Location, |location| {
    "file": location.file,
    "line": location.position.map(|(line, _)| line),
    "column": location.position.map(|(_, column)| column),
    "template": location.template,
});

wire!((&str, Text), |(heading, text)| {
    "heading": heading,
    "text": text,
});

wire!(Mark, |mark| {
    "text": mark.text,
    "start": mark.range.start,
    "end": mark.range.end,
    "reason": mark.reason,
});

wire!(Mutation, |mutation| {
    "from": mutation.from,
    "to": mutation.to,
    "cause": mutation.cause,
    "landed": each(&mutation.landed),
});

wire!((Text, bool), |(place, allowed)| {
    "place": place,
    "allowed": allowed,
});

wire!(Revision, |revision| {
    "revision": revision.number,
    "time": revision.time.map(seconds),
    "status": revision.status,
    "chart": revision.chart,
    "app_version": revision.app_version,
    "summary": revision.summary,
    "changes": revision.changes,
    "description": non_empty(&revision.description),
    "last_good": revision.last_good,
    "reach": revision.reach,
    "objects": each(&revision.objects),
});

wire!((ObjectName, Text), |(object, state)| {
    "object": Json(object),
    "state": state,
});

wire!(Section, |section| {
    "source": Json(&section.source),
    "object": section.object.as_ref().map(Json),
    "title": section.title,
    "change": match section.change {
        Change::Same => "same",
        Change::Changed => "changed",
        Change::Added => "added",
        Change::Removed => "removed",
    },
    "note": section.note,
    "actors": each(&section.actors),
    "fields": each(&section.fields),
    "lines": each(&section.lines),
});

wire!(FieldChange, |field| {
    "path": field.path,
    "from": field.from,
    "to": field.to,
    "actor": field.actor.as_ref().map(Json),
});

wire!(Line, |line| {
    "kind": match line.kind {
        LineKind::Heading => "heading",
        LineKind::Context => "context",
        LineKind::Removed => "removed",
        LineKind::Added => "added",
        LineKind::Hidden => "hidden",
        LineKind::Fold => "fold",
    },
    "text": line.text,
});

wire!(TimelineEntry, |entry| {
    "time": seconds(entry.time),
    "kind": match entry.kind {
        TimelineKind::Revision => "revision",
        TimelineKind::FailedRevision => "failed-revision",
        TimelineKind::Sync => "sync",
        TimelineKind::Edit => "edit",
        TimelineKind::Warning => "warning",
        TimelineKind::Change => "change",
        TimelineKind::Fight => "fight",
    },
    "source": Json(&Origin(entry)),
    "object": entry.object.as_ref().map(Json),
    "revision": entry.revision,
    "summary": entry.summary,
    "managers": entry.managers,
    "details": entry.details,
});

impl Serialize for Json<'_, Rule> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let page = manual::page(*self.0);
        object!(serializer, {
            "rule": self.0.name(),
            "severity": self.0.severity(),
            "finds": page.finds,
            "why": page.why,
            "example": page.example,
            "fix": page.fix,
        })
    }
}

fn non_empty(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

/// Prints a time in whole seconds. Helm keeps nanoseconds, which jq's `fromdate` refuses.
fn seconds(time: Timestamp) -> String {
    format!("{time:.0}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_beyond_ascii_are_escaped_and_mean_the_same() {
        let text = "é\u{7f}\u{9b}\u{202e}\u{e0001}";
        let json = printable(serde_json::to_string(text).unwrap());
        assert_eq!(json, r#""é\u007f\u009b\u202e\udb40\udc01""#);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
