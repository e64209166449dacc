//! Runs the state on a thread of its own, so that no check ever delays a key press.

mod engine;
#[cfg(test)]
mod tests;

use std::sync::{Arc, mpsc};
use std::thread;

use engine::{Engine, Input};

use crate::feed::{Event, OpenFeed, Sink};
use crate::mask::{Text, snapshot};
use crate::query::ComparedSide;
use crate::state::Options;
use crate::view::{Answer, Overview, Question};

/// A running session. Dropping it stops the thread and the feed.
pub struct Session {
    inputs: mpsc::Sender<Input>,
}

#[derive(Clone, Debug)]
pub enum Update {
    Overview(Arc<Overview>),
    /// The answer to a question. It is sent again whenever it changes, until the question is forgotten.
    Answer {
        question: Question,
        answer: Arc<Answer>,
        settled: bool,
    },
}

impl Session {
    /// Starts the session. Without a feed there is no cluster, and only files are checked.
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

    /// Returns everything known, as events that hold a stand-in for each secret. Call it once the overview is settled.
    pub fn masked_events(&self) -> Vec<Event> {
        let (reply, events) = mpsc::channel();
        self.send(Input::Events(reply));
        snapshot::with_stand_ins(events.recv().unwrap_or_default())
    }

    /// A copy of the settled overview's sources, to compare with another session's under this name.
    pub fn compared_side(&self, name: Text, overview: Overview) -> Option<ComparedSide> {
        let (reply, compared_side) = mpsc::channel();
        self.send(Input::ComparedSide(name, Box::new(overview), reply));
        compared_side.recv().ok()
    }

    /// Sends an input to the engine's thread. The thread is gone only after a panic, which has been reported.
    fn send(&self, input: Input) {
        let _ = self.inputs.send(input);
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.send(Input::Stop);
    }
}
