//! Turns what was found, which may hold secrets, into the masked views and words that renderers are given.

mod findings;
pub mod lines;
pub mod overview;
pub mod phrases;
pub mod plan;
pub mod sections;
pub mod version_labels;
mod words;

use foldhash::HashSet;

use crate::health::{self, Health};
use crate::mask::{self, Mask, Text};
use crate::model::{self, Finding, Rule, SourceId};
use crate::sources::Source;
use crate::view::{self, Coverage, ObjectName};

pub fn source(source: &Source, findings: &[Finding], mask: &Mask) -> view::Source {
    let alarms = || findings.iter().filter(|finding| finding.severity.is_alarm());
    let mismatches = alarms().filter(|finding| !finding.rule.concerns_running());
    let faulty: HashSet<_> = mismatches
        .filter_map(|finding| finding.object.as_ref())
        .map(|(key, _)| key)
        .collect();
    let existing = || source.members.iter().filter(|member| member.live().is_some());
    let matching = existing().filter(|member| member.declared.is_some() && !faulty.contains(&member.key));
    let unready = unready(source);
    let health = overall_health(source, findings);
    let findings = findings::chains(source, findings, &unready, mask);
    let controller = source.controller.as_ref().map(|it| {
        if it.is_suspended {
            format!("{} (suspended)", it.title)
        } else {
            it.title.clone()
        }
    });
    view::Source {
        revision: source.revision,
        status: source.status,
        chart: source.chart.as_deref().map(Text::name),
        app_version: source.app_version.as_deref().map(Text::name),
        controller: controller.as_deref().map(Text::name),
        changed: if alarms().next().is_some() {
            alarms().filter_map(|alarm| alarm.time).max()
        } else {
            source.applied
        },
        objects: source.members.len(),
        matching: matching.count(),
        without_manifest: existing().filter(|member| member.declared.is_none()).count(),
        applier: source.applier(),
        coverage: if source.gaps.is_empty() && source.unchecked.is_none() {
            Coverage::Whole
        } else {
            Coverage::Partial
        },
        unchecked: source.unchecked.as_deref().map(mask::text),
        findings,
        unready,
        health,
        gaps: source.gaps.iter().map(gap).collect(),
        notes: source.notes.iter().map(|note| mask.text(note)).collect(),
        ..name_only(&source.id)
    }
}

/// Returns a view with only the name of a source that has been found, and will not be checked.
pub fn name_only(id: &SourceId) -> view::Source {
    view::Source {
        id: id.clone(),
        context: None,
        namespace: Text::name(&id.namespace),
        name: Text::name(&id.name),
        revision: None,
        status: None,
        chart: None,
        app_version: None,
        controller: None,
        changed: None,
        objects: 0,
        matching: 0,
        without_manifest: 0,
        applier: "",
        coverage: Coverage::Partial,
        unchecked: None,
        findings: Vec::new(),
        unready: Vec::new(),
        health: Health::Unknown,
        gaps: Vec::new(),
        notes: Vec::new(),
    }
}

pub fn gap(gap: &model::Gap) -> view::Gap {
    view::Gap {
        what: mask::text(&gap.what),
        reason: mask::text(&gap.reason),
        advice: gap.advice.as_deref().map(mask::text),
    }
}

fn overall_health(source: &Source, findings: &[Finding]) -> Health {
    let all: Vec<_> = source
        .members
        .iter()
        .filter_map(|member| Some(health::rollout(member.live()?).health))
        .collect();
    if findings.iter().any(|finding| finding.rule == Rule::WorkloadFailing) {
        Health::Failing
    } else if all.contains(&Health::Stopped)
        && (findings.iter().any(Finding::is_scaling_to_zero) || !all.contains(&Health::Ready))
    {
        Health::Stopped
    } else if all.contains(&Health::Progressing) || all.contains(&Health::Failing) {
        Health::Progressing
    } else if all.contains(&Health::Ready) {
        Health::Ready
    } else {
        Health::Unknown
    }
}

/// Lists the source's objects that are not ready. It leaves out the reasons, which may quote a secret and mostly lie in
/// pods.
fn unready(source: &Source) -> Vec<view::Unready> {
    let unready = source.members.iter().filter_map(|member| {
        let rollout = health::rollout(member.live()?);
        matches!(rollout.health, Health::Failing | Health::Progressing).then(|| view::Unready {
            object: ObjectName::new(&member.key, &member.api_version),
            health: rollout.health,
            rollout: Text::name(&rollout.state),
        })
    });
    let mut unready: Vec<_> = unready.collect();
    unready.sort_by_key(|object| object.health != Health::Failing);
    unready
}
