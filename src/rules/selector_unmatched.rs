//! Finds Services and disruption budgets that select no pod and no pod template.
//!
//! Many rightly select pods that an operator has yet to make, so it is an alarm only beside a workload that they were
//! evidently meant for.

use super::shared::wording::{only_at_source, place_to_edit};
use super::{Check, Findings};
use crate::model::{Lookup, ObjectKey, Path, Rule, Selector, SourceKind, Value, WORKLOADS};
use crate::sources::Member;

/// Controllers add these to pods, so no template has them.
const ADDED_TO_PODS: &[&str] = &[
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "controller-revision-hash",
    "pod-template-hash",
    "rollouts-pod-template-hash",
    "job-name",
    "batch.kubernetes.io/job-name",
];

/// A workload or a pod, and the labels of its pods.
type Pods<'a> = (&'a ObjectKey, &'a Value);

pub(super) fn check(check: &Check, findings: &mut Findings) {
    let is_file = check.source.id.kind == SourceKind::File;
    // Files say what will be; any other source is judged by what is.
    let body = |member: &'_ Member<'_>| -> bool { is_file || member.live().is_some() };
    let members = || check.source.all_members().filter(|member| body(member));
    let own: Vec<_> = members().filter_map(|member| pods(&member.key, current(member, is_file))).collect();
    for member in members() {
        let Some(selector) = selector(&member.key, current(member, is_file)) else { continue };
        let namespace = &member.key.namespace;
        let is_matched = own.iter().any(|(key, labels)| key.namespace == *namespace && selects(&selector, labels));
        if !is_matched && findings.account_for(Rule::SelectorUnmatched, &member.key, &Path::default()) {
            judge(check, member, &selector, &own, findings);
        }
    }
}

fn judge(check: &Check, member: &Member, selector: &Selector, own: &[Pods], findings: &mut Findings) {
    let (source, key) = (check.source, &member.key);
    let is_file = source.id.kind == SourceKind::File;
    let Some(mut neighbours) = live_pods(check, &key.namespace) else { return };
    // The files' version of a workload replaces the live one.
    neighbours.retain(|(workload, _)| !is_file || !source.declares(workload));
    if neighbours.iter().any(|(_, labels)| selects(selector, labels)) {
        return;
    }

    let peers = check.cluster.list(&key.group, &key.kind, &key.namespace).present().unwrap_or_default();
    let peers = peers.iter().map(|peer| (&peer.key, &peer.body)).filter(|(peer, _)| !is_file || !source.declares(peer));
    let declared = source.all_members().filter(|peer| peer.key.kind == key.kind && peer.key.namespace == key.namespace);
    let peers: Vec<_> = peers
        .chain(declared.map(|peer| (&peer.key, current(peer, is_file))))
        .filter_map(|(peer, body)| self::selector(peer, body))
        .collect();
    let has_every_key = |labels: &Value| selector.keys().all(|key| !labels.get(key).is_null());
    let is_unselected =
        |(workload, labels): &Pods| workload.group != "batch" && !peers.iter().any(|peer| selects(peer, labels));
    let candidates = if source.id.kind == SourceKind::Kubectl { &neighbours[..] } else { own };
    // A pod under two budgets cannot be evicted at all, so a budget is never meant for one that has another.
    let is_free = |labels: &Value| key.kind == "Service" || !peers.iter().any(|peer| selects(peer, labels));
    let candidates = candidates.iter().filter(|pods| {
        pods.0.namespace == key.namespace && (has_every_key(pods.1) && is_free(pods.1) || is_unselected(pods))
    });
    let meant = candidates.min_by_key(|(workload, labels)| {
        (selector.unmet(labels).count(), workload.name != key.name, workload.kind == "Pod")
    });

    let path = Path::of("spec.selector");
    let shown = path.find(current(member, is_file));
    let noun = if key.kind == "Service" { "Service" } else { "budget" };
    let message = format!("{key} selects no pod and no pod template in its namespace.");
    let finding = findings
        .report(Rule::SelectorUnmatched, format!("{noun} {} selects no pods", key.name), message)
        .at(member, &path);
    finding.values(shown.filter(|_| is_file), shown.filter(|_| !is_file)).time = source.applied;
    let absent =
        source.all_members().filter(|it| matches!(it.live, Lookup::Absent) && it.key.namespace == key.namespace);
    match (absent.filter_map(|it| pods(&it.key, it.body())).find(|(_, labels)| selects(selector, labels)), meant) {
        (Some((workload, _)), _) => {
            finding.excuse("Note", format!("It would select the pods of {workload}, which does not exist."));
        }
        (None, None) => finding.excuse(
            "Harmless",
            "No workload here looks meant for it; an operator or another source may make its pods.",
        ),
        (None, Some((workload, labels))) => {
            let difference = |key: &crate::model::Str| match labels.get(key) {
                Value::Null => format!("no label {key}"),
                value => format!("{key}={value}"),
            };
            let differences: Vec<_> = selector.unmet(labels).map(difference).collect();
            finding.note("Nearest", format!("The pods of {workload} have {}.", differences.join(" and ")));
            finding.fix(format!(
                "Make the selector match the pods of {workload} in {}.{}",
                place_to_edit(source, member),
                only_at_source(source)
            ));
        }
    }
}

/// Every pod and pod template in the namespace. None where pods cannot be seen, so that nothing can be said.
fn live_pods<'a>(check: &Check<'a>, namespace: &str) -> Option<Vec<Pods<'a>>> {
    let cluster = check.cluster;
    if matches!(cluster.discovery(), Lookup::Absent) {
        return Some(Vec::new());
    }
    let workloads = WORKLOADS.iter().filter(|(_, kind)| *kind != "ReplicaSet").chain(&[("argoproj.io", "Rollout")]);
    let workloads: Vec<_> =
        workloads.filter_map(|(group, kind)| cluster.list(group, kind, namespace).present()).flatten().collect();
    let live = cluster.list_metadata("", "Pod", namespace).present().filter(|_| !cluster.is_dump())?;
    let templates = workloads.into_iter().filter_map(|workload| pods(&workload.key, &workload.body));
    Some(templates.chain(live.into_iter().map(|pod| (&pod.key, pod.labels()))).collect())
}

fn current<'a>(member: &'a Member, is_file: bool) -> &'a Value {
    member.live().filter(|_| !is_file).map_or(member.body(), |live| &live.body)
}

fn pods<'a>(key: &'a ObjectKey, body: &'a Value) -> Option<Pods<'a>> {
    key.pod_template(body).map(|(_, template)| (key, template.at("metadata.labels")))
}

fn selector(key: &ObjectKey, body: &Value) -> Option<Selector> {
    let spec = body.get("spec");
    let selector = match (&*key.group, &*key.kind) {
        ("", "Service") if spec.get("type").text() != "ExternalName" => Selector::from_labels(spec.get("selector")),
        ("policy", "PodDisruptionBudget") => Selector::from_spec(spec.get("selector")),
        _ => return None,
    };
    (!selector.is_empty()).then_some(selector)
}

fn selects(selector: &Selector, labels: &Value) -> bool {
    selector.unmet(labels).all(|key| ADDED_TO_PODS.contains(&key.as_str()) && labels.get(key).is_null())
}
