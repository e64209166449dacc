//! Puts the sources' results together with what could not be checked, and why.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use crate::feed::Link;
use crate::mask::{self, Text};
use crate::model::{Cause, Gap, Lookup, Unavailable, some_of};
use crate::state::index::Indexes;
use crate::state::present;
use crate::state::reader::Skipped;
use crate::state::roster::Roster;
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
    pub skipped: Vec<&'a (Skipped, Arc<Unavailable>)>,
    pub sources: Vec<Arc<view::Source>>,
}

pub fn compose(facts: &Facts) -> Overview {
    let mut shortfalls = Shortfalls { gaps: facts.roster.gaps.clone(), notes: facts.roster.notes.clone() };
    shortfalls.add_scope(facts);
    shortfalls.add_skipped(facts);
    shortfalls.add_unindexed(facts);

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
        notes: shortfalls.notes.iter().map(|note| mask::text(note)).collect(),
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
        (None, _) => Freshness::Live { synced: Timestamp::now() },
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

    fn add_skipped(&mut self, facts: &Facts) {
        let skipped: BTreeMap<_, _> = facts.skipped.iter().map(|(what, why)| (what, why)).collect();
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for (what, why) in skipped {
            let gap = |what: &str, advice: &str| Gap {
                what: what.into(),
                reason: why.reason.clone(),
                advice: Some(advice.into()),
            };
            match (what, why.cause) {
                (Skipped::ManagedFields, _) => self.gaps.push(gap(
                    "managedFields",
                    "Without them, additions made by hand are not found and no change has an actor. Dump with --show-managed-fields.",
                )),
                (Skipped::Schemas, Cause::Unreachable) => {
                    self.gaps.push(gap("the server's schemas", "Without them, a misspelt field looks like a removed one."));
                }
                (Skipped::Schemas, _) => self.notes.push(format!("Objects were compared without schemas: {}.", why.reason)),
                (Skipped::Definitions(kind), _) => self.notes.push(format!(
                    "{kind}s in other namespaces may not be listed, so what they ignore or declare was not consulted."
                )),
                (Skipped::Kind(kind), Cause::Unreachable) => {
                    self.gaps.push(gap(&format!("objects of kind {kind}"), "The rules that consult them were not run."));
                }
                (Skipped::Kind(kind), cause) => kinds.entry(cause == Cause::Forbidden).or_default().push(kind.as_str()),
            }
        }
        for (is_forbidden, kinds) in kinds {
            self.notes.push(format!("Not consulted, since they {}: {}.", refusal(is_forbidden), kinds.join(", ")));
        }
    }

    fn add_unindexed(&mut self, facts: &Facts) {
        let mut groups = BTreeMap::<_, (BTreeSet<_>, _)>::new();
        for (kind, why) in facts.indexes.faults(facts.store) {
            groups.entry(why.cause as u8).or_insert((BTreeSet::new(), why)).0.insert(kind.as_str());
        }
        for (kinds, why) in groups.into_values() {
            let kinds = some_of(kinds.into_iter().map(String::from), 3);
            if why.cause == Cause::Unreachable {
                let advice = Some("Orphans and objects applied with kubectl were not looked for among them.".into());
                self.gaps.push(Gap { what: format!("objects of kind {kinds}"), reason: why.reason.clone(), advice });
            } else {
                self.notes.push(format!(
                    "Orphans were not looked for in {kinds}, which {}.",
                    refusal(why.cause == Cause::Forbidden)
                ));
            }
        }
    }
}

fn refusal(is_forbidden: bool) -> &'static str {
    if is_forbidden { "may not be listed" } else { "were not recorded" }
}
