//! What the source's own tool says of its workloads: Argo CD's Degraded, and a wait that timed out.

use super::outage::Evidence;
use crate::health::{self, Health};
use crate::model::{Finding, Fix, Object, Rule, Value, some_of};
use crate::rules::{Check, Findings};
use crate::sources::{Member, argocd};

/// How Helm and Flux say that they stopped waiting.
const TIME_OUTS: &[&str] = &["timed out waiting", "deadline exceeded", "timeout waiting"];

/// Reports what Argo CD finds degraded. Argo CD has health checks for kinds that keep no standard conditions, and sees
/// into other clusters.
pub fn check_argo_cd(check: &Check, findings: &mut Findings) {
    let Some(application) = check.source.application() else {
        return;
    };
    let (status, id) = (application.body.get("status"), &check.source.id);
    if !is_degraded(status) {
        return;
    }
    let is_failing = |finding: &&Finding| finding.rule == Rule::WorkloadFailing;
    let reported: Vec<_> = findings
        .so_far()
        .iter()
        .filter(is_failing)
        .filter_map(Finding::key)
        .cloned()
        .collect();
    let listed = status
        .get("resources")
        .items()
        .iter()
        .filter(|it| !it.get("hook").is_true());
    let degraded: Vec<_> = argocd::resources(application)
        .zip(listed)
        .filter(|(_, entry)| is_degraded(entry))
        .collect();
    let ask_argo_cd = || format!("See what is unhealthy, in Argo CD's UI or with `argocd app get {id}`.");
    if degraded.is_empty() && reported.is_empty() {
        report_degraded(&format!("Application {}", id.name), status, status, findings).fix(ask_argo_cd());
    }
    for (resource, entry) in degraded
        .into_iter()
        .filter(|(resource, _)| !reported.contains(&resource.key))
    {
        let finding = report_degraded(&resource.key.to_string(), entry, status, findings);
        match check.source.members.find(&resource.key).and_then(Member::live) {
            Some(live) => finding.fix(Fix::command(check.describe(live)).effect("shows its status and events")),
            None => finding.fix(ask_argo_cd()),
        };
        finding.object = Some((resource.key, resource.api_version));
    }
}

fn is_degraded(holder: &Value) -> bool {
    holder.at("health.status").text() == "Degraded"
}

fn report_degraded<'f>(subject: &str, holder: &Value, status: &Value, findings: &'f mut Findings) -> &'f mut Finding {
    let message = format!("Argo CD reports {subject} as Degraded.");
    let finding = findings.report(Rule::WorkloadFailing, format!("{subject} is Degraded"), message);
    finding.notes.extend(
        holder
            .at("health.message")
            .non_empty()
            .map(|said| ("Argo said", said.into())),
    );
    finding.time = status.at("health.lastTransitionTime").time();
    finding
}

/// Says what an apply that timed out was waiting for. Helm 3 does not say what it waited for, so that is taken to be
/// what is still not ready.
pub fn explain_time_out(check: &Check, findings: &mut Findings) {
    let Some(failure) = &check.source.failure else { return };
    let is_wait = |said: &str| TIME_OUTS.iter().any(|words| said.contains(words)) && !is_of_hook(said);
    if !failure.said.iter().any(|(_, said)| is_wait(said)) {
        return;
    }
    let health = |object: &Object| health::rollout(object).health;
    let mut unready: Vec<_> = check
        .wanted()
        .iter()
        .filter(|it| matches!(health(it.live), Health::Progressing | Health::Failing))
        .collect();
    let is_failing = |object: &Object| {
        findings
            .so_far()
            .iter()
            .any(|it| it.rule == Rule::WorkloadFailing && it.key() == Some(&object.key))
    };
    unready.sort_by_key(|object| !is_failing(object.live));
    let (Some(first), Some(finding)) = (
        unready.first(),
        findings.iter_mut().find(|it| it.rule == Rule::ReleaseFailed),
    ) else {
        return;
    };
    let awaited = some_of(unready.iter().map(|object| describe(check, object.live)), 3);
    finding.note("Waited for", awaited);
    if finding.object.is_none() {
        finding.on(first.member);
    }
}

fn is_of_hook(said: &str) -> bool {
    ["hooks failed", "failed pre-", "failed post-"]
        .iter()
        .any(|words| said.contains(words))
}

/// Describes an object and its state, as in `Deployment web (0 of 2 ready; ImagePullBackOff)`.
fn describe(check: &Check, object: &Object) -> String {
    let mut parts = vec![health::rollout(object).state];
    if health::pod_selector(object).is_some() {
        parts.extend(
            Evidence::read(check.cluster, object)
                .troubles()
                .into_iter()
                .next()
                .map(|trouble| trouble.reason),
        );
    }
    format!("{} ({})", object.key, parts.join("; "))
}
