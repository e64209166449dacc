//! Finds undeclared fields, keys and list items that were put there by hand.
//!
//! What webhooks and defaults add is not drift. Where the manifest is unknown, all that a person's tool owns is reported.
//! Controllers add much by design, so another program's addition counts only where it changes what runs, or who may do what.

use super::drift_changed::MORE_SPECIFIC;
use super::shared::wording::{declarer, field, place_to_edit, subject};
use super::shared::{delegation, next_apply};
use super::{Check, Compared, Findings, fix, immutable_change};
use crate::diff::{self, Difference, Kind, Owners, Ownership};
use crate::model::{Actor, Finding, Fix, Manager, NextApply, Object, Path, Rule};
use crate::sources::profile;
use crate::sources::{Member, Source, managers};

pub(super) fn check(check: &Check, findings: &mut Findings) {
    for object in &check.declared {
        let counts = |manager: &Manager| counts(check.source, object.member, manager);
        let has_editor = object.live.managers.iter().any(counts);
        for addition in object
            .differences
            .iter()
            .filter(|difference| difference.kind == Kind::Added)
        {
            let parts = if addition.path.is("spec.replicas") && is_scaled_by_nobody(check, object) {
                vec![addition.clone()]
            } else if has_editor {
                diff::credited(&object.member.key, addition.clone(), &object.ownership, &counts)
            } else {
                continue;
            };
            for part in parts {
                if !findings.is_accounted_for(MORE_SPECIFIC, &object.member.key, &part.path) {
                    judge(check, object, &part, findings);
                }
            }
        }
    }
}

/// Whether an object whose manifest is unknown has anything that this rule could report.
pub(super) fn is_suspect(source: &Source, member: &Member, live: &Object) -> bool {
    live.managers.iter().any(|manager| counts(source, member, manager))
        || is_scaled(live)
            && Ownership::of(live)
                .owners(&Path::of("spec.replicas"))
                .managers
                .is_empty()
}

/// Whether what the manager has added may be drift.
fn counts(source: &Source, member: &Member, manager: &Manager) -> bool {
    let Some(live) = member.live() else { return false };
    if source.is_applier(manager) || manager.subresource == "status" {
        return false;
    }
    if managers::is_interactive(&manager.name) {
        // Whoever created an object that a source later took over owns all that they had in common.
        return member.declared.is_some() || manager.name != "kubectl-create";
    }
    let has_powers = live.key.group == "rbac.authorization.k8s.io" || is_workload(live);
    let is_unknown = !managers::is_control_plane(&manager.name) && !managers::is_any_applier(manager);
    (managers::is_script(&manager.name) || has_powers && is_unknown) && !managers::has_created(manager, live)
}

fn is_workload(live: &Object) -> bool {
    live.key.is_built_in() && live.key.kind != "Pod" && live.key.pod_template(&live.body).is_some()
}

/// Whether the object has other replicas than the server would give it.
fn is_scaled(live: &Object) -> bool {
    !live.managers.is_empty() && is_workload(live) && live.body.at("spec.replicas").as_int().is_some_and(|it| it != 1)
}

/// Whether the workload was scaled with no record of who did it. Kubernetes records no manager for a scaling to 0, nor
/// for one of a field that nobody owned.
fn is_scaled_by_nobody(check: &Check, object: &Compared) -> bool {
    if !is_scaled(object.live) {
        return false;
    }
    let owners = object.ownership.owners(&Path::of("spec.replicas"));
    // Before 1.22 a scaling left the field with whoever had it, which for a default is the applier.
    let has_stale_owner = object.member.declared.is_some()
        && !check.source.is_proposed()
        && check.source.attempts.is_empty()
        && check.cluster.is_older_than(22)
        && owners.only(|manager| check.source.is_applier(manager));
    owners.managers.is_empty() || has_stale_owner
}

fn judge(check: &Check, object: &Compared, addition: &Difference, findings: &mut Findings) {
    let (source, member) = (check.source, object.member);
    let owners = object.ownership.owners(&addition.live_path);
    let actor = owners.actor(|manager| !source.is_applier(manager));
    let is_by_program = actor.is_some() && !owners.any(|manager| source.is_hand_edit(manager));
    if is_by_program && !changes_what_runs(member, &addition.path)
        || actor.as_ref().is_some_and(|actor| is_bookkeeping(actor, addition))
        || object.is_inherited_node_port(source, addition)
    {
        return;
    }

    let (summary, message) = describe(check, member, addition, actor.as_ref());
    let finding = findings
        .report(Rule::DriftAdded, summary, message)
        .about(member, addition)
        .by(actor.clone());
    if let Some(reason) = delegation::explain(check, object, addition, &owners) {
        return finding.downgrade_to_info("Harmless", reason);
    }
    match actor {
        Some(actor) if is_by_program => drop(finding.fix(fix::hand_over(check, member, addition, &actor.manager))),
        _ => add_fix(check, object, addition, &owners, finding),
    }
}

