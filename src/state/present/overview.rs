//! Puts the sources' results together with what could not be checked, and why.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use crate::feed::Link;
use crate::mask::{self, Text};
use crate::model::{Gap, Lookup};
use crate::state::index::Indexes;
use crate::state::present;
use crate::state::roster::Roster;
use crate::state::shortfalls::{self, FailedLookup};
use crate::state::store::Store;
use crate::state::{Options, Scope};
use crate::view::{self, Coverage, Freshness, Overview};

pub struct Facts<'a> {
    pub options: &'a Options,
    pub scope: &'a Scope,
    pub store: &'a Store,
    pub indexes: &'a Indexes,
    pub link: Option<&'a Link>,
    pub is_offline: bool,
    pub has_settled: bool,
    pub roster: &'a Roster,
    /// When the oldest change that has yet to be checked arrived, where that is too long ago.
    pub behind_since: Option<Timestamp>,
    pub failed: Vec<&'a FailedLookup>,
    pub sources: Vec<Arc<view::Source>>,
}

pub fn compose(facts: &Facts) -> Overview {
    let mut shortfalls = Shortfalls { gaps: facts.roster.gaps.clone(), notes: facts.roster.notes.clone() };
    shortfalls.add_scope(facts);
    shortfalls.notes.extend(shortfalls::notes(facts.failed.iter().copied()));
    let (gaps, notes) = shortfalls::of_index(facts.indexes.faults(facts.store));
    shortfalls.gaps.extend(gaps);
    shortfalls.notes.extend(notes);
    let of_sources: BTreeSet<_> = facts.sources.iter().flat_map(|source| &source.notes).collect();
    let notes = shortfalls.notes.iter().map(|note| mask::text(note)).chain(of_sources.into_iter().cloned()).collect();

    let mut gaps: Vec<_> = shortfalls.gaps.iter().map(present::gap).collect();
    // Where records are out of reach everywhere, saying so for each namespace adds nothing.
    let everywhere = gaps.iter().find_map(|gap| gap.what.strip_suffix(" all namespaces")).map(String::from);
    let of_sources: BTreeSet<_> = facts.sources.iter().flat_map(|source| &source.gaps).collect();
    let is_new =
        |gap: &&view::Gap| !gaps.contains(gap) && everywhere.as_ref().is_none_or(|kind| !gap.what.starts_with(kind));
    gaps.extend(of_sources.into_iter().filter(is_new).cloned().collect::<Vec<_>>());

    let identity = &facts.options.identity;
    Overview {
        context: identity.context.as_deref().map(Text::name),
        user: identity.user.as_deref().map(Text::name),
        namespaces: facts.scope.namespaces.iter().map(|namespace| Text::name(namespace)).collect(),
        freshness: freshness(facts),
        settled: facts.has_settled && facts.sources.iter().all(|source| source.coverage != Coverage::Loading),
        gaps,
        notes,
        sources: facts.sources.clone(),
    }
}

fn freshness(facts: &Facts) -> Freshness {
    match (facts.options.identity.recorded, facts.link) {
        _ if facts.is_offline => Freshness::Offline,
        (Some(at), _) => Freshness::Recorded { at },
        (None, Some(Link::Stale { since, reason })) => Freshness::Stale { since: *since, reason: mask::text(reason) },
        (None, Some(Link::Unwatched { since, reason })) => {
            Freshness::Unwatched { since: *since, reason: mask::text(reason) }
        }
        (None, None) if !facts.has_settled && facts.sources.is_empty() => Freshness::Connecting,
        (None, _) => match facts.behind_since {
            Some(since) => Freshness::Behind { since },
            None => Freshness::Live { synced: Timestamp::now() },
        },
    }
}

/// A gap leaves the check incomplete. A note does not.
struct Shortfalls {
    gaps: Vec<Gap>,
    notes: Vec<String>,
}

impl Shortfalls {
    fn add_scope(&mut self, Facts { options, scope, store, .. }: &Facts) {
        if let ([], [namespace], None) = (&options.scope.namespaces[..], &scope.namespaces[..], &options.files) {
            self.notes.push(format!(
                "Listing all namespaces is forbidden, so this covers only \"{namespace}\". Choose others with -n."
            ));
            self.gaps.extend(options.insists_on_all_namespaces.then(|| Gap {
                what: "all namespaces".into(),
                reason: "forbidden".into(),
                advice: Some(format!("Only \"{namespace}\" was read. Leave out -A to ask for no more than that.")),
            }));
        }
        let unreadable = options.unreadable.iter().cloned();
        self.gaps.extend(unreadable.map(|(what, reason)| Gap { what, reason, advice: None }));
        if let Some(Lookup::Present(discovery)) = &store.discovery {
            let broken = discovery.broken_groups.iter();
            self.notes.extend(broken.map(|(group, reason)| format!("The API {group} does not answer: {reason}.")));
        }
    }
}
