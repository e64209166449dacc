//! What applying a proposed revision would do: a rollback's target, the files, or what is declared already.

mod steps;

pub use steps::{Step, cut_off_services};

use super::{Context, NoAnswer, Result, arrived};
use crate::model::{Gap, Lookup, Object, SourceId, Str};
use crate::sources::files::Destination;
use crate::sources::proposal::{Operation, Proposal};
use crate::sources::{self, Cluster, Member, Source, flux};
use crate::view::{Plan, Planned};
use crate::{mask, present, rules};

pub fn answer(context: &Context, source: Option<&SourceId>, planned: Planned) -> Result<Plan> {
    let cluster = &context.cluster;
    let proposals = match (planned, source) {
        (Planned::Files, _) => of_files(context, source)?,
        (Planned::Declared, Some(id)) => vec![Proposal::reapply(cluster, id)],
        (Planned::Rollback(number), Some(id)) => {
            vec![Proposal::rollback(cluster, id, number).map_err(NoAnswer::Refused)?]
        }
        (_, None) => return Err(NoAnswer::Refused("a plan needs a release, or files".into())),
    };
    arrived(context)?;
    let (target, ignores) = (context.target(), &context.options.ignores);
    let judged: Vec<_> = proposals
        .iter()
        .map(|proposal| rules::plan::judge(cluster, proposal, &target, ignores))
        .collect();
    arrived(context)?;

    let mut plan = Plan::default();
    if planned == Planned::Files {
        plan.gaps
            .extend(context.files.iter().flat_map(|files| files.gaps()).map(present::gap));
    }
    for (proposal, judgement) in proposals.iter().zip(&judged) {
        let steps = steps::of(cluster, proposal, &judgement.findings);
        let command = match proposal.operation {
            Operation::Rollback(number) => Some(rules::plan::rollback_command(cluster, proposal, &target, number)),
            _ => None,
        };
        let unrecorded = unrecorded(proposal);
        let live = proposal
            .next
            .members
            .iter()
            .chain(&proposal.dropped)
            .filter_map(Member::live);
        let mask = context.mask_with(
            &proposal.current,
            proposal.records.into_iter().flatten(),
            live.chain(&unrecorded),
        );
        plan.sources.push(present::plan::source(
            proposal,
            judgement,
            &steps,
            command.as_deref(),
            &mask,
        ));
        plan.gaps.extend(gaps(cluster, proposal).iter().map(present::gap));
        plan.notes
            .extend(present::plan::notes(proposal).iter().map(|note| mask.text(note)));
    }
    if !plan.sources.is_empty() {
        plan.notes.push(mask::text(
            "The plan does not foresee what admission webhooks, policies and quotas will do.",
        ));
    }
    plan.gaps.sort();
    plan.gaps.dedup();
    plan.document = present::plan::document(&plan);
    Ok(plan)
}

fn of_files<'c>(context: &'c Context, source: Option<&SourceId>) -> Result<Vec<Proposal<'c>>> {
    let cluster = &context.cluster;
    let files = context
        .files
        .ok_or_else(|| NoAnswer::Refused("no files were given with -f".into()))?;
    let named = source.filter(|id| **id != files.id).map(|id| {
        let namespace = default_namespace(&sources::resolve_declared(cluster, id));
        Destination {
            source: id.clone(),
            namespace,
        }
    });
    arrived(context)?;
    let batches = files.batches(cluster, named.as_ref(), true);
    // Until the live objects have arrived, it is not known whose documents these are.
    if named.is_none() && !files.is_dry_run() {
        arrived(context)?;
    }
    if let Some(named) = &named
        && let Some(other) = batches.iter().find(|batch| batch.source != named.source)
    {
        return Err(NoAnswer::Refused(format!(
            "the dry run is of release {}, and not of {}",
            other.source, named.source
        )));
    }
    Ok(batches
        .into_iter()
        .map(|batch| Proposal::of_files(cluster, batch, files.gaps()))
        .collect())
}

/// Where the source puts an object whose manifest names no namespace.
fn default_namespace(source: &Source) -> Str {
    let installed_into = source
        .release
        .as_ref()
        .and_then(|release| release.declared)
        .map(|record| &*record.namespace);
    let destination = source
        .application()
        .and_then(|it| it.body.at("spec.destination.namespace").non_empty());
    let target = source.definition().map(flux::target_namespace);
    installed_into
        .or(destination)
        .or(target)
        .unwrap_or(&source.id.namespace)
        .into()
}

/// Proposed manifests that are in no record, as objects from which a mask can learn their secrets.
fn unrecorded(proposal: &Proposal) -> Vec<Object> {
    if proposal.records[1].is_some() {
        return Vec::new();
    }
    let as_object = |member: &Member| Object {
        key: member.key.clone(),
        ..Object::new(
            &member.api_version,
            &member.key.kind,
            member.body().clone(),
            Box::default(),
        )
    };
    proposal
        .next
        .members
        .iter()
        .chain(&proposal.next.hooks)
        .map(as_object)
        .collect()
}

fn gaps(cluster: &dyn Cluster, proposal: &Proposal) -> Vec<Gap> {
    let Proposal { current, next, .. } = proposal;
    let mut gaps = next.gaps.clone();
    let mut add = |what: String, reason: &str, advice: &str| {
        gaps.push(Gap {
            what,
            reason: reason.into(),
            advice: Some(advice.into()),
        });
    };
    if matches!(cluster.discovery(), Lookup::Absent) {
        add(
            "the live objects".into(),
            "there is no cluster to ask",
            "A plan needs a cluster, or a snapshot of one.",
        );
    }
    if proposal.operation != Operation::Install
        && let Some(why) = &current.unchecked
    {
        add(
            format!("the objects of {}", current.id),
            &format!("it {why}"),
            "What the apply does to them is unknown.",
        );
    }
    for member in next.members.iter().filter(|member| member.is_served) {
        if let Lookup::Unavailable(why) = cluster.schemas(&member.api_version) {
            add(
                "the server's schemas".into(),
                &why.reason,
                "Without them, a value of the wrong type is not found.",
            );
        }
        let is_server_side = next.applier_of(member).helm().is_some_and(|helm| helm.is_server_side);
        if is_server_side && cluster.is_dump() && member.live().is_some_and(|live| live.managers.is_empty()) {
            add(
                "managedFields".into(),
                "not in the dump",
                "Without them, a conflict cannot be foreseen.",
            );
        }
    }
    gaps
}
