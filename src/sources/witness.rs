//! What a GitOps tool says of its own source. It reads Git and renders charts, so it sees what kubedrift cannot.

use foldhash::HashSet;
use jiff::{SignedDuration, Timestamp};

use crate::model::{ObjectKey, Str};

/// How long a controller may take to act on a change before that is reported.
pub(super) const TIME_TO_ACT: SignedDuration = SignedDuration::from_mins(15);

/// A tool that has missed this many of its regular runs has stopped.
pub(super) const MISSED_RUNS: i32 = 10;

#[derive(Default)]
pub struct Witness {
    /// The objects that the tool finds different from its source, each with its API version.
    pub differing: Vec<(ObjectKey, Str)>,
    /// The objects that the tool found equal to its source, when it last `compared` them.
    pub matching: HashSet<ObjectKey>,
    pub compared: Option<Timestamp>,
    /// The tool's own words for a difference that it ties to no object.
    pub other_difference: Option<String>,
    pub pending: Option<PendingChange>,
    pub running: Option<RunningSync>,
}

/// A change that the tool knows of, and has not applied.
pub struct PendingChange {
    /// The change that is wanted, as in `commit 1a2b3c4` or `chart version 2.0.0`.
    pub wanted: String,
    /// What was applied last, in the same terms.
    pub applied: Option<String>,
    /// Why the change waits, as in `it is suspended`.
    pub reason: Option<String>,
    pub since: Option<Timestamp>,
}

pub struct RunningSync {
    pub started: Option<Timestamp>,
    /// The tool's own words on what it waits for.
    pub message: String,
}

/// Names a revision, as in `commit 1a2b3c4` for `main@sha1:1a2b3c4...`, and `version 1.2.0` for anything that is no
/// hash.
pub(super) fn revision_name(revision: &str) -> String {
    let id = revision_id(revision);
    if id.len() < 6 || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return format!("version {revision}");
    }
    let noun = if revision.contains("sha256:") {
        "digest"
    } else {
        "commit"
    };
    format!("{noun} {}", &id[..id.len().min(7)])
}

/// A revision without its branch or tag, which Flux has spelt in two ways.
pub(super) fn revision_id(revision: &str) -> &str {
    revision.rsplit([':', '/']).next().unwrap_or(revision)
}
