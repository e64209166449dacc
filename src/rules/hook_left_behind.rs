//! Finds the object of an upgrade hook that still exists, where Helm will not delete it before it runs the hook again.
//!
//! A hook whose policy is only `hook-succeeded` stays when it fails. A rollback makes the release look healthy, and
//! the next upgrade stops at `already exists`. Add `before-hook-creation` to the policy.

use std::borrow::Cow;

use jiff::SignedDuration;

use super::shared::hooks;
use super::shared::wording::place_to_edit;
use super::{Check, Findings};
use crate::model::{Declared, Fix, NextApply, Object, ObjectKey, Path, Rule};
use crate::sources::helm::record::{Depth, Record};
use crate::sources::{Member, Via};
use crate::template::{self, Renderer};

const POLICY: &str = "helm.sh/hook-delete-policy";

/// A Job that the cluster deletes so soon is gone before anyone could act.
const SHORT_LIFE: SignedDuration = SignedDuration::from_mins(10);

pub(super) fn check(check: &Check, findings: &mut Findings) {
    let (Some(release), Some(wanted)) = (&check.source.release, check.wanted_record()) else {
        return;
    };
    // The hook may be running.
    if wanted.status.is_pending() {
        return;
    }
    report(check, wanted, findings);
    // After a rollback, the next upgrade is likely to be another try at the one that failed.
    if let Some(failed) = release.earlier_failures.last()
        && wanted.is_rollback()
        && failed.revision + 1 == wanted.revision
    {
        report(check, failed, findings);
    }
}

pub(super) fn report(check: &Check, record: &Record, findings: &mut Findings) {
    for hook in record
        .hooks()
        .filter(|hook| runs_at_upgrade(hook) && !is_deleted_first(hook))
    {
        let member = Member::declared(check.cluster, Cow::Borrowed(hook), &record.namespace, Via::Name);
        let Some(live) = member.live().filter(|live| !live.is_being_deleted()) else {
            continue;
        };
        // A server-side apply takes over what exists, and then waits for a Job that has failed already.
        if record.server_side_apply && !hooks::has_failed(live) || !keeps_its_name(check, record, hook, &member.key) {
            continue;
        }
        if !findings.account_for(Rule::HookLeftBehind, &member.key, &Path::default()) {
            continue;
        }
        let key = &member.key;
        let message = format!(
            "{key} is left from a hook whose delete policy lacks before-hook-creation, so the next upgrade fails on it."
        );
        let finding = findings.report(Rule::HookLeftBehind, format!("hook {key} left behind"), message);
        finding
            .on(&member)
            .next_apply(NextApply::Fails)
            .fix(fix(check, &member, live))
            .time = live.created();
        let lifetime = live.body.at("spec.ttlSecondsAfterFinished").as_int();
        if lifetime.is_some_and(|seconds| seconds <= SHORT_LIFE.as_secs()) {
            finding.downgrade_to_info(
                "Harmless",
                "The Job has a short time to live, after which the cluster deletes it.",
            );
        }
    }
}

fn runs_at_upgrade(hook: &Declared) -> bool {
    hooks::runs_at(hook, "pre-upgrade") || hooks::runs_at(hook, "post-upgrade")
}

/// Whether Helm deletes the old hook before it creates the new one, as it also does for a hook that has no policy.
fn is_deleted_first(hook: &Declared) -> bool {
    hook.annotation(POLICY)
        .is_none_or(|policy| policy.to_lowercase().contains("before-hook-creation"))
}

/// Whether the hook will have the same name in the next revision. Charts avoid the clash by putting the revision, the
/// time or random letters in the name.
fn keeps_its_name(check: &Check, record: &Record, hook: &Declared, key: &ObjectKey) -> bool {
    let whole = check.record(record.revision, Depth::Whole).unwrap_or(record);
    if let Some(is_same) = renders_the_same_name(whole, hook, key) {
        return is_same;
    }
    let previous = check
        .source
        .release
        .as_ref()
        .and_then(|release| release.revisions.previous(record.revision));
    match previous.and_then(|previous| check.record(previous.number, Depth::Manifest)) {
        Some(previous) if previous.hooks().any(|earlier| earlier.template() == hook.template()) => {
            previous.hooks().any(|earlier| earlier.key("").name == key.name)
        }
        _ => !key
            .name
            .rsplit('-')
            .next()
            .is_some_and(|end| end.contains(|c: char| c.is_ascii_digit())),
    }
}

/// Whether the template prints the same name for the next revision. Returns `None` if that is not known.
fn renders_the_same_name(record: &Record, hook: &Declared, key: &ObjectKey) -> Option<bool> {
    let (templates, values) = record.templates()?;
    let next = Record {
        revision: record.revision + 1,
        ..record.clone()
    };
    let objects = Renderer::new(&templates, &next, &values)
        .render(templates.file_of(hook)?)?
        .objects()?;
    let of_its_kind: Vec<_> = objects.iter().filter(|object| object.kind() == key.kind).collect();
    let fitting: Vec<_> = of_its_kind
        .iter()
        .filter(|object| template::can_be(&object.body, key))
        .collect();
    if fitting.iter().any(|object| object.key("").name == key.name) {
        return Some(true);
    }
    (fitting.is_empty() && !of_its_kind.is_empty()).then_some(false)
}

fn fix(check: &Check, member: &Member, live: &Object) -> Fix {
    let key = &member.key;
    let for_good = format!(
        "Add before-hook-creation to {POLICY} in {}.",
        place_to_edit(check.source, member)
    );
    if !key.is_disposable() {
        return Fix::prose(format!(
            "{for_good} Helm then deletes {key} at each upgrade, so save what it holds first."
        ));
    }
    let is_running = live.body.at("status.active").as_int().is_some_and(|pods| pods > 0)
        || live.body.at("status.phase").text() == "Running";
    if is_running || live.annotation("helm.sh/hook").is_none() {
        return Fix::prose(format!(
            "{for_good} Helm then deletes {key} before it runs the hook, even if it is in use."
        ));
    }
    let has_pods = key.pod_template(&live.body).is_some();
    let effect = if has_pods {
        "deletes its pods and their logs too, so read those first"
    } else {
        "the next upgrade creates it again"
    };
    Fix::command(check.kubectl(&["delete"], key, &member.api_version, &[]))
        .effect(effect)
        .then_prose(format!("{for_good} That keeps it from happening again."))
}
