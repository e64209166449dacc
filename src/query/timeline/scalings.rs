//! The scalings that controllers recorded as events. The steps of one rollout or one scaling share a row.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::{MOST_DETAILS, Objects};
use crate::health::events::{self, Scaling};
use crate::mask::line_of;
use crate::model::Object;
use crate::present::phrases;
use crate::query::context::Context;
use crate::view::{Timeline, TimelineEntry, TimelineKind};

/// Steps that are further apart than this are told apart.
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(2);

struct Step<'a> {
    time: Timestamp,
    scaling: Scaling<'a>,
    event: &'a Object,
}

pub fn add(context: &Context, objects: &Objects, timeline: &mut Timeline) {
    let mut by_workload = BTreeMap::<_, Vec<_>>::new();
    for namespace in super::namespaces(objects) {
        for event in context.cluster.all_events(namespace).present().into_iter().flatten() {
            if let Some((time, scaling)) = events::last_seen(event).zip(events::scaling(event)) {
                by_workload
                    .entry(events::subject(event))
                    .or_default()
                    .push(Step { time, scaling, event });
            }
        }
    }
    for (key, mut steps) in by_workload {
        let Some((subject, member)) = objects.get(&key) else {
            continue;
        };
        // An event's name ends in the nanosecond at which it was made.
        steps.sort_by_key(|step| (step.time, &step.event.key.name));
        for run in steps.chunk_by(|one, next| next.time.duration_since(one.time) <= LONGEST_PAUSE) {
            let (first, last) = (&run[0].scaling, &run[run.len() - 1]);
            let summary = match (first.from, last.scaling.to) {
                _ if run.iter().any(|step| step.scaling.replica_set != first.replica_set) => {
                    line_of!("{} moved pods to another template", key)
                }
                (Some(from), Some(to)) if from == to => {
                    line_of!("{} scaled from {} to {} and back", key, from, first.to.unwrap_or(to))
                }
                (Some(from), Some(to)) => line_of!("{} scaled from {} to {}", key, from, to),
                (None, Some(to)) => line_of!("{} scaled to {}", key, to),
                (_, None) => line_of!("{} had pods deleted by its controller", key),
            };
            let details = run
                .iter()
                .map(|step| subject.mask.text(step.event.body.get("message").text()));
            let entry = subject.entry(last.time, TimelineKind::Change, Some(member), summary);
            timeline.entries.push(TimelineEntry {
                details: phrases::first_lines(details, MOST_DETAILS),
                ..entry
            });
        }
    }
}
