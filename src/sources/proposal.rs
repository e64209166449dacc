//! A revision that has yet to be applied, beside the one that its source has now.

use std::borrow::Cow;

use super::applier::{Applier, Helm};
use super::files::Batch;
use super::helm::record::{Depth, Record};
use super::helm::{self, Release};
use super::profile::{History, Membership};
use super::{Applied, Cluster, Member, Members, Source, Via, last_applied};
use crate::model::{Gap, Lookup, Schema, SourceId, Value};

pub struct Proposal<'c> {
    /// The source as it is.
    pub current: Source<'c>,
    /// The same source, with the proposed objects for its members.
    pub next: Source<'c>,
    pub operation: Operation,
    /// The revision that Helm starts from, and the one that it goes to.
    pub records: [Option<&'c Record>; 2],
    /// The objects that the source declares now and that the proposal leaves out.
    pub dropped: Vec<Member<'c>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// What is declared is applied once more.
    Reapply,
    Install,
    Upgrade,
    /// A tool other than Helm applies new manifests.
    Apply,
    Rollback(u32),
}

impl<'c> Proposal<'c> {
    pub fn reapply(cluster: &'c dyn Cluster, id: &SourceId) -> Proposal<'c> {
        let mut proposal = Proposal::new(cluster, id, Operation::Reapply);
        let declared = proposal.current.release.as_ref().and_then(|release| release.declared);
        proposal.records = [declared; 2];
        if proposal.next.members.iter().any(|member| member.declared.is_none()) && proposal.next.gaps.is_empty() {
            proposal.next.gaps.push(Gap {
                what: format!("the manifests of {id}"),
                reason: format!("{} keeps none in the cluster", proposal.current.applier()),
                advice: Some("Render them, and give them to `plan` with -f.".into()),
            });
        }
        proposal.finish(cluster)
    }

    /// Proposes a rollback. Without a number it goes back by one, as Helm does. The error says why there is no such
    /// rollback.
    pub fn rollback(cluster: &'c dyn Cluster, id: &SourceId, number: Option<u32>) -> Result<Proposal<'c>, String> {
        if id.kind.profile().history != History::Records {
            return Err(format!(
                "{id} is {}, and only a Helm release can be rolled back",
                id.kind.profile().description
            ));
        }
        let mut proposal = Proposal::new(cluster, id, Operation::Rollback(number.unwrap_or_default()));
        proposal.next.members = Members::default();
        let Some(release) = &proposal.current.release else {
            return Ok(proposal.finish(cluster));
        };
        let number = number.unwrap_or(release.newest().number.saturating_sub(1));
        proposal.operation = Operation::Rollback(number);
        if release.revisions.numbered(number).is_none() {
            let kept: Vec<_> = release
                .revisions
                .iter()
                .map(|revision| revision.number.to_string())
                .collect();
            return Err(format!(
                "{id} has no revision {number} to roll back to; it has {}",
                kept.join(", ")
            ));
        }
        let target = helm::record_of(cluster, release, number, Depth::Manifest);
        if let Lookup::Unavailable(why) = &target {
            proposal.next.gaps.push(helm::unreadable(id, number, why));
        }
        if let (Lookup::Present(target), Lookup::Present(newest)) = (target, release.newest_record.clone()) {
            proposal.next.members = rolled_back(cluster, id, [newest, target], false);
            proposal.next.hooks = target
                .hooks()
                .map(|hook| Member::transient(hook, &target.namespace))
                .collect();
            proposal.next.gaps.extend(helm::unreadable_documents(id, target));
            proposal.records = [Some(newest), Some(target)];
        }
        Ok(proposal.finish(cluster))
    }

    /// Proposes applying a batch of files. `gaps` are those of the files, any of which may hide an object.
    pub fn of_files(cluster: &'c dyn Cluster, batch: Batch<'c>, gaps: &[Gap]) -> Proposal<'c> {
        let mut proposal = Proposal::new(cluster, &batch.source, Operation::Apply);
        let base = proposal.current.release.as_ref().and_then(|release| release.declared);
        if batch.source.kind.profile().history == History::Records {
            let is_new = base.is_none() && proposal.current.gaps.is_empty();
            proposal.operation = if is_new { Operation::Install } else { Operation::Upgrade };
        }
        proposal.records = [base, batch.dry_run];
        // Helm creates the definitions in a chart's `crds` folder once, and an upgrade leaves them alone.
        let mut members = batch.members;
        if base.is_some() {
            members.retain(|member| {
                !member
                    .declared
                    .as_ref()
                    .is_some_and(|declared| declared.is_from_crds_folder())
            });
        }
        forget_outdated_schemas(&mut members);
        (proposal.next.members, proposal.next.hooks) = (members.into(), batch.hooks);
        proposal.next.gaps.extend_from_slice(gaps);
        proposal.finish(cluster)
    }

    fn new(cluster: &'c dyn Cluster, id: &SourceId, operation: Operation) -> Proposal<'c> {
        let [current, mut next] = [(); 2].map(|()| super::resolve_declared(cluster, id));
        (next.attempts, next.failure, next.is_planned) = (Vec::new(), None, true);
        Proposal {
            current,
            next,
            operation,
            records: [None; 2],
            dropped: Vec::new(),
        }
    }

    fn finish(mut self, cluster: &'c dyn Cluster) -> Proposal<'c> {
        let [base, next] = self.records;
        if let Some(release) = &mut self.next.release {
            (release.previous, release.declared, release.later) = (base, next, Vec::new());
        }
        // An object that seems to be left out may be in a document that could not be read.
        if self.next.gaps.is_empty() && self.current.profile().membership == Membership::Listed {
            let declared = match base {
                Some(base) => helm::members(cluster, base),
                None => self
                    .current
                    .members
                    .iter()
                    .map(|it| it.looked_up_again(cluster))
                    .collect(),
            };
            self.dropped = declared
                .into_iter()
                .filter(|member| !self.next.members.contains(&member.key))
                .collect();
        }
        self.next.note_what_is_out_of_reach(cluster);
        self
    }

    /// The dropped objects that exist, and that the apply deletes.
    pub fn deleted(&self) -> impl Iterator<Item = &Member<'c>> {
        self.dropped
            .iter()
            .filter(|member| is_deleted_when_dropped(&self.current, member))
    }
}

/// Forgets the schema of each kind whose definition changes. Where a definition changes along with its objects, the
/// schema that the server has now no longer describes them.
fn forget_outdated_schemas(members: &mut [Member]) {
    let is_redefined = |member: &&Member| {
        member.key.is_definition() && member.differences().iter().any(|it| it.path.is_under("spec.versions"))
    };
    let kind = |spec: &Value| {
        (
            spec.get("group").text().to_owned(),
            spec.at("names.kind").text().to_owned(),
        )
    };
    let changed: Vec<_> = members
        .iter()
        .filter(is_redefined)
        .map(|member| kind(member.body().get("spec")))
        .collect();
    for member in members
        .iter_mut()
        .filter(|member| changed.iter().any(|(group, kind)| member.key.is(group, kind)))
    {
        member.schema = Schema::UNKNOWN;
    }
}

/// The members of a rollback's target. Helm goes there from the newest revision, whatever became of that.
pub fn rolled_back<'c>(
    cluster: &'c dyn Cluster,
    id: &SourceId,
    [newest, target]: [&'c Record; 2],
    is_forced: bool,
) -> Members<'c> {
    let applier = Applier::of(id, Some(target)).helm().cloned();
    let applier = applier.map(|helm| {
        Applier::Helm(Helm {
            is_rollback: true,
            is_forced,
            ..helm
        })
    });
    let members = helm::members(cluster, target).into_iter();
    members
        .map(|member| Member {
            applier: applier.clone(),
            ..member.following(Some(newest))
        })
        .collect()
}

/// Whether the source deletes the member's live object once it no longer declares it.
pub fn is_deleted_when_dropped(source: &Source, member: &Member) -> bool {
    let Some(live) = member.live() else { return false };
    let prunes = source
        .definition()
        .is_none_or(|definition| *definition.body.at("spec.prune") != Value::Bool(false));
    let is_kept = match source.release.as_ref().and_then(Release::wanted) {
        // An upgrade takes only the exact word, and only in an annotation.
        Some(_) => source
            .profile()
            .keep
            .iter()
            .any(|(key, value)| live.annotation(key) == Some(value)),
        None => source.profile().keeps(live),
    };
    prunes && !is_kept && !live.is_being_deleted()
}

impl<'c> Member<'c> {
    /// The member as part of the revision after `base`, or after whatever kubectl last applied where there is none.
    pub(super) fn following(self, base: Option<&'c Record>) -> Member<'c> {
        let earlier = match base {
            Some(base) => base.manifest_of(&self.key).map(Cow::Borrowed),
            None => self.live().and_then(last_applied).map(Cow::Owned),
        };
        Member {
            applied: earlier.map_or(Applied::Unknown, Applied::Earlier),
            ..self
        }
    }

    fn looked_up_again(&self, cluster: &'c dyn Cluster) -> Member<'c> {
        Member::named(cluster, self.key.clone(), &self.api_version, Via::Kind)
    }
}
