//! Puts the sources' results together with what could not be checked, and why.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use crate::feed::Link;
use crate::mask::{self, Text};
use crate::model::Gap;
use crate::present;
use crate::state::roster::Roster;
use crate::state::shortfalls::{self, FailedLookup};
use crate::state::{Options, State};
use crate::view::{self, Coverage, Freshness, Overview};

pub struct Facts<'a> {
    pub options: &'a Options,
    pub state: &'a State,
    pub has_settled: bool,
    pub roster: &'a Roster,
    /// When the oldest change that has yet to be checked arrived, where that is too long ago.
    pub behind_since: Option<Timestamp>,
    pub failed: Vec<&'a FailedLookup>,
    pub sources: Vec<Arc<view::Source>>,
}

pub fn compose(facts: &Facts) -> Overview {
    let mut shortfalls = Shortfalls {
        gaps: facts.roster.gaps.clone(),
        notes: facts.roster.notes.clone(),
    };
    shortfalls.add_scope(facts);
    shortfalls.notes.extend(shortfalls::notes(facts.failed.iter().copied()));
    let (gaps, notes) = facts.state.index_shortfalls();
    shortfalls.gaps.extend(gaps);
    shortfalls.notes.extend(notes);
    let of_sources: BTreeSet<_> = facts.sources.iter().flat_map(|source| &source.notes).collect();
    let notes = shortfalls
        .notes
        .iter()
        .map(|note| mask::text(note))
        .chain(of_sources.into_iter().cloned())
        .collect();

    let mut gaps: Vec<_> = shortfalls.gaps.iter().map(present::gap).collect();
    let of_sources: BTreeSet<_> = facts.sources.iter().flat_map(|source| &source.gaps).collect();
    let new: Vec<_> = of_sources
        .into_iter()
        .filter(|gap| !gaps.contains(gap))
        .cloned()
        .collect();
    gaps.extend(new);

    let identity = &facts.options.identity;
    Overview {
        joined_from: Vec::new(),
        gone: Vec::new(),
        context: identity.context.as_deref().map(Text::name),
        user: identity.user.as_deref().map(Text::name),
        namespaces: facts
            .state
            .scope
            .namespaces
            .iter()
            .map(|namespace| Text::name(namespace))
            .collect(),
        freshness: freshness(facts),
        settled: facts.has_settled && facts.sources.iter().all(|source| source.coverage != Coverage::Loading),
        gaps,
        notes,
        sources: facts.sources.clone(),
    }
}

fn freshness(facts: &Facts) -> Freshness {
    match (facts.options.identity.recorded, &facts.state.link) {
        _ if !facts.state.has_cluster() => Freshness::Offline,
        (Some(at), _) => Freshness::Recorded { at },
        (None, Some(Link::Stale { since, reason })) => Freshness::Stale {
            since: *since,
            reason: mask::text(reason),
        },
        (None, Some(Link::Unwatched { since, reason })) => Freshness::Unwatched {
            since: *since,
            reason: mask::text(reason),
        },
        (None, None) if !facts.has_settled && facts.sources.is_empty() => Freshness::Connecting,
        (None, _) => match facts.behind_since {
            Some(since) => Freshness::Behind { since },
            None => Freshness::Live {
                synced: Timestamp::now(),
            },
        },
    }
}

/// A gap leaves the check incomplete. A note does not.
struct Shortfalls {
    gaps: Vec<Gap>,
    notes: Vec<String>,
}

impl Shortfalls {
    fn add_scope(&mut self, Facts { options, state, .. }: &Facts) {
        if let ([], [namespace], None) = (
            &options.scope.namespaces[..],
            &state.scope.namespaces[..],
            &options.files,
        ) {
            self.notes.push(format!(
                "Listing all namespaces is forbidden, so this covers only \"{namespace}\". Choose others with -n, or :ns in the UI."
            ));
            self.gaps.extend(options.insists_on_all_namespaces.then(|| Gap {
                what: "all namespaces".into(),
                reason: "forbidden".into(),
                advice: Some(format!(
                    "Only \"{namespace}\" was read. Leave out -A to ask for no more than that."
                )),
            }));
        }
        let unreadable = options.unreadable.iter().cloned();
        self.gaps.extend(unreadable.map(|(what, reason)| Gap {
            what,
            reason,
            advice: None,
        }));
        if let Some(discovery) = state.discovery() {
            let broken = discovery.broken_groups.iter();
            self.notes
                .extend(broken.map(|(group, reason)| format!("The API {group} does not answer: {reason}.")));
        }
    }
}
