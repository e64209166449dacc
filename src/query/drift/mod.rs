//! A source's manifest, or one of its revisions, against the live objects.

mod object;

use std::collections::BTreeMap;

use self::object::ObjectDrift;
use super::reach::{self, Candidate, ObjectState};
use super::{Result, arrived, revisions};
use crate::mask::{Text, line_of};
use crate::model::{Finding, Gap, Lookup, ObjectKey, RevisionStatus, Rule};
use crate::present;
use crate::present::phrases::{count, tally};
use crate::present::sections::Writer;
use crate::query::context::Context;
use crate::sources::helm::record::Record;
use crate::sources::{Attempt, Member, Source, helm};
use crate::view::{Change, Coverage, Document, Section, Side};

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

/// Compares what the source declares with what is live. One of the `sides` is live.
pub fn of_source(context: &Context, source: &Source, sides: [Side; 2], all_fields: bool) -> Result<Document> {
    let findings = context.findings(source);
    arrived(context)?;
    let drift = Drift::of(context, source, &findings, sides, all_fields);
    let declared = match source.release.as_ref().and_then(|release| release.declared) {
        Some(record) => line_of!("declared (rev {})", record.revision),
        None => "declared".into(),
    };
    let compared = source
        .members
        .iter()
        .filter(|member| !matches!(member.live, Lookup::Unavailable(_)))
        .count();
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
            line_of!(
                "no hand edit in {}; what is declared is unknown",
                count(compared, "object")
            )
        }
        (0, _) => line_of!("no drift in {}, server defaults hidden", count(compared, "object")),
        (differing, _) => {
            line_of!(
                "{}, server defaults hidden",
                tally(differing, compared + drift.undeclared, "object")
            )
        }
    };
    // A diff with nothing in it must not read as an all-clear.
    let others = findings
        .iter()
        .filter(|it| it.severity.is_alarm() && !COMPARING.contains(&it.rule))
        .count();
    let aside = match source.attempts.last() {
        Some(attempt) => {
            line_of!(
                "; rev {} {}, and has a diff of its own",
                attempt.revision,
                outcome(attempt)
            )
        }
        None if drift.differing == 0 && others > 0 => {
            line_of!("; see its {} for what is wrong", count(others, "finding"))
        }
        None => Text::default(),
    };
    Ok(Document {
        sides: Some(side_names(sides, declared)),
        summary: line_of!("{}{}", summary, aside),
        differs: drift.differing > 0,
        sections: drift.sections,
        gaps: source.gaps.iter().map(present::gap).collect(),
    })
}

/// Compares one revision with what is live. One of the `sides` is live.
pub fn of_revision(
    context: &Context,
    source: &Source,
    record: &Record,
    sides: [Side; 2],
    all_fields: bool,
) -> Result<Document> {
    let declared = source.release.as_ref().and_then(|release| release.declared);
    if declared.is_some_and(|declared| declared.revision == record.revision) && source.attempts.is_empty() {
        return of_source(context, source, sides, all_fields);
    }
    let members = helm::members(&context.cluster, record);
    let findings = context.findings(source);
    arrived(context)?;
    // While an upgrade is unfinished, findings explain away the very differences that are asked for here.
    let findings = if source.attempts.is_empty() { &findings[..] } else { &[] };

    let mask = context.mask_with(source, [record], members.iter().filter_map(Member::live));
    let writer = Writer::new(&source.id, &mask, Some(sides));
    let (mut sections, mut gaps, mut differing) = (Vec::new(), source.gaps.clone(), 0);
    for member in &members {
        if let Lookup::Unavailable(why) = &member.live {
            if !source.declares(&member.key) {
                gaps.push(Gap {
                    what: member.key.to_string(),
                    reason: why.reason.clone(),
                    advice: None,
                });
            }
            continue;
        }
        let own = findings
            .iter()
            .filter(|it| it.object.as_ref().is_some_and(|(key, _)| *key == member.key));
        let object = ObjectDrift::of_other_revision(source, member, own.collect());
        differing += usize::from(object.is_unexplained() || member.live().is_none());
        sections.push(object.section(writer.of(&member.key, &member.api_version), all_fields));
    }
    let later = source
        .all_members()
        .filter(|it| it.live().is_some() && members.iter().all(|own| own.key != it.key));
    for member in later
        .map(|member| (&member.key, member))
        .collect::<BTreeMap<_, _>>()
        .into_values()
    {
        let section =
            ObjectDrift::of_declared(None, Vec::new()).section(writer.of(&member.key, &member.api_version), all_fields);
        sections.push(Section {
            note: Some(line_of!("live, but not in rev {}", record.revision)),
            ..section
        });
        differing += 1;
    }
    let summary = line_of!("{}, server defaults hidden", tally(differing, sections.len(), "object"));
    sections.retain(|section| all_fields || section.change != Change::Same);
    gaps.extend(helm::unreadable_documents(&source.id, record));
    Ok(Document {
        sides: Some(side_names(sides, revisions::name(record))),
        summary,
        differs: differing > 0,
        sections,
        gaps: gaps.iter().map(present::gap).collect(),
    })
}

fn side_names([from, _]: [Side; 2], stored: Text) -> (Text, Text) {
    if from == Side::Live {
        ("live".into(), stored)
    } else {
        (stored, "live".into())
    }
}

