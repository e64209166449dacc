//! The terminal UI. It draws `view` types, which a `Session` keeps current, and knows nothing of Kubernetes' API.

use crate::model::{SourceId, Str};
use crate::state::{Session, Update};

pub struct Launch {
    pub look: Look,
    /// The source to open at the start.
    pub source: Option<SourceId>,
    pub open: Opener,
}

/// What the terminal can show.
#[derive(Clone, Copy, Debug)]
pub struct Look {
    pub colour: bool,
    pub ascii: bool,
}

/// Starts a session. It is first called on the plain terminal, and then off the UI's thread for each `:ns` and `:ctx`.
pub type Opener = Box<dyn FnMut(&Target, Deliver) -> anyhow::Result<Session> + Send>;

/// Takes a session's updates, from any thread.
pub type Deliver = Box<dyn Fn(Update) + Send>;

/// What to look at. Where a field is none, the command line decides.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    pub context: Option<String>,
    /// Empty for all of them.
    pub namespaces: Option<Vec<Str>>,
}

/// Runs until the user quits, a signal ends it or the terminal hangs up.
pub fn run(mut launch: Launch) -> anyhow::Result<()> {
    (launch.open)(&Target::default(), Box::new(drop)).map(drop)
}
