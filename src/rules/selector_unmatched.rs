//! Finds Services and disruption budgets that select no pod and no pod template.
//!
//! Many rightly select pods that an operator has yet to make, so it is an alarm only beside a workload that they were
//! evidently meant for.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::fix::Rollback;
use super::shared::next_apply;
use super::shared::pod_labels::{PodIndex, Pods, pods_of};
use super::shared::wording::{only_at_source, place_to_edit};
use super::{Check, Findings};
use crate::diff::Ownership;
use crate::model::{Cause, Fix, Gap, Lookup, ObjectKey, Path, Rule, Selector, Str, Value, WORKLOADS};
use crate::sources::profile;
use crate::sources::{Cluster, Member, Source};

/// Labels that every part of a release has, so that sharing one says nothing.
const COMMON_LABELS: &[&str] = &[
    "app.kubernetes.io/instance",
    "app.kubernetes.io/managed-by",
    "app.kubernetes.io/part-of",
    "app.kubernetes.io/version",
    "heritage",
    "release",
];

/// Labels whose value changes from one version of a workload to the next.
const VERSION_LABELS: &[&str] = &["app.kubernetes.io/version", "chart", "helm.sh/chart", "version"];

pub(super) fn check(check: &Check, findings: &mut Findings) {
    let mut by_namespace = HashMap::<_, Vec<_>>::default();
    for member in check.source.all_members() {
        by_namespace.entry(&member.key.namespace).or_default().push(member);
    }
    let mut by_namespace: Vec<_> = by_namespace.into_iter().collect();
    by_namespace.sort_by_key(|(namespace, _)| *namespace);
    for (name, members) in by_namespace {
        let namespace = Namespace::new(check, name, members);
        for member in namespace.current() {
            let Some(selector) = selector(&member.key, namespace.body(member)) else {
                continue;
            };
            if namespace.own.selected_by(&selector).next().is_none()
                && findings.account_for(Rule::SelectorUnmatched, &member.key, &Path::default())
            {
                judge(check, &namespace, member, &selector, findings);
            }
        }
    }
}

/// What one namespace holds, read once for all of a source's selectors there.
struct Namespace<'a> {
    cluster: &'a dyn Cluster,
    source: &'a Source<'a>,
    name: &'a str,
    members: Vec<&'a Member<'a>>,
    is_file: bool,
    /// The source's own workloads.
    own: PodIndex<'a>,
    /// The source's workloads as their manifests have them, those that do not exist included.
    declared: OnceCell<PodIndex<'a>>,
    has_operator: OnceCell<bool>,
    /// Every pod and pod template.
    live: OnceCell<Lookup<PodIndex<'a>>>,
    /// The workloads that some Service selects, and those that some budget does.
    selected: [OnceCell<HashSet<&'a ObjectKey>>; 2],
}

impl<'a> Namespace<'a> {
    fn new(check: &Check<'a>, name: &'a str, members: Vec<&'a Member<'a>>) -> Self {
        let is_file = check.source.is_proposed();
        let (own, declared, has_operator, live, selected) = Default::default();
        let mut namespace = Namespace {
            cluster: check.cluster,
            source: check.source,
            name,
            members,
            is_file,
            own,
            declared,
            has_operator,
            live,
            selected,
        };
        namespace.own = namespace
            .current()
            .filter_map(|it| pods_of(&it.key, namespace.body(it)))
            .collect();
        namespace
    }

    /// The members to judge by: all of them for files, which say what will be, and those that exist for any other
    /// source.
    fn current(&self) -> impl Iterator<Item = &'a Member<'a>> {
        self.members
            .iter()
            .copied()
            .filter(|member| self.is_file || member.live().is_some())
    }

    fn body(&self, member: &'a Member) -> &'a Value {
        match member.live() {
            Some(live) if !self.is_file => &live.body,
            _ => member.body(),
        }
    }

    /// The objects of a kind, less those that the files will replace.
    fn list(&self, group: &str, kind: &str) -> Vec<(&'a ObjectKey, &'a Value)> {
        let is_replaced = |key: &ObjectKey| self.is_file && self.source.members.contains(key);
        let objects = self
            .cluster
            .list(group, kind, self.name)
            .present()
            .into_iter()
            .flatten();
        objects
            .filter(|object| !is_replaced(&object.key))
            .map(|object| (&object.key, &object.body))
            .collect()
    }

    fn live(&self) -> &Lookup<PodIndex<'a>> {
        self.live.get_or_init(|| {
            if matches!(self.cluster.discovery(), Lookup::Absent) {
                return Lookup::Present(PodIndex::default());
            }
            let kinds = WORKLOADS
                .iter()
                .filter(|(_, kind)| *kind != "ReplicaSet")
                .chain(&[("argoproj.io", "Rollout")]);
            let workloads: Vec<_> = kinds.flat_map(|(group, kind)| self.list(group, kind)).collect();
            let templates = workloads.into_iter().filter_map(|(key, body)| pods_of(key, body));
            let pods = self.cluster.list_metadata("", "Pod", self.name);
            let pods = pods.and_then(|pods| self.cluster.confirm_whole_list("Pod").map(|()| pods));
            pods.map(|pods| {
                templates
                    .chain(pods.iter().map(|pod| Pods {
                        owner: &pod.key,
                        labels: pod.labels(),
                    }))
                    .collect()
            })
        })
    }

