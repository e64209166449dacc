//! Declared against live. It is made from the findings, so that it never disagrees with them.

use std::collections::BTreeMap;

use super::reach::{self, Candidate, ObjectState};
use super::{Result, arrived};
use crate::diff::edits::{self, Edit};
use crate::mask::{Text, line_of};
use crate::model::some_of;
use crate::model::{Finding, Lookup, ObjectKey, RevisionStatus, Rule, Value};
use crate::present;
use crate::present::phrases::{count, tally};
use crate::present::sections::Writer;
use crate::query::context::Context;
use crate::rules::subject;
use crate::sources::{Attempt, Member, Source};
use crate::view::{self, Change, Coverage, Document, Section, Side};

/// The rules that compare a declared object with the live one.
const COMPARING: &[Rule] = &[
    Rule::DriftChanged,
    Rule::DriftAdded,
    Rule::DriftMissing,
    Rule::DriftOrphan,
    Rule::FieldIgnored,
    Rule::LabelsDropped,
    Rule::ImmutableChange,
];

pub fn of_source(context: &Context, source: &Source, all_fields: bool) -> Result<Document> {
    let findings = context.findings(source);
    arrived(context)?;
    let drift = Drift::of(context, source, &findings, all_fields);
    let declared = match source.release.as_ref().and_then(|release| release.declared) {
        Some(record) => line_of!("declared (rev {})", record.revision),
        None => "declared".into(),
    };
    let compared = source.members.iter().filter(|member| !matches!(member.live, Lookup::Unavailable(_))).count();
    let summary = match (drift.differing, compared) {
        (0, _) if drift.unfinished > 0 => {
            line_of!(
                "no drift, but an unfinished upgrade has changed {} of {}",
                drift.unfinished,
                count(compared, "object")
            )
        }
        (0, 0) if source.members.is_empty() && source.gaps.is_empty() => "it declares no object".into(),
        (0, 0) => "no object could be compared".into(),
        (0, _) if source.members.iter().any(|member| member.declared.is_none()) => {
            line_of!("no hand edit in {}; what is declared is unknown", count(compared, "object"))
        }
        (0, _) => line_of!("no drift in {}, server defaults hidden", count(compared, "object")),
        (differing, _) => {
            line_of!("{}, server defaults hidden", tally(differing, compared + drift.undeclared, "object"))
        }
    };
    // A diff with nothing in it must not read as an all-clear.
    let others = findings.iter().filter(|it| it.severity.is_alarm() && !COMPARING.contains(&it.rule)).count();
    let aside = match source.attempts.last() {
        Some(attempt) => {
            line_of!("; rev {} {}, and has a diff of its own", attempt.revision, outcome(attempt))
        }
        None if drift.differing == 0 && others > 0 => {
            line_of!("; see its {} for what is wrong", count(others, "finding"))
        }
        None => Text::default(),
    };
    Ok(Document {
        sides: Some((declared, "live".into())),
        summary: line_of!("{}{}", summary, aside),
        differs: drift.differing > 0,
        sections: drift.sections,
        gaps: source.gaps.iter().map(present::gap).collect(),
    })
}

/// Only the sources with an alarm are looked at again, however many there are in all.
pub fn of_scope(context: &Context, all_fields: bool) -> Result<Document> {
    let views = context.views(None);
    let (mut document, mut sources, mut objects) = (Document::default(), 0, 0);
    for view in views.iter().filter(|view| view.alarms().any(|finding| COMPARING.contains(&finding.rule))) {
        let source = context.source(&view.id);
        let findings = context.findings(&source);
        let drift = Drift::of(context, &source, &findings, all_fields);
        (sources, objects) = (sources + usize::from(drift.differing > 0), objects + drift.differing);
        document.sections.extend(drift.sections.into_iter().filter(|section| section.change != Change::Same));
    }
    arrived(context)?;
    let noun = if views.iter().all(|view| view.id.kind.is_proposed()) { "source" } else { "release" };
    let whole = views.iter().filter(|view| view.coverage == Coverage::Whole).count();
    let summary = match objects {
        0 if whole < views.len() => line_of!("no drift in the {} of {} checked whole", whole, count(views.len(), noun)),
        0 => line_of!("no drift in {}", count(views.len(), noun)),
        _ => {
            let explained = Some(document.sections.len().saturating_sub(objects)).filter(|more| *more > 0);
            let explained = explained.map(|more| line_of!(", and {} with a known reason", more)).unwrap_or_default();
            line_of!("{} in {} of {}{}", count(objects, "object"), sources, count(views.len(), noun), explained)
        }
    };
    document.gaps = views.iter().flat_map(|view| view.gaps.clone()).collect();
    document.gaps.sort();
    document.gaps.dedup();
    let sides = Some(("declared".into(), "live".into()));
    Ok(Document { sides, summary, differs: objects > 0, ..document })
}

