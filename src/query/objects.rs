//! A source's objects, with their rollout state beside their drift.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Result, arrived, checked};
use crate::health::{self, Rollout};
use crate::mask::Mask;
use crate::model::{Finding, Lookup, Object, ObjectKey, SourceId, WORKLOADS};
use crate::query::context::Context;
use crate::sources::{Cluster, Member, Source};
use crate::view::{Health, ObjectName, ObjectRow};

pub fn answer(context: &Context, id: &SourceId) -> Result<Vec<ObjectRow>> {
    let source = checked(context, id)?;
    // Of several revisions' members the oldest stays, which is the declared one.
    let members: BTreeMap<_, _> = source.all_members().map(|member| (&member.key, member)).collect();
    let pods: Vec<_> = members.values().map(|member| unready_pods(context, member)).collect();
    let findings = context.findings(&source);
    arrived(context)?;

    let mask = context.mask_with(
        &source,
        [],
        pods.iter().filter_map(|pods| pods.clone().present()).flatten(),
    );
    let declared = members.values().zip(pods).map(|(member, pods)| {
        let rollout = member.live().map(|live| with_pods(health::rollout(live), &pods));
        row(
            &member.key,
            &member.api_version,
            drift_by_itself(&source, member),
            rollout.as_ref(),
            &findings,
            &mask,
        )
    });
    let surplus = source.surplus.iter().map(|object| {
        row(
            &object.key,
            &object.api_version,
            "live, and not declared".into(),
            None,
            &findings,
            &mask,
        )
    });
    let mut rows: Vec<_> = declared.chain(surplus).collect();
    rows.sort_by_key(|row| {
        Reverse((
            row.health == Health::Failing,
            row.alarm,
            row.health == Health::Progressing,
        ))
    });
    Ok(rows)
}

/// Returns the member's pods. Pods are fetched only for a workload that is not ready.
pub fn unready_pods<'c>(context: &'c Context, member: &Member) -> Lookup<Vec<&'c Object>> {
    let is_workload = WORKLOADS.iter().any(|(group, kind)| member.key.is(group, kind));
    let Some(live) = member
        .live()
        .filter(|live| is_workload && health::rollout(live).health != Health::Ready)
    else {
        return Lookup::Absent;
    };
    let Some(selector) = health::pod_selector(live) else {
        return Lookup::Absent;
    };
    let pods = context.cluster.pods(&live.key.namespace, &selector);
    pods.map(|pods| pods.into_iter().filter(|pod| !pod.is_being_deleted()).collect())
}

/// Adds the pods' troubles to the rollout. Pods that fail alike share a line.
fn with_pods(mut rollout: Rollout, pods: &Lookup<Vec<&Object>>) -> Rollout {
    let mut reasons = BTreeMap::<_, Vec<_>>::new();
    match pods {
        Lookup::Present(pods) => {
            for (pod, own) in pods.iter().map(|pod| (pod, health::rollout(pod))) {
                // A pod that was evicted or that failed has been replaced, and is only kept for the record.
                if own.health == Health::Failing && pod.body.at("status.phase").text() != "Failed" {
                    rollout.health = Health::Failing;
                }
                for reason in own.reasons {
                    reasons
                        .entry((own.health != Health::Failing, reason))
                        .or_default()
                        .push(&pod.key.name);
                }
            }
        }
        Lookup::Unavailable(why) => rollout.reasons.push(format!("its pods cannot be read: {}", why.reason)),
        Lookup::Absent | Lookup::Pending => {}
    }
    let lines = reasons.into_iter().map(|((_, reason), pods)| match pods.len() {
        1 => format!("{reason} (pod {})", pods[0]),
        many => format!("{reason} (pod {} and {} more)", pods[0], many - 1),
    });
    Rollout {
        reasons: lines.chain(rollout.reasons).collect(),
        ..rollout
    }
}

/// What is said of an object that has no alarm.
fn drift_by_itself(source: &Source, member: &Member) -> String {
    let is_declared = source.members.iter().any(|declared| declared.key == member.key);
    match &member.live {
        Lookup::Unavailable(why) => format!("not compared: {}", why.reason),
        Lookup::Absent | Lookup::Pending => "does not exist".into(),
        Lookup::Present(_) if !is_declared => "only in an unfinished revision".into(),
        Lookup::Present(_) if member.declared.is_none() => "no hand edit".into(),
        Lookup::Present(_) => "matches".into(),
    }
}

fn row(
    key: &ObjectKey,
    api_version: &str,
    otherwise: String,
    rollout: Option<&Rollout>,
    findings: &[Finding],
    mask: &Mask,
) -> ObjectRow {
    let mut own: Vec<_> = findings
        .iter()
        .filter(|it| it.object.as_ref().is_some_and(|(other, _)| other == key))
        .collect();
    own.sort_by_key(|finding| Reverse(finding.severity));
    let alarms = own.iter().filter(|finding| finding.severity.is_alarm()).count();
    let drift = match (own.first(), alarms) {
        (None, _) => otherwise,
        (Some(info), 0) => format!("{} (explained)", info.summary),
        (Some(worst), 1) => worst.summary.clone(),
        (Some(worst), _) => format!("{}, and {} more", worst.summary, alarms - 1),
    };
    ObjectRow {
        object: ObjectName::new(key, api_version),
        alarm: own
            .first()
            .map(|worst| worst.severity)
            .filter(|severity| severity.is_alarm()),
        drift: mask.text(&drift).on_one_line(),
        health: rollout.map_or(Health::Unknown, |rollout| rollout.health),
        rollout: rollout
            .map(|rollout| mask.text(&rollout.state).on_one_line())
            .unwrap_or_default(),
        reasons: rollout
            .iter()
            .flat_map(|rollout| &rollout.reasons)
            .map(|reason| mask.text(reason))
            .collect(),
    }
}