    /// The workloads that the selector would select, were all as declared.
    fn declared_targets(&self, selector: &Selector) -> impl Iterator<Item = &'a Member<'a>> {
        let declared = self
            .members
            .iter()
            .filter(|member| !self.is_file && member.declared.is_some());
        let index = self
            .declared
            .get_or_init(|| declared.filter_map(|it| pods_of(&it.key, it.body())).collect());
        index.selected_by(selector).filter_map(|pods| {
            self.source
                .members
                .find(pods.owner)
                .or(self.source.wanted().find(pods.owner))
        })
    }

    /// The workloads that a selector of this source may have been meant for.
    fn candidates(&self) -> &PodIndex<'a> {
        match self.live() {
            // What kubectl applied together is unknown, so any neighbour counts.
            Lookup::Present(live) if self.source.profile().membership == profile::Membership::Namespace => live,
            _ => &self.own,
        }
    }

    /// Whether another object of the same kind as `peer` selects the workload.
    fn is_selected(&self, workload: &ObjectKey, peer: &ObjectKey) -> bool {
        let selected = self.selected[usize::from(peer.kind == "Service")].get_or_init(|| {
            let declared = self
                .current()
                .filter(|it| it.key.kind == peer.kind)
                .map(|it| (&it.key, self.body(it)));
            let peers = self.list(&peer.group, &peer.kind).into_iter().chain(declared);
            let selectors: Vec<_> = peers.filter_map(|(key, body)| selector(key, body)).collect();
            selectors
                .iter()
                .flat_map(|it| self.candidates().selected_by(it))
                .map(|pods| pods.owner)
                .collect()
        });
        selected.contains(workload)
    }

    /// Whether the source runs an operator, which may make the pods later.
    fn has_operator(&self) -> bool {
        let may_create_pods = |rule: &Value| {
            let has = |field, words: &[&str]| rule.get(field).items().iter().any(|it| words.contains(&it.text()));
            has("verbs", &["create", "*"])
                && has("resources", &["pods", "deployments", "statefulsets", "daemonsets", "*"])
        };
        let belongs_to_operator = |member: &Member| {
            let is_custom_workload = !member.key.is_built_in() && !member.body().at("spec.replicas").is_null();
            member.key.is_definition()
                || is_custom_workload
                || member.body().get("rules").items().iter().any(may_create_pods)
        };
        *self
            .has_operator
            .get_or_init(|| self.source.all_members().any(belongs_to_operator))
    }
}

fn judge<'a>(
    check: &Check,
    namespace: &Namespace<'a>,
    member: &'a Member<'a>,
    selector: &Selector,
    findings: &mut Findings,
) {
    let (cluster, source, key) = (namespace.cluster, namespace.source, &member.key);
    match namespace.live() {
        Lookup::Present(live) if live.selected_by(selector).next().is_none() => {}
        Lookup::Unavailable(why)
            if why.cause == Cause::Forbidden && meant_for(namespace, member, selector).is_some() =>
        {
            let advice = format!("{key} selects none of its release's workloads, and may select no pod at all.");
            let what = format!("Pods in namespace \"{}\"", key.namespace);
            return cluster.report_gap(
                why,
                Gap {
                    what,
                    reason: why.reason.clone(),
                    advice: Some(advice),
                },
            );
        }
        _ => return,
    }

    let path = Path::of("spec.selector");
    let shown = path.find(namespace.body(member));
    let noun = if key.kind == "Service" { "Service" } else { "budget" };
    let message = format!("{key} selects no pod and no pod template in its namespace.");
    let finding = findings.report(
        Rule::SelectorUnmatched,
        format!("{noun} {} selects no pods", key.name),
        message,
    );
    let (desired, live) = if namespace.is_file {
        (shown, None)
    } else {
        (None, shown)
    };
    finding.at(member, &path).values(desired, live).time = source.applied;

    if let Some(absent) = namespace
        .declared_targets(selector)
        .find(|it| matches!(it.live, Lookup::Absent))
    {
        return finding.downgrade_to_info(
            "Note",
            format!("It would select the pods of {}, which does not exist.", absent.key),
        );
    }
    let Some(Pods { owner, labels }) = meant_for(namespace, member, selector) else {
        let reason = "No workload here looks meant for it; an operator or another source may make its pods.";
        return finding.downgrade_to_info("Harmless", reason);
    };
    let difference = |key: &Str| match labels.get(key) {
        Value::Null => format!("no label {key}"),
        value => format!("{key}={value}"),
    };
    let differences: Vec<_> = selector.unmet(labels).map(difference).collect();
    finding.note(
        "Nearest",
        format!("The pods of {owner} have {}.", differences.join(" and ")),
    );
    if let Some(fix) = restore_selector(check, &member.key, labels) {
        finding.fix(fix);
        finding.is_first_aid = true;
        return;
    }
    let (place, warning) = (place_to_edit(source, member), only_at_source(source));
    finding.fix(format!(
        "If it is meant for {owner}, make its selector match those pods in {place}.{warning}"
    ));
}

