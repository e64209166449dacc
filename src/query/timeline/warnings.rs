//! Warning events of the declared objects, and of the pods, ReplicaSets and Jobs that they make.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use jiff::Timestamp;

use super::Objects;
use crate::health::last_seen;
use crate::mask::{self, Text, line_of};
use crate::model::{Lookup, Object, ObjectKey, Value, split_api_version};
use crate::query::context::Context;
use crate::query::{Result, arrived};
use crate::sources::Cluster;
use crate::view::{Timeline, TimelineEntry, TimelineKind};

/// The characters of the hashes and random suffixes in generated names.
const GENERATED: &str = "bcdfghjklmnpqrstvwxz2456789";

pub fn add(context: &Context, objects: &Objects, start: Timestamp, timeline: &mut Timeline) -> Result<()> {
    let namespaces: BTreeSet<_> = objects.keys().map(|key| &*key.namespace).filter(|it| !it.is_empty()).collect();
    let (mut warnings, mut refusals) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for namespace in namespaces {
        match events(context, namespace) {
            Lookup::Present(found) => warnings.extend(found),
            Lookup::Unavailable(why) => refusals.entry(why.reason.clone()).or_default().push(Text::name(namespace)),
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
        let Some(((key, _), time)) = owner.zip(time) else { continue };
        let name = event.body.at("involvedObject.name").text();
        let message = event.body.get("message").text();
        let gist = if name.is_empty() { message.into() } else { message.replace(name, "") };
        alike.entry((*key, event.body.get("reason").text(), gist)).or_default().push((time, name, event));
    }
    for ((key, reason, _), mut events) in alike {
        events.sort_by_key(|(time, name, _)| std::cmp::Reverse((*time, *name)));
        let ((subject, member), (time, _, latest)) = (objects[key], events[0]);
        let message = subject.mask.text(latest.body.get("message").text().trim());
        let summary = line_of!("{}: {}", subject.mask.text(reason), message.first_line());
        let times =
            |event: &Object| event.body.at("series.count").as_int().or(event.body.get("count").as_int()).unwrap_or(1);
        let times: i64 = events.iter().map(|(.., event)| times(event).max(1)).fold(0, i64::saturating_add);
        let names = Text::some_of(events.iter().map(|(_, name, _)| Text::name(name)), 3);
        let kind = Text::name(latest.body.at("involvedObject.kind").text());
        let tally =
            line_of!("{} on {} {}", if times == 1 { "Once".into() } else { line_of!("{} times", times) }, kind, names);
        let entry = subject.entry(time, TimelineKind::Warning, Some(member), summary);
        timeline.entries.push(TimelineEntry { details: vec![message, tally], ..entry });
    }
    Ok(())
}

/// The namespace's warnings, each with the object that it is about and then whatever may have made that.
pub fn events<'c>(context: &'c Context, namespace: &str) -> Lookup<Vec<(&'c Object, Vec<ObjectKey>)>> {
    context.cluster.events(namespace).map(|mut events| {
        events.retain(|event| event.body.get("type").text() == "Warning");
        let is_of_pod = |event: &&Object| event.body.at("involvedObject.kind").text() == "Pod";
        let pods = events.iter().any(is_of_pod).then(|| context.cluster.list_metadata("", "Pod", namespace).present());
        let pods: HashMap<_, _> = pods.flatten().into_iter().flatten().map(|pod| (&pod.key, pod)).collect();
        let with_makers = |event: &'c Object| {
            let about = event.body.get("involvedObject");
            let key = reference(about, about.get("namespace").non_empty().unwrap_or(namespace));
            let owner = pods.get(&key).map(|pod| pod.controller());
            let direct =
                owner.map_or_else(|| makers(&key), |owner| Vec::from_iter(owner.map(|it| reference(it, namespace))));
            let indirect: Vec<_> = direct.iter().flat_map(makers).collect();
            (event, [vec![key], direct, indirect].concat())
        };
        events.into_iter().map(with_makers).collect()
    })
}

fn reference(to: &Value, namespace: &str) -> ObjectKey {
    ObjectKey::new(
        split_api_version(to.get("apiVersion").text()).0,
        to.get("kind").text(),
        namespace,
        to.get("name").text(),
    )
}

/// What can have made an object of this name. An event outlives its pod, so the name may be all there is.
fn makers(key: &ObjectKey) -> Vec<ObjectKey> {
    let Some((name, suffix)) = key.name.rsplit_once('-') else { return Vec::new() };
    let is_number = suffix.bytes().all(|byte| byte.is_ascii_digit());
    let is_generated = suffix.chars().all(|c| GENERATED.contains(c));
    let kinds: &[_] = match (&*key.group, &*key.kind) {
        ("", "Pod") if is_generated && suffix.len() == 5 => {
            &[("apps", "ReplicaSet"), ("apps", "DaemonSet"), ("batch", "Job")]
        }
        ("", "Pod") if is_number => &[("apps", "StatefulSet")],
        ("apps", "ReplicaSet") if is_generated => &[("apps", "Deployment")],
        ("batch", "Job") if is_number => &[("batch", "CronJob")],
        _ => &[],
    };
    kinds.iter().map(|(group, kind)| ObjectKey::new(group, kind, &key.namespace, name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pod_is_traced_to_its_deployment_and_not_to_one_whose_name_it_only_starts_with() {
        let deployments = |pod| {
            let all = makers(&ObjectKey::new("", "Pod", "shop", pod)).iter().flat_map(makers).collect::<Vec<_>>();
            all.into_iter().filter(|key| key.kind == "Deployment").map(|key| key.name).collect::<Vec<_>>()
        };
        assert_eq!(deployments("web-api-7d9f8b6c54-x7k2p"), ["web-api"]);
        assert!(deployments("web-agent-x7k2p").is_empty());
    }
}
