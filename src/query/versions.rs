//! Each release's path of chart versions, from its revisions or its syncs.

use std::cmp::{Ordering, Reverse};

use super::history::MOST_COMPARED;
use super::{Context, revisions};
use crate::mask::Text;
use crate::model::{Lookup, RevisionStatus, SourceId, Value, version_precedence};
use crate::present;
use crate::sources::helm::record::{Depth, Record};
use crate::sources::{Cluster, argocd, helm, profile};
use crate::view::{self, VersionChange, VersionPath, VersionStep, Versions};

/// In a list of many releases, only those that changed last are followed this far back, since each revision is a request.
const MOST_REVISIONS: usize = 10;
/// A check has read this many of each release's revisions already.
const CHECKED_REVISIONS: usize = 2;

pub fn answer(context: &Context, only: Option<&SourceId>) -> Versions {
    let mut sources = context.views(only);
    sources.sort_by_key(|source| Reverse(source.changed));
    let mut versions = Versions::default();
    let mut ranked = Vec::new();
    for (rank, source) in sources.into_iter().enumerate() {
        let mut path = VersionPath {
            source: source.id.clone(),
            chart: Text::default(),
            steps: Vec::new(),
            unread: 0,
        };
        let most = match only {
            Some(_) => usize::MAX,
            None if rank < MOST_COMPARED => MOST_REVISIONS,
            None => CHECKED_REVISIONS,
        };
        match source.id.kind.profile().history {
            profile::History::Records => follow_revisions(context, source, most, &mut path, &mut versions.gaps),
            profile::History::Syncs => follow_syncs(context, &mut path),
            profile::History::LastApply | profile::History::Nothing => {}
        }
        let worst = source.version_findings().map(|finding| finding.severity).max();
        if worst.is_some() || !path.steps.is_empty() {
            ranked.push((worst, path));
        }
    }
    ranked.sort_by_key(|(worst, path)| Reverse((*worst, path.irregular_steps().next().is_some(), path.last_change())));
    versions.paths = ranked.into_iter().map(|(_, path)| path).collect();
    versions
}

fn follow_revisions(
    context: &Context,
    source: &view::Source,
    most: usize,
    path: &mut VersionPath,
    gaps: &mut Vec<view::Gap>,
) {
    // The release's check has the gap, where its records cannot be listed.
    let Ok(all) = revisions::of_release(context, &source.id) else {
        return;
    };
    path.unread = all.len().saturating_sub(most);
    let mut before = None;
    for revision in &all[path.unread..] {
        let record = match context.cluster.record(revision.holder, Depth::Summary) {
            Lookup::Present(record) => record,
            Lookup::Unavailable(why) => {
                gaps.push(present::gap(&helm::unreadable(&source.id, revision.number, &why)));
                continue;
            }
            Lookup::Absent | Lookup::Pending => continue,
        };
        if let Some(change) = change_of_revision(source, before.replace(record), record) {
            path.steps.push(VersionStep {
                revision: revision.number,
                status: revision.status,
                time: record.deployed.or(revision.made()),
                version: Text::name(&record.chart.version),
                change,
            });
        }
        path.chart = Text::name(&record.chart.name);
    }
}

/// Says how a revision's chart differs from that of the one before. Returns `None` if it has the same chart.
fn change_of_revision(source: &view::Source, before: Option<&Record>, record: &Record) -> Option<VersionChange> {
    let Some(before) = before else {
        return Some(if record.revision == 1 {
            VersionChange::Install
        } else {
            VersionChange::First
        });
    };
    let (old, new) = (&before.chart, &record.chart);
    let change = if old.name != new.name {
        VersionChange::OtherChart
    } else if old.version != new.version {
        change_between(&old.version, &new.version)
    } else {
        // Flux merges a HelmRelease's valuesFiles into the defaults, and a rollback can undo `--reuse-values`.
        let defaults_are_the_charts = source.controller.is_none() && !record.is_rollback();
        let has_other_defaults = defaults_are_the_charts && new.has_other_defaults_than(old);
        if !has_other_defaults && new.templates_changed_since(old).is_empty() {
            return None;
        }
        VersionChange::Republished
    };
    Some(if record.is_rollback() || record.is_failed_rollback() {
        VersionChange::Rollback
    } else {
        change
    })
}

fn change_between(old: &str, new: &str) -> VersionChange {
    let (Some(from), Some(to)) = (version_precedence(old), version_precedence(new)) else {
        return VersionChange::Unordered;
    };
    let base = |version: &str| version.trim_start_matches('v').split('+').next().map(str::to_owned);
    match to.cmp(&from) {
        Ordering::Greater => VersionChange::Upgrade,
        Ordering::Less => VersionChange::Downgrade,
        Ordering::Equal if new.contains('+') && base(old) == base(new) => VersionChange::Rewritten,
        Ordering::Equal => VersionChange::Unordered,
    }
}

fn follow_syncs(context: &Context, path: &mut VersionPath) {
    let Ok(application) = revisions::application(context, &path.source) else {
        return;
    };
    let mut before: Option<argocd::Origin> = None;
    for (number, sync) in argocd::syncs(&application.body) {
        let Some(origin) = argocd::Origin::of(sync) else {
            continue;
        };
        let change = match &before {
            None => VersionChange::First,
            Some(old) if old.name != origin.name => VersionChange::OtherChart,
            Some(old) if old.version == origin.version => continue,
            Some(old) if origin.is_chart => change_between(&old.version, &origin.version),
            Some(_) => VersionChange::Unordered,
        };
        path.steps.push(step_of_sync(number, sync, &origin, change));
        path.chart = Text::name(&origin.name);
        before = Some(origin);
    }
}

/// Builds the step for one sync. It counts as deployed, since Argo CD's history has only the syncs that succeeded.
fn step_of_sync(number: u32, sync: &Value, origin: &argocd::Origin, change: VersionChange) -> VersionStep {
    VersionStep {
        revision: number,
        status: RevisionStatus::Deployed,
        time: sync.get("deployedAt").time(),
        version: Text::name(&origin.version),
        change,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_ordered_by_their_numbers() {
        let changes = [
            ("1.9.0", "1.10.0", VersionChange::Upgrade),
            ("v2.0.0", "2.0.0-rc.1", VersionChange::Downgrade),
            ("1.4.4", "1.4.4+1", VersionChange::Rewritten),
            ("1.4.4+1", "1.4.5+1", VersionChange::Upgrade),
            ("1.0.0-a1b2", "1.0.0-9f3e+1", VersionChange::Unordered),
            ("latest", "1.0.0", VersionChange::Unordered),
        ];
        for (old, new, expected) in changes {
            assert_eq!(change_between(old, new), expected, "{old} to {new}");
        }
    }
}