fn outcome(attempt: &Attempt) -> &'static str {
    if attempt.status == RevisionStatus::Failed { "failed" } else { "has not finished" }
}

struct Drift {
    /// Those with an alarm come first.
    sections: Vec<Section>,
    differing: usize,
    /// How many of the differing objects are no members.
    undeclared: usize,
    /// How many objects are at a failed or pending revision.
    unfinished: usize,
}

impl Drift {
    fn of(context: &Context, source: &Source, findings: &[Finding], all_fields: bool) -> Drift {
        let members: BTreeMap<_, _> = source.members.iter().map(|member| (&member.key, member)).collect();
        let mut objects: BTreeMap<_, _> =
            members.iter().map(|(key, it)| (*key, (&it.api_version, Vec::new()))).collect();
        for finding in findings.iter().filter(|finding| COMPARING.contains(&finding.rule)) {
            let Some((key, api_version)) = &finding.object else { continue };
            if is_about_declared(finding, members.get(key).copied()) {
                objects.entry(key).or_insert((api_version, Vec::new())).1.push(finding);
            }
        }
        let unfinished = at_unfinished_revisions(source);
        for (key, (member, _)) in &unfinished {
            objects.entry(key).or_insert((&member.api_version, Vec::new()));
        }
        objects.retain(|key, (_, own)| all_fields || !own.is_empty() || unfinished.contains_key(key));

        let mask = context.mask(source, []);
        let writer = Writer::new(&source.id, &mask, Some([Side::Declared, Side::Live]));
        let (mut alarming, mut others, mut undeclared) = (Vec::new(), Vec::new(), 0);
        for (key, (api_version, own)) in objects {
            let member = members.get(key).copied();
            let mut section = section(writer.of(key, api_version), member, &own, all_fields);
            if let Some((_, place)) = unfinished.get(key) {
                section.note = Some(place.clone());
                section.change = if member.is_some() { Change::Changed } else { Change::Added };
            }
            let is_alarming = own.iter().any(|finding| finding.severity.is_alarm());
            undeclared += usize::from(is_alarming && member.is_none());
            if is_alarming { &mut alarming } else { &mut others }.push(section);
        }
        others.sort_by_key(|section| section.change == Change::Same);
        Drift {
            differing: alarming.len(),
            undeclared,
            unfinished: unfinished.len(),
            sections: alarming.into_iter().chain(others).collect(),
        }
    }
}

/// Some rules also speak of what a later revision wants, which is not what is declared.
fn is_about_declared(finding: &Finding, member: Option<&Member>) -> bool {
    match (finding.rule, member, &finding.path) {
        (rule, ..) if rule.is_drift() => true,
        (_, Some(member), Some(path)) => {
            finding.desired != finding.live && path.find(member.body()) == finding.desired.as_ref()
        }
        _ => false,
    }
}

