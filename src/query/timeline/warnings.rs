//! Warning events of the declared objects, and of the pods, ReplicaSets and Jobs that they make.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;

use super::Objects;
use crate::health::events::{last_seen, makers, reference, subject};
use crate::mask::{self, Text, line_of};
use crate::model::{Lookup, Object, ObjectKey};
use crate::query::context::Context;
use crate::query::{Result, arrived};
use crate::sources::Cluster;
use crate::view::{Timeline, TimelineEntry, TimelineKind};

/// The most messages that one entry shows. Pods that fail for one reason mostly differ in no more than their names.
const MOST_MESSAGES: usize = 3;

pub fn add(context: &Context, objects: &Objects, start: Timestamp, timeline: &mut Timeline) -> Result<()> {
    let (mut warnings, mut refusals) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for namespace in super::namespaces(objects) {
        match events(context, namespace) {
            Lookup::Present(found) => warnings.extend(found),
            Lookup::Unavailable(why) => refusals
                .entry(why.reason.clone())
                .or_default()
                .push(Text::name(namespace)),
            Lookup::Absent | Lookup::Pending => {}
        }
    }
    arrived(context)?;
    for (reason, namespaces) in refusals {
        timeline.notes.push(line_of!(
            "Warning events in {} are left out: {}.",
            Text::some_of(namespaces, 3),
            mask::text(&reason)
        ));
    }

    // The pods of one workload fail alike, and an event is made anew for each.
    let mut alike = HashMap::<_, Vec<_>>::default();
    for (event, about) in warnings {
        let owner = about.iter().find_map(|key| objects.get_key_value(key));
        let time = last_seen(event).filter(|time| *time >= start);
        let Some(((key, _), time)) = owner.zip(time) else {
            continue;
        };
        let name = event.body.at("involvedObject.name").text();
        let message = event.body.get("message").text();
        let is_of_pod = event.body.at("involvedObject.kind").text() == "Pod";
        let gist = if is_of_pod || name.is_empty() {
            String::new()
        } else {
            message.replace(name, "")
        };
        alike
            .entry((*key, event.body.get("reason").text(), gist))
            .or_default()
            .push((time, name, event));
    }
    for ((key, reason, _), mut events) in alike {
        events.sort_by_key(|(time, name, _)| std::cmp::Reverse((*time, *name)));
        let ((subject, member), (time, _, latest)) = (objects[key], events[0]);
        let message = subject.mask.text(latest.body.get("message").text().trim());
        let summary = line_of!("{}: {}", subject.mask.text(reason), message.first_line());
        let times = |event: &Object| {
            event
                .body
                .at("series.count")
                .as_int()
                .or(event.body.get("count").as_int())
                .unwrap_or(1)
        };
        let times: i64 = events
            .iter()
            .map(|(.., event)| times(event).max(1))
            .fold(0, i64::saturating_add);
        let names = Text::some_of(events.iter().map(|(_, name, _)| Text::name(name)), 3);
        let kind = Text::name(latest.body.at("involvedObject.kind").text());
        let tally = line_of!(
            "{} on {} {}",
            if times == 1 {
                "Once".into()
            } else {
                line_of!("{} times", times)
            },
            kind,
            names
        );
        let messages = events
            .iter()
            .map(|(.., event)| subject.mask.text(event.body.get("message").text().trim()));
        let mut details = Vec::new();
        for message in messages {
            if details.len() < MOST_MESSAGES && !details.contains(&message) {
                details.push(message);
            }
        }
        details.push(tally);
        let entry = subject.entry(time, TimelineKind::Warning, Some(member), summary);
        timeline.entries.push(TimelineEntry { details, ..entry });
    }
    Ok(())
}

/// The namespace's warnings, each with the object that it is about and then whatever may have made that.
pub fn events<'c>(context: &'c Context, namespace: &str) -> Lookup<Vec<(&'c Object, Vec<ObjectKey>)>> {
    context.cluster.all_events(namespace).map(|mut events| {
        events.retain(|event| event.body.get("type").text() == "Warning");
        let is_of_pod = |event: &&Object| event.body.at("involvedObject.kind").text() == "Pod";
        let pods = events
            .iter()
            .any(is_of_pod)
            .then(|| context.cluster.list_metadata("", "Pod", namespace).present());
        let pods: HashMap<_, _> = pods
            .flatten()
            .into_iter()
            .flatten()
            .map(|pod| (&pod.key, pod))
            .collect();
        let with_makers = |event: &'c Object| {
            let key = subject(event);
            let owner = pods.get(&key).map(|pod| pod.controller());
            let direct = owner.map_or_else(
                || makers(&key),
                |owner| Vec::from_iter(owner.map(|it| reference(it, namespace))),
            );
            let indirect: Vec<_> = direct.iter().flat_map(makers).collect();
            (event, [vec![key], direct, indirect].concat())
        };
        events.into_iter().map(with_makers).collect()
    })
}
