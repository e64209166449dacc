//! A tool says only that a hook failed. The reason is in the hook's logs.

use super::{Diagnosis, Match};
use crate::model::{Fix, Lookup, ObjectKey};
use crate::rules::Check;
use crate::rules::shared::hooks;
use crate::sources::{Member, Via};

#[expect(clippy::unnecessary_wraps, reason = "it is a row of the table")]
pub(super) fn exists(_: &Check, found: &Match) -> Option<Diagnosis> {
    let name = found.get("name");
    Some(Diagnosis {
        summary: format!("hook {name} existed already"),
        cause: format!("The hook {name} was still there from an earlier run."),
        fix: "Add before-hook-creation to its helm.sh/hook-delete-policy, so that Helm deletes the old one first."
            .into(),
    })
}

pub(super) fn of_helm(check: &Check, found: &Match) -> Option<Diagnosis> {
    if found.error.contains(" is invalid: ") {
        return None;
    }
    let event = found.fill("$event$event2");
    let runs_pods = |hook: &&Member| {
        let is_due = hook
            .declared
            .as_ref()
            .is_some_and(|declared| hooks::runs_at(declared, &event));
        is_due && (hook.key.is("batch", "Job") || hook.key.is("", "Pod"))
    };
    let due = check.source.hooks.iter().filter(runs_pods);
    let due: Vec<_> = due
        .map(|hook| Member::named(check.cluster, hook.key.clone(), &hook.api_version, Via::Name))
        .collect();
    // Helm 3.9 names no hook, and after a time-out none has failed.
    let is_named = |hook: &&Member| {
        found
            .error
            .split([' ', '/', '"', ','])
            .any(|word| word == hook.key.name)
    };
    let has_failed = |hook: &&Member| hook.live().is_some_and(hooks::has_failed);
    let is_unfinished = |hook: &&Member| hook.live().is_some_and(|live| !hooks::has_succeeded(live));
    let hook = due
        .iter()
        .find(is_named)
        .or_else(|| due.iter().find(has_failed))
        .or_else(|| due.iter().find(is_unfinished));
    let only = if let [only] = &due[..] { Some(only) } else { None };
    let is_late = ["timed out", "deadline exceeded"]
        .iter()
        .any(|words| found.error.contains(words));
    Some(diagnosis(check, hook.or(only)?, &event, is_late))
}

pub(super) fn of_argo_cd(check: &Check, _: &Match) -> Option<Diagnosis> {
    let mut results = check
        .source
        .application()?
        .body
        .at("status.operationState.syncResult.resources")
        .items()
        .iter();
    let result = results.find(|result| {
        let runs_pods = ["Job", "Pod"].contains(&result.get("kind").text());
        runs_pods && !result.get("hookType").is_zero() && result.get("hookPhase").text() == "Failed"
    })?;
    if result.get("status").text() == "SyncFailed" {
        return None;
    }
    let [group, kind, namespace, name] = ["group", "kind", "namespace", "name"].map(|field| result.get(field).text());
    let api_version = if kind == "Job" { "batch/v1" } else { "v1" };
    let hook = Member::named(
        check.cluster,
        ObjectKey::new(group, kind, namespace, name),
        api_version,
        Via::Name,
    );
    Some(diagnosis(check, &hook, result.get("hookType").text(), false))
}

fn diagnosis(check: &Check, hook: &Member, event: &str, is_late: bool) -> Diagnosis {
    let key = &hook.key;
    let outcome = if is_late { "did not finish in time" } else { "failed" };
    let fix = if matches!(hook.live, Lookup::Absent) {
        Fix::prose(format!(
            "{key} has been deleted, and its logs with it. Take the policy that deletes a failed hook off it, so that \
            `kubectl logs` can show the reason next time."
        ))
    } else {
        let logs = Fix::command(check.kubectl(&["logs"], key, &hook.api_version, &["--all-containers"]));
        let advice = if is_late {
            "If it is only slow, allow it more time with --timeout. If its pod never started, describe that pod."
        } else {
            "The hook runs again at each try, so change what its logs complain of first."
        };
        logs.effect("shows what the hook did, and why it stopped")
            .then_prose(advice)
    };
    Diagnosis {
        summary: format!("hook {key} {outcome}"),
        cause: format!("The {event} hook {key} {outcome}."),
        fix,
    }
}