fn changes_what_runs(member: &Member, path: &Path) -> bool {
    let is_in_pod = path.is_under("spec.template.spec") || path.is_under("spec.jobTemplate.spec.template.spec");
    // A manifest that leaves the replicas out leaves them to a program.
    let is_scaling = path.is("spec.replicas") && member.declared.is_none();
    is_in_pod || is_scaling || path.is_under("rules") || path.is_under("subjects")
}

/// Whether the addition is something that a person's tool writes when it acts as a controller.
fn is_bookkeeping(actor: &Actor, addition: &Difference) -> bool {
    let is_ranchers = |text: &str| {
        text.split('/')
            .next()
            .is_some_and(|prefix| prefix.ends_with("cattle.io"))
    };
    if managers::is_rancher(&actor.manager) {
        return is_ranchers(addition.path.last_field()) || addition.live.is_some_and(|live| is_ranchers(live.text()));
    }
    // Operators that are written in Python or Ansible have the same names as scripts.
    let is_lifecycle =
        addition.path.is_under("metadata.finalizers") || addition.path.is_under("metadata.ownerReferences");
    managers::is_script(&actor.manager) && is_lifecycle
}

/// Returns the summary and the message.
fn describe(check: &Check, member: &Member, addition: &Difference, actor: Option<&Actor>) -> (String, String) {
    let (key, declarer) = (&member.key, declarer(check.source));
    let (subject, field) = (subject(key, &addition.path), field(&addition.path));
    let Some(Actor { manager, .. }) = actor else {
        let replicas = addition.live.map(ToString::to_string).unwrap_or_default();
        return (
            format!("scaled to {replicas}"),
            format!(
                "{key} was scaled to {replicas} replicas, and not by {declarer}. Kubernetes did not record who did it."
            ),
        );
    };
    match (&member.declared, addition.declared) {
        (None, _) => (
            format!("{subject} set by hand"),
            format!("{manager} set the {field} of {key}; what {declarer} declares there is unknown."),
        ),
        (_, Some(_)) => (
            format!("{subject} added to"),
            format!("{manager} added to the {field} of {key}, beyond what {declarer} declares."),
        ),
        (_, None) => (
            format!("{subject} added"),
            format!("{manager} added {field} to {key}, and {declarer} does not declare it."),
        ),
    }
}

fn add_fix(check: &Check, object: &Compared, addition: &Difference, owners: &Owners, finding: &mut Finding) {
    let (source, member) = (check.source, object.member);
    let outcome = next_apply::outcome(check, member, addition, owners);
    // With this policy Flux reverts only the fields that it declares, and which those are is unknown.
    let policy = "kustomize.toolkit.fluxcd.io/ssa";
    let is_merged = object
        .live
        .annotation(policy)
        .or(object.live.label(policy))
        .is_some_and(|it| it.eq_ignore_ascii_case("merge"));
    if immutable_change::is_for_good(object, &addition.path) {
        let place = place_to_edit(source, member);
        finding.next_apply(if outcome == NextApply::Keeps {
            outcome
        } else {
            NextApply::Fails
        });
        finding.fix(format!(
            "The server will not let it be taken out again, so declare it in {place}."
        ));
    } else if member.declared.is_some() {
        finding
            .next_apply(outcome)
            .fix(fix::restore(check, object, addition, outcome));
        finding
            .notes
            .extend(next_apply::surprise(check, member, addition, outcome).map(|text| ("Note", text.into())));
    } else if source.profile().apply == profile::ApplyMethod::ServerSideForced
        && outcome == NextApply::Reverts
        && !is_merged
    {
        finding.next_apply(outcome).fix(check.reapply(member));
    } else {
        let edit = check.kubectl(&["edit"], &member.key, &member.api_version, &[]);
        let restarts = if addition.path.is_under("spec.template") {
            "; saving restarts the pods"
        } else {
            ""
        };
        let declarer = declarer(source);
        let effect = format!("set it back to what {declarer} declares, or remove it if nothing does{restarts}");
        finding.fix(Fix::command(edit).effect(effect));
    }
}
