//! What a session is asked to look at, and for what.

use std::sync::Arc;

use super::scope::Scope;
use crate::feed::files::Files;
use crate::feed::{Identity, RecordSet};
use crate::rules::ignore::IgnoreRule;

#[derive(Clone, Default)]
pub struct Options {
    pub identity: Identity,
    pub scope: Scope,
    /// Whether falling back from all namespaces to the context's is a gap, and not just a note.
    pub insists_on_all_namespaces: bool,
    /// Each part of a dump that could not be read, and why.
    pub unreadable: Vec<(String, String)>,
    /// The files given with `-f`. They are the desired state, in place of every other source.
    pub files: Option<Arc<Files>>,
    pub ignores: Arc<Vec<IgnoreRule>>,
    pub show_secrets: bool,
    pub purpose: Purpose,
    /// Whether somebody sees the results as they come, and expects them to stay current.
    pub is_watching: bool,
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
    /// Loads what `Load` does, and all that any question could ask for too.
    Snapshot,
}

impl Purpose {
    /// The records that are all wanted, and so are fetched together.
    pub(super) fn record_set(self) -> Option<RecordSet> {
        match self {
            Purpose::Check | Purpose::Load => Some(RecordSet::Current),
            Purpose::Snapshot => Some(RecordSet::All),
            Purpose::Browse => None,
        }
    }
}
