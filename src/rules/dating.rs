//! Dates a scaling and a deletion from events, since neither leaves a time on the object.

use jiff::Timestamp;

use super::{Check, Findings};
use crate::health::events;
use crate::model::{Cause, Lookup, Object, ObjectKey, Rule, Value};

pub(super) fn from_events(check: &Check, findings: &mut Findings) {
    if check.source.is_proposed() || !check.source.is_deployed {
        return;
    }
    for finding in findings
        .iter_mut()
        .filter(|it| it.time.is_none() && it.severity.is_alarm())
    {
        let Some(key) = finding.key().filter(|key| !key.namespace.is_empty()) else {
            continue;
        };
        if finding.rule == Rule::DriftMissing {
            finding.time = deleted(key, &events_since_apply(check, key));
        } else if finding.is_scaling() {
            finding.time = scaled(key, finding.live.as_ref(), &events_since_apply(check, key));
        }
    }
}

fn events_since_apply<'a>(check: &Check<'a>, key: &ObjectKey) -> Vec<&'a Object> {
    let found = check.cluster.events(&key.namespace);
    // The finding is whole without its time.
    if let Lookup::Unavailable(why) = &found
        && why.cause != Cause::Unreachable
    {
        check.cluster.mark_reported(why);
    }
    let applied = check.source.applied.map(Timestamp::as_second);
    let is_later = |event: &&Object| events::last_seen(event).map(Timestamp::as_second) >= applied;
    found.present().into_iter().flatten().filter(is_later).collect()
}

fn scaled(key: &ObjectKey, replicas: Option<&Value>, all: &[&Object]) -> Option<Timestamp> {
    let is_to_live = |event: &Object| {
        events::scaling(event)
            .is_some_and(|scaling| scaling.to.is_none() || scaling.to == replicas.and_then(Value::as_int))
    };
    let own = all
        .iter()
        .filter(|event| events::subject(event) == *key && is_to_live(event));
    own.filter_map(|event| events::last_seen(event)).max()
}

/// When the object was deleted, going by the Events. A workload's pods are stopped when it goes. Anything else is
/// missed by the first pod that needs it.
fn deleted(key: &ObjectKey, all: &[&Object]) -> Option<Timestamp> {
    let is_of_its_pod = |event: &Object| {
        let direct = events::makers(&events::subject(event));
        direct.contains(key) || direct.iter().flat_map(events::makers).any(|maker| maker == *key)
    };
    let stops = all
        .iter()
        .filter(|event| event.body.get("reason").text() == "Killing" && is_of_its_pod(event));
    let complaint = format!("{} \"{}\" not found", key.kind.to_lowercase(), key.name);
    let complaints = all
        .iter()
        .filter(|event| event.body.get("message").text().contains(&complaint));
    let first_complaint = complaints
        .filter_map(|event| event.body.get("firstTimestamp").time())
        .min();
    stops
        .filter_map(|event| events::last_seen(event))
        .max()
        .or(first_complaint)
}
