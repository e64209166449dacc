//! What a session is asked to look at, and for what.

use std::sync::Arc;

use super::scope::Scope;
use crate::feed::Identity;
use crate::feed::files::Files;
use crate::rules::ignore::IgnoreRule;

#[derive(Clone, Default)]
pub struct Options {
    pub identity: Identity,
    pub scope: Scope,
    /// Whether falling back from all namespaces to the context's is a gap, and not just a note.
    pub insists_on_all_namespaces: bool,
    /// Each part of a dump that could not be read, and why.
    pub unreadable: Vec<(String, String)>,
    /// With `-f`: the desired state, in place of every other source.
    pub files: Option<Arc<Files>>,
    pub ignores: Arc<Vec<IgnoreRule>>,
    pub show_secrets: bool,
    pub purpose: Purpose,
    /// Whether anybody looks at findings before they are settled.
    pub shows_early_findings: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// Checks every source.
    #[default]
    Check,
    /// Loads all that a check does, for questions, and shows no findings.
    Load,
    /// Only finds the sources, for questions that need no findings.
    Browse,
    /// As `Load`, and all that any question could ask for too.
    Snapshot,
}

impl Purpose {
    /// Whether every current record is wanted, and no other in as much depth.
    pub(super) fn wants_current_records(self) -> bool {
        matches!(self, Purpose::Check | Purpose::Load)
    }
}