/// Returns the fix for a Service whose deployed manifest does select these pods, and to which a later revision gave
/// another selector.
fn restore_selector(check: &Check, key: &ObjectKey, labels: &Value) -> Option<Fix> {
    let source = check.source;
    if !key.is("", "Service") || source.release.is_none() || source.controller.is_some() || source.is_proposed() {
        return None;
    }
    let service = source.members.find(key)?;
    let declared = service.body().at("spec.selector");
    if declared.is_zero() || !Selector::from_labels(declared).matches(labels) {
        return None;
    }
    // Whoever else wrote the selector may need it so, and an edit by hand has a finding of its own.
    let owners = Ownership::of(service.live()?).owners(&Path::of("spec.selector"));
    if !owners.only(|manager| source.is_applier(manager)) {
        return None;
    }
    // A rollback takes out only what the newest revision declares.
    let newest = source.wanted().find(key)?.body().at("spec.selector");
    if newest == service.live()?.body.at("spec.selector")
        && let Rollback::Safe(rollback) = check.rollback()
    {
        return Some(rollback.effect(format!("gives {key} its pods back")));
    }
    let patch = format!(
        r#"[{{"op":"replace","path":"/spec/selector","value":{}}}]"#,
        declared.to_json()
    );
    let command = check.kubectl(&["patch"], key, &service.api_version, &["--type", "json", "-p", &patch]);
    let fix = Fix::command(command).effect("puts the selector of the deployed revision back, and restarts nothing");
    Some(if next_apply::can_conflict(source) {
        fix.effect(next_apply::KUBECTL_OWNS_IT)
    } else {
        fix
    })
}

/// The workload that the selector was evidently meant for.
fn meant_for<'a>(namespace: &Namespace<'a>, member: &'a Member<'a>, wanted: &Selector) -> Option<Pods<'a>> {
    let key = &member.key;
    // Where one side was edited, the manifests tell.
    if let Some(declared) = selector(key, member.body())
        && let Some(workload) = namespace.declared_targets(&declared).next()
    {
        return pods_of(&workload.key, namespace.body(workload));
    }
    let is_meant = |pods: &Pods| {
        // A pod under two budgets cannot be evicted at all, so a budget is never meant for one that has another.
        let is_selected = namespace.is_selected(pods.owner, key);
        if is_selected && key.kind != "Service" || pods.owner.group == "batch" {
            return false;
        }
        let has_every_key = wanted.keys().all(|key| !pods.labels.get(key).is_null());
        if is_selected && !has_every_key {
            return false;
        }
        pods.owner.name == key.name || is_near_miss(wanted, pods.labels) || has_every_key && !namespace.has_operator()
    };
    let distance = |pods: &Pods| (wanted.unmet(pods.labels).count(), pods.owner.kind == "Pod");
    let namesake = namespace
        .candidates()
        .named(&key.name)
        .filter(is_meant)
        .min_by_key(distance);
    namesake.or_else(|| namespace.candidates().iter().filter(is_meant).min_by_key(distance))
}

/// Whether the pods bear a name that the selector asks for, under any key, and no label that says they are others.
fn is_near_miss(selector: &Selector, labels: &Value) -> bool {
    let is_telling = |key: &Str| !COMMON_LABELS.contains(&key.as_str());
    let has_value = |wanted: &Str| {
        labels
            .entries()
            .any(|(key, value)| is_telling(key) && value.text() == *wanted)
    };
    let is_contradicted = |key: &Str| !labels.get(key).is_null() && !VERSION_LABELS.contains(&key.as_str());
    selector
        .wanted()
        .any(|(key, value)| is_telling(key) && has_value(value))
        && !selector.unmet(labels).any(is_contradicted)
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
