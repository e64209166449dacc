//! A source's revisions, and what each one changed.

use std::cmp::Reverse;

use super::changes::{self, Account};
use super::reach::{self, Candidate, ObjectState};
use super::{NoAnswer, Result, arrived, revisions};
use crate::mask::{Mask, Text, line_of};
use crate::model::{Lookup, Object, RevisionStatus, SourceId, Value};
use crate::present;
use crate::present::phrases::count;
use crate::query::context::Context;
use crate::sources::helm::record::{Depth, Record};
use crate::sources::profile;
use crate::sources::{Cluster, Member, argocd, helm};
use crate::view::{Gap, History, ObjectName, Revision, is_routine};

/// In a list of many sources, the objects of only this many revisions are compared, since each takes two requests.
pub const MOST_COMPARED: usize = 100;

pub fn answer(context: &Context, source: Option<&SourceId>) -> Result<History> {
    let mut history = History::default();
    match source {
        Some(id) if id.kind.profile().history == profile::History::Records => of_release(context, id, &mut history)?,
        Some(id) if id.kind.profile().history == profile::History::Syncs => {
            history.revisions = syncs(context, id, revisions::application(context, id)?)?;
        }
        Some(id) => return Err(revisions::keeps_none(id, "history")),
        None => of_scope(context, &mut history),
    }
    Ok(history)
}

/// One revision of a release, with as much of its record and of the one before as has been asked for.
pub struct Reading<'c> {
    pub revision: helm::Revision<'c>,
    pub record: Lookup<&'c Record>,
    pub before: Option<(u32, Lookup<&'c Record>)>,
}

impl<'c> Reading<'c> {
    pub fn of(context: &'c Context, all: &[helm::Revision<'c>], position: usize, depth: Depth) -> Self {
        let before = position.checked_sub(1).map(|before| all[before]);
        let read = |depth| context.cluster.record(all[position].holder, depth);
        // An only revision is compared with nothing. But its description may quote a Secret, which only the manifest can tell.
        let summary =
            (all.len() == 1 && all[position].status == RevisionStatus::Deployed).then(|| read(Depth::Summary));
        let is_enough =
            |summary: &Lookup<&Record>| summary.clone().present().is_none_or(|it| is_routine(&it.description));
        Reading {
            revision: all[position],
            record: summary.filter(is_enough).unwrap_or_else(|| read(Depth::Manifest)),
            before: before.map(|before| (before.number, context.cluster.record(before.holder, depth))),
        }
    }

    pub fn records(&self) -> impl Iterator<Item = &'c Record> + use<'c> {
        let before = self.before.clone().and_then(|(_, before)| before.present());
        self.record.clone().present().into_iter().chain(before)
    }

    pub fn gaps(&self, id: &SourceId) -> Vec<Gap> {
        let gaps = match &self.record {
            Lookup::Present(record) => helm::unreadable_documents(id, record),
            Lookup::Unavailable(why) => vec![helm::unreadable(id, self.revision.number, why)],
            Lookup::Absent | Lookup::Pending => Vec::new(),
        };
        gaps.iter().map(present::gap).collect()
    }

    pub fn row(&self, id: &SourceId, mask: &Mask) -> Revision {
        let record = self.record.clone().present();
        let only = |summary: Text| Account {
            summary,
            lines: Vec::new(),
        };
        let account = match (&self.record, &self.before) {
            (Lookup::Unavailable(why), _) => only(line_of!("cannot be read: {}", mask.text(&why.reason))),
            (Lookup::Absent | Lookup::Pending, _) | (_, Some((_, Lookup::Pending))) => only("loading".into()),
            (Lookup::Present(_), Some((number, Lookup::Unavailable(_)))) => {
                only(line_of!("unknown, since rev {} cannot be read", number))
            }
            (Lookup::Present(record), before) => {
                changes::of_revision(mask, before.clone().and_then(|(_, before)| before.present()), record)
            }
        };
        let chart = record.map(|record| &record.chart);
        Revision {
            previous: self.before.as_ref().map(|(number, _)| *number),
            time: record.and_then(|record| record.deployed).or(self.revision.made()),
            chart: chart.map(|chart| Text::name(&chart.to_string())),
            app_version: chart
                .filter(|chart| !chart.app_version.is_empty())
                .map(|it| Text::name(&it.app_version)),
            description: record.map(|record| description(record, mask)).unwrap_or_default(),
            ..row(id, self.revision.number, self.revision.status, &account)
        }
    }
}

