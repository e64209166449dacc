//! The session behind the UI: its latest overview, the questions put to it, and the change to another one.

use std::panic::resume_unwind;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use super::data::{Data, Settings};
use super::{Event, Opener, Target};
use crate::session::{Session, Update};
use crate::view::{Answer, Freshness, Overview, Question};

/// How far a session's threads stand back for the one that draws.
const NICENESS: i32 = 5;

pub struct Connection {
    opener: Arc<Mutex<Opener>>,
    events: Sender<Event>,
    session: Session,
    current: View,
    /// A session that is being opened. Its updates can arrive before it does.
    next: Option<View>,
    last_serial: u64,
    asked: Vec<Asked>,
}

#[derive(Clone)]
struct View {
    /// The number that tells this session's updates from an earlier one's.
    serial: u64,
    target: Target,
    overview: Arc<Overview>,
}

struct Asked {
    question: Question,
    answer: Option<Arc<Answer>>,
    is_settled: bool,
}

impl Connection {
    pub fn open(mut opener: Opener, events: Sender<Event>) -> anyhow::Result<Connection> {
        let current = View::new(0, Target::default());
        let open = || open_behind_keys(&mut opener, &current, &events);
        let session = thread::scope(|scope| scope.spawn(open).join()).unwrap_or_else(|panic| resume_unwind(panic))?;
        Ok(Connection {
            opener: Arc::new(Mutex::new(opener)),
            events,
            session,
            current,
            next: None,
            last_serial: 0,
            asked: Vec::new(),
        })
    }

    pub fn data(&self, question: Option<&Question>, settings: Settings) -> Data {
        let overview = Arc::clone(&self.current.overview);
        let asked = self.asked.iter().find(|asked| Some(&asked.question) == question);
        let is_settled = if question.is_some() {
            asked.is_some_and(|asked| asked.is_settled)
        } else {
            overview.settled
        };
        Data::new(
            overview,
            asked.and_then(|asked| asked.answer.clone()),
            is_settled,
            settings,
        )
    }

    /// Asks those of the questions that are new, and forgets every question that is not among them.
    pub fn keep_asking(&mut self, questions: Vec<Question>) {
        for dropped in self.asked.extract_if(.., |asked| !questions.contains(&asked.question)) {
            self.session.forget(dropped.question);
        }
        for question in questions {
            if self.asked.iter().all(|asked| asked.question != question) {
                self.session.ask(question.clone());
                self.asked.push(Asked {
                    question,
                    answer: None,
                    is_settled: false,
                });
            }
        }
    }

    /// Whether the update replaces an empty screen, rather than amending one.
    pub fn awaits(&self, update: &Update) -> bool {
        match update {
            Update::Overview(_) => self.current.overview.sources.is_empty(),
            Update::Answer { question, .. } => self
                .asked
                .iter()
                .any(|asked| asked.question == *question && asked.answer.is_none()),
        }
    }

    pub fn receive(&mut self, serial: u64, update: Update) {
        match update {
            Update::Overview(overview) => {
                if let Some(view) = [&mut self.current]
                    .into_iter()
                    .chain(&mut self.next)
                    .find(|view| view.serial == serial)
                {
                    view.overview = overview;
                }
            }
            Update::Answer {
                question,
                answer,
                settled,
            } if serial == self.current.serial => {
                if let Some(asked) = self.asked.iter_mut().find(|asked| asked.question == question) {
                    (asked.answer, asked.is_settled) = (Some(answer), settled);
                }
            }
            Update::Answer { .. } => {}
        }
    }

    pub fn refresh(&self) {
        self.session.refresh();
    }

    pub fn target(&self) -> &Target {
        &self.current.target
    }

    pub fn is_switching(&self) -> bool {
        self.next.is_some()
    }

    /// Opens another session on a thread of its own. The present one serves until that has worked.
    pub fn switch(&mut self, target: Target) {
        self.last_serial += 1;
        let next = self.next.insert(View::new(self.last_serial, target)).clone();
        let (opener, events) = (Arc::clone(&self.opener), self.events.clone());
        thread::spawn(move || {
            let session = open_behind_keys(
                &mut opener.lock().unwrap_or_else(PoisonError::into_inner),
                &next,
                &events,
            );
            let _ = events.send(Event::Opened(next.serial, session));
        });
    }

    /// Whether the session took over. One that a later switch overtook does not.
    pub fn adopt(&mut self, serial: u64, session: anyhow::Result<Session>) -> anyhow::Result<bool> {
        let Some(next) = self.next.take_if(|next| next.serial == serial) else {
            return Ok(false);
        };
        let old = std::mem::replace(&mut self.session, session?);
        // Stopping a session may wait for its threads.
        thread::spawn(move || old);
        self.current = next;
        self.asked.clear();
        Ok(true)
    }
}

impl View {
    fn new(serial: u64, target: Target) -> View {
        let overview = Overview {
            joined_from: Vec::new(),
            gone: Vec::new(),
            context: None,
            user: None,
            namespaces: Vec::new(),
            freshness: Freshness::Connecting,
            settled: false,
            gaps: Vec::new(),
            notes: Vec::new(),
            sources: Vec::new(),
        };
        View {
            serial,
            target,
            overview: Arc::new(overview),
        }
    }
}

/// Opens a session at a lower priority. Call it on a thread of its own. On Linux a thread has its own priority, and
/// hands it to those that it starts.
fn open_behind_keys(opener: &mut Opener, view: &View, events: &Sender<Event>) -> anyhow::Result<Session> {
    if cfg!(target_os = "linux") {
        let _ = rustix::process::nice(NICENESS);
    }
    let (serial, events) = (view.serial, events.clone());
    opener(
        &view.target,
        Box::new(move |update| drop(events.send(Event::Update(serial, update)))),
    )
}
