//! Runs the state on a thread of its own, so that no check ever delays a key press.

use std::sync::{Arc, mpsc};
use std::thread;

use super::compare::Holdings;
use super::engine::{Engine, Input};
use super::scope::Scope;
use crate::feed::files::Files;
use crate::feed::{Event, Identity, OpenFeed, Sink};
use crate::mask::{Text, snapshot};
use crate::view::{Answer, Overview, Question};

/// Dropping it stops the thread and the feed.
pub struct Session {
    inputs: mpsc::Sender<Input>,
}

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
    pub ignores: Arc<Vec<crate::rules::ignore::IgnoreRule>>,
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

#[derive(Clone, Debug)]
pub enum Update {
    Overview(Arc<Overview>),
    /// Sent again whenever the answer changes, until the question is forgotten.
    Answer {
        question: Question,
        answer: Arc<Answer>,
        settled: bool,
    },
}

impl Session {
    /// Without a feed there is no cluster, and only files are checked.
    pub fn start(feed: Option<OpenFeed>, options: Options, deliver: impl Fn(Update) + Send + 'static) -> Session {
        let (inputs, received) = mpsc::channel();
        let events = inputs.clone();
        let sink: Sink = Arc::new(move |event| drop(events.send(Input::Event(event))));
        thread::spawn(move || Engine::new(feed.map(|open| open(sink)), options, Box::new(deliver)).run(&received));
        Session { inputs }
    }

    pub fn ask(&self, question: Question) {
        self.send(Input::Ask(question));
    }

    pub fn forget(&self, question: Question) {
        self.send(Input::Forget(question));
    }

    /// Reads again whatever no watch keeps current.
    pub fn refresh(&self) {
        self.send(Input::Refresh);
    }

    /// Everything known, as events that hold a stand-in for each secret. Call it once the overview is settled.
    pub fn masked_events(&self) -> Vec<Event> {
        let (reply, events) = mpsc::channel();
        self.send(Input::Events(reply));
        snapshot::with_stand_ins(events.recv().unwrap_or_default())
    }

    /// A copy of the settled overview's sources, to compare with another session's under this name.
    pub fn holdings(&self, name: Text, overview: Overview) -> Option<Holdings> {
        let (reply, holdings) = mpsc::channel();
        self.send(Input::Holdings(name, Box::new(overview), reply));
        holdings.recv().ok()
    }

    /// The thread is gone only after a panic, which has been reported.
    fn send(&self, input: Input) {
        let _ = self.inputs.send(input);
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.send(Input::Stop);
    }
}