/// Masks a revision's description. A routine one leaves the mask unused, and learning a release's secrets takes longer
/// than its row.
fn description(record: &Record, mask: &Mask) -> Text {
    if is_routine(&record.description) {
        crate::mask::text(&record.description)
    } else {
        mask.text(&record.description)
    }
}

/// Returns an Application's syncs, newest first.
pub fn syncs(context: &Context, id: &SourceId, application: &Object) -> Result<Vec<Revision>> {
    let mask = context.mask_of_application(application);
    arrived(context)?;
    let application = &application.body;
    let all = argocd::syncs(application);
    let is_failing = ["Failed", "Error"].contains(&application.at("status.operationState.phase").text());
    let sync_row = |(position, (number, sync)): (usize, &(u32, &Value))| {
        let (before, is_newest) = (
            position.checked_sub(1).map(|before| all[before]),
            position + 1 == all.len(),
        );
        let account = changes::of_sync(&mask, before.map(|(_, before)| before), sync);
        let by = sync.get("initiatedBy");
        let starter = by
            .get("username")
            .non_empty()
            .or(by.get("automated").is_true().then_some("the automated sync"));
        Revision {
            previous: before.map(|(number, _)| number),
            time: sync.get("deployedAt").time(),
            chart: argocd::Origin::of(sync).map(|origin| mask.text(&origin.to_string())),
            description: starter
                .map(|name| line_of!("Started by {}", mask.text(name)))
                .unwrap_or_default(),
            last_good: is_newest && is_failing,
            ..row(
                id,
                *number,
                if is_newest {
                    RevisionStatus::Deployed
                } else {
                    RevisionStatus::Superseded
                },
                &account,
            )
        }
    };
    Ok(all.iter().enumerate().rev().map(sync_row).collect())
}

fn row(id: &SourceId, number: u32, status: RevisionStatus, account: &Account) -> Revision {
    Revision {
        source: id.clone(),
        number,
        previous: None,
        time: None,
        status,
        chart: None,
        app_version: None,
        summary: account.summary.clone(),
        changes: account.lines.clone(),
        description: Text::default(),
        last_good: false,
        reach: None,
        objects: Vec::new(),
    }
}

fn of_release(context: &Context, id: &SourceId, history: &mut History) -> Result<()> {
    let all = revisions::of_release(context, id)?;
    let readings: Vec<_> = (0..all.len())
        .map(|position| Reading::of(context, &all, position, Depth::Manifest))
        .collect();
    let records = || readings.iter().filter_map(|reading| reading.record.clone().present());
    let last_good = all.last_good().map(|revision| revision.number);
    let unfinished = all.newest().filter(|newest| newest.status.is_unfinished());
    let is_unfinished = unfinished.is_some();

    // With none deployed, the one before the newest is what the cluster was last asked for.
    let since = unfinished.map(|newest| all.last_good().or(all.previous(newest.number)).unwrap_or(newest).number);
    let recent = records().filter(|record| since.is_some_and(|since| record.revision >= since));
    let members: Vec<_> = recent
        .map(|record| (record.revision, helm::members(&context.cluster, record)))
        .collect();
    let live: Vec<&Object> = members
        .iter()
        .flat_map(|(_, members)| members)
        .filter_map(Member::live)
        .collect();
    // A description is shown only once all that it may quote is known.
    let is_loading = readings.iter().any(|reading| reading.record.is_pending());
    if is_loading || is_unfinished && context.cluster.is_waiting() {
        return Err(NoAnswer::Pending);
    }

    let mask = context.mask_of(id, records(), live)?;
    for reading in readings.iter().rev() {
        history.revisions.push(Revision {
            last_good: last_good == Some(reading.revision.number),
            ..reading.row(id, &mask)
        });
        history.gaps.extend(reading.gaps(id));
    }
    let candidates: Vec<_> = members
        .iter()
        .map(|(number, members)| Candidate {
            number: *number,
            members,
        })
        .collect();
    if let Some(newest) = history
        .revisions
        .first_mut()
        .filter(|it| candidates.last().is_some_and(|last| last.number == it.number))
    {
        add_reach(newest, &candidates, &mask);
    }
    Ok(())
}