fn section(writer: Writer, member: Option<&Member>, findings: &[&Finding], all_fields: bool) -> Section {
    // The first note of an info finding is its reason.
    let harmless = findings.iter().filter(|finding| !finding.severity.is_alarm());
    let mut reasons: Vec<_> = harmless.filter_map(|finding| Some((finding.notes.first()?, &finding.path))).collect();
    reasons.sort_by_key(|(reason, _)| *reason);
    let reasons = reasons.chunk_by(|a, b| a.0 == b.0).map(|alike| {
        let ((heading, reason), _) = alike[0];
        let fields = alike.iter().filter_map(|(_, path)| Some(subject(writer.object?.0, path.as_ref()?)));
        let fields = Some(some_of(fields, 3)).filter(|fields| !fields.is_empty());
        format!("{heading}{}: {reason}", fields.map(|fields| format!(" ({fields})")).unwrap_or_default())
    });
    let reasons = reasons.collect::<Vec<_>>().join(" ");
    let note = |otherwise: &str| {
        let note = if reasons.is_empty() { otherwise } else { &reasons };
        (!note.is_empty()).then(|| writer.mask.text(note).on_one_line())
    };
    let whole = |rule| findings.iter().find(|finding| finding.rule == rule);
    let declared = member.and_then(|member| member.declared.as_ref()).map(|declared| &declared.body);
    if let Some(orphan) = whole(Rule::DriftOrphan) {
        let actors = orphan.actor.iter().map(view::Actor::from).collect();
        return Section { note: note("live, but no longer declared"), actors, ..writer.titled(Change::Added) };
    }
    match member.map(|member| &member.live) {
        Some(Lookup::Absent) => {
            let body = declared.filter(|_| all_fields).unwrap_or(&Value::Null);
            return Section { note: note("declared, but does not exist"), ..writer.whole(Change::Removed, body) };
        }
        Some(Lookup::Unavailable(_)) => return Section { note: note("not compared"), ..writer.titled(Change::Same) },
        _ => {}
    }
    let edits: Vec<_> = findings.iter().filter_map(|finding| edit(finding)).collect();
    let section = match (declared, member.and_then(Member::live)) {
        (Some(declared), _) if all_fields => writer.edited(&edits, Some([declared, &edits::applied(declared, &edits)])),
        (None, Some(live)) if all_fields => {
            let undone: Vec<_> = edits.iter().cloned().map(Edit::reversed).collect();
            writer.edited(&edits, Some([&edits::applied(&live.body, &undone), &live.body]))
        }
        _ => writer.edited(&edits, None),
    };
    let otherwise = match whole(Rule::FieldIgnored) {
        Some(_) => "the server drops fields that it does not know",
        None if declared.is_none() && !edits.is_empty() => "the declared values are unknown",
        None => "",
    };
    Section { note: note(otherwise), ..section }
}

fn edit(finding: &Finding) -> Option<Edit> {
    let edit = Edit::new(finding.path.clone()?, finding.desired.as_ref(), finding.live.as_ref());
    Some(Edit { actor: finding.actor.clone(), ..edit })
}

/// The objects that a failed or pending revision has reached, each with a note that says so.
fn at_unfinished_revisions<'a, 'c>(source: &'a Source<'c>) -> BTreeMap<&'a ObjectKey, (&'a Member<'c>, Text)> {
    let Some(declared) = source.release.as_ref().and_then(|it| it.declared).filter(|_| !source.attempts.is_empty())
    else {
        return BTreeMap::new();
    };
    let attempts =
        source.attempts.iter().map(|attempt| Candidate { number: attempt.revision, members: &attempt.members });
    let declared = Candidate { number: declared.revision, members: &source.members };
    let candidates: Vec<_> = std::iter::once(declared).chain(attempts).collect();
    let reached = reach::places(&candidates).into_iter().filter_map(|(member, place)| {
        let attempt = source.attempts.iter().find(|attempt| place == ObjectState::At(attempt.revision))?;
        let old = source.members.iter().find(|old| old.key == member.key);
        let own = attempt.members.iter().find(|own| own.key == member.key)?;
        old.is_none_or(|old| old.body() != own.body())
            .then(|| (&member.key, (member, line_of!("at rev {}, which {}", attempt.revision, outcome(attempt)))))
    });
    reached.collect()
}