/// Shows the drift of the whole scope. Only the sources with an alarm are looked at again, however many there are in
/// all.
pub fn of_scope(context: &Context, all_fields: bool) -> Result<Document> {
    let views = context.views(None);
    let (mut document, mut sources, mut objects) = (Document::default(), 0, 0);
    for view in views
        .iter()
        .filter(|view| view.alarms().any(|finding| COMPARING.contains(&finding.rule)))
    {
        let source = context.source(&view.id);
        let findings = context.findings(&source);
        let drift = Drift::of(context, &source, &findings, [Side::Declared, Side::Live], all_fields);
        (sources, objects) = (sources + usize::from(drift.differing > 0), objects + drift.differing);
        document.sections.extend(
            drift
                .sections
                .into_iter()
                .filter(|section| section.change != Change::Same),
        );
    }
    arrived(context)?;
    let noun = if views.iter().all(|view| view.id.kind.is_proposed()) {
        "source"
    } else {
        "release"
    };
    let whole = views.iter().filter(|view| view.coverage == Coverage::Whole).count();
    let summary = match objects {
        0 if whole < views.len() => {
            line_of!(
                "no drift in the {} of {} that were fully checked",
                whole,
                count(views.len(), noun)
            )
        }
        0 => line_of!("no drift in {}", count(views.len(), noun)),
        _ => {
            let explained = Some(document.sections.len().saturating_sub(objects)).filter(|more| *more > 0);
            let explained = explained
                .map(|more| line_of!(", and {} with a known reason", more))
                .unwrap_or_default();
            line_of!(
                "{} in {} of {}{}",
                count(objects, "object"),
                sources,
                count(views.len(), noun),
                explained
            )
        }
    };
    document.gaps = views.iter().flat_map(|view| view.gaps.clone()).collect();
    document.gaps.sort();
    document.gaps.dedup();
    let sides = Some(("declared".into(), "live".into()));
    Ok(Document {
        sides,
        summary,
        differs: objects > 0,
        ..document
    })
}

fn outcome(attempt: &Attempt) -> &'static str {
    if attempt.status == RevisionStatus::Failed {
        "failed"
    } else {
        "has not finished"
    }
}

struct Drift {
    /// The sections with an alarm come first.
    sections: Vec<Section>,
    differing: usize,
    /// How many of the differing objects are no members.
    undeclared: usize,
    /// How many objects are at a failed or pending revision.
    unfinished: usize,
}

impl Drift {
    fn of(context: &Context, source: &Source, findings: &[Finding], sides: [Side; 2], all_fields: bool) -> Drift {
        let members: BTreeMap<_, _> = source.members.iter().map(|member| (&member.key, member)).collect();
        let mut objects: BTreeMap<_, _> = members
            .iter()
            .map(|(key, it)| (*key, (&it.api_version, Vec::new())))
            .collect();
        for finding in findings.iter().filter(|finding| COMPARING.contains(&finding.rule)) {
            let Some((key, api_version)) = &finding.object else {
                continue;
            };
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
        let writer = Writer::new(&source.id, &mask, Some(sides));
        let (mut alarming, mut others, mut undeclared) = (Vec::new(), Vec::new(), 0);
        for (key, (api_version, own)) in objects {
            let member = members.get(key).copied();
            let object = ObjectDrift::of_declared(member, own);
            let mut section = object.section(writer.of(key, api_version), all_fields);
            if let Some((_, place)) = unfinished.get(key) {
                section.note = Some(place.clone());
                section.change = if member.is_some() {
                    Change::Changed
                } else {
                    Change::Added
                };
            }
            let is_alarming = object.is_unexplained();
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

/// Whether the finding compares live with what is declared. Some rules also speak of what a later revision wants, which
/// is not what is declared.
fn is_about_declared(finding: &Finding, member: Option<&Member>) -> bool {
    match (finding.rule, member, &finding.path) {
        (rule, ..) if rule.is_drift() => true,
        (_, Some(member), Some(path)) => {
            finding.desired != finding.live && path.find(member.body()) == finding.desired.as_ref()
        }
        _ => false,
    }
}

/// The objects that a failed or pending revision has reached, each with a note that says so.
fn at_unfinished_revisions<'a, 'c>(source: &'a Source<'c>) -> BTreeMap<&'a ObjectKey, (&'a Member<'c>, Text)> {
    let Some(declared) = source.release.as_ref().and_then(|it| it.declared) else {
        return BTreeMap::new();
    };
    if source.attempts.is_empty() {
        return BTreeMap::new();
    }
    let attempts = source.attempts.iter().map(|attempt| Candidate {
        number: attempt.revision,
        members: &attempt.members,
    });
    let declared = Candidate {
        number: declared.revision,
        members: &source.members,
    };
    let candidates: Vec<_> = std::iter::once(declared).chain(attempts).collect();
    let reached = reach::places(&candidates).into_iter().filter_map(|(member, place)| {
        let attempt = source
            .attempts
            .iter()
            .find(|attempt| place == ObjectState::At(attempt.revision))?;
        let old = source.members.iter().find(|old| old.key == member.key);
        let own = attempt.members.iter().find(|own| own.key == member.key)?;
        old.is_none_or(|old| old.body() != own.body()).then(|| {
            (
                &member.key,
                (
                    member,
                    line_of!("at rev {}, which {}", attempt.revision, outcome(attempt)),
                ),
            )
        })
    });
    reached.collect()
}