fn add_reach(revision: &mut Revision, candidates: &[Candidate], mask: &Mask) {
    let own = candidates.last().map_or(&[][..], |newest| newest.members);
    let (mut matching, mut unknown) = (0, 0);
    for (member, place) in reach::places(candidates) {
        let is_own = own.iter().any(|other| other.key == member.key);
        matching += usize::from(place == ObjectState::Untouched || place == ObjectState::At(revision.number));
        unknown += usize::from(is_own && matches!(place, ObjectState::Unknown(_)));
        let state = match place {
            ObjectState::Untouched => continue,
            ObjectState::At(number) if number == revision.number => line_of!("at rev {}", number),
            ObjectState::At(number) if is_own => line_of!("still at rev {}", number),
            ObjectState::At(number) => line_of!("still at rev {}; rev {} would delete it", number, revision.number),
            ObjectState::Neither => "at none of these revisions".into(),
            ObjectState::Absent if is_own => "does not exist".into(),
            ObjectState::Absent => "deleted".into(),
            ObjectState::Unknown(reason) => line_of!("unknown: {}", mask.text(&reason)),
        };
        revision
            .objects
            .push((ObjectName::new(&member.key, &member.api_version), state));
    }
    let others = match own.len() - matching - unknown {
        0 => Text::default(),
        1 => ", 1 does not".into(),
        many => line_of!(", {} do not", many),
    };
    let unknown = if unknown == 0 {
        Text::default()
    } else {
        line_of!(", {} could not be read", unknown)
    };
    let verb = if matching == 1 { "matches" } else { "match" };
    revision.reach = Some(line_of!(
        "{} of {} {} it{}{}",
        matching,
        count(own.len(), "object"),
        verb,
        others,
        unknown
    ));
}

/// Adds each source's newest revision. A check has read that record and the one before it already.
fn of_scope(context: &Context, history: &mut History) {
    let mut releases = Vec::new();
    for view in context.views(None) {
        if view.id.kind.profile().history == profile::History::Syncs {
            let application = revisions::application(context, &view.id).ok();
            history
                .revisions
                .extend(application.and_then(|it| syncs(context, &view.id, it).ok()?.into_iter().next()));
        }
        releases.extend(
            revisions::of_release(context, &view.id)
                .ok()
                .filter(|all| !all.is_empty())
                .map(|all| (&view.id, all)),
        );
    }
    releases.sort_by_cached_key(|(_, all)| Reverse(all[all.len() - 1].made()));
    for (rank, (id, all)) in releases.iter().enumerate() {
        let depth = if rank < MOST_COMPARED {
            Depth::Manifest
        } else {
            Depth::Summary
        };
        let reading = Reading::of(context, all, all.len() - 1, depth);
        let Ok(mask) = context.mask_of(id, reading.records(), Vec::new()) else {
            continue;
        };
        history.revisions.push(reading.row(id, &mask));
    }
    history.revisions.sort_by_key(|revision| Reverse(revision.time));
}
