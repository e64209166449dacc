//! The state's loop: takes events and questions, computes again what they touch, and publishes the results.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use foldhash::HashSet;
use jiff::Timestamp;

use super::compare::Holdings;
use super::context::Context;
use super::index::Indexes;
use super::job::Job;
use super::journal::Journal;
use super::present::overview::{self, Facts};
use super::reader::Reader;
use super::roster::{self, Roster};
use super::scope::Scope;
use super::session::{Options, Purpose, Update};
use super::shortfalls::FailedLookup;
use super::store::Store;
use super::topic::Topic;
use super::trace::Trace;
use super::{answers, needed, present};
use crate::feed::{Event, Feed, Link, Need};
use crate::mask::Text;
use crate::model::{Gap, Lookup, SourceId, sweep_shared};
use crate::sources::files::FileSet;
use crate::view::{self, Answer, Coverage, Question};

/// How often results that read the clock are computed again, unread facts dropped and missing kinds looked for.
const TICK: Duration = Duration::from_secs(10);

/// How long checks may run before what they found is published.
const SLICE: Duration = Duration::from_millis(40);

/// A change that waits longer than this to be checked makes the view say that it is behind.
const ALLOWED_DELAY: Duration = Duration::from_secs(1);

pub enum Input {
    Event(Event),
    Ask(Question),
    Forget(Question),
    Refresh,
    Events(Sender<Vec<Event>>),
    Holdings(Text, Box<view::Overview>, Sender<Holdings>),
    Stop,
}

pub struct Engine {
    options: Options,
    /// The scope that was asked for, unless the user is confined to one namespace.
    scope: Scope,
    feed: Option<Box<dyn Feed>>,
    deliver: Box<dyn Fn(Update) + Send>,
    files: Option<FileSet>,
    store: Store,
    journal: Journal,
    indexes: Indexes,
    link: Option<Link>,
    roster: Roster,
    roster_job: Job,
    checks: BTreeMap<SourceId, Job>,
    views: BTreeMap<SourceId, Arc<view::Source>>,
    questions: Vec<Asked>,
    has_settled: bool,
    has_news: bool,
    behind_since: Option<Timestamp>,
}

struct Asked {
    question: Question,
    job: Job,
    /// The latest answer, and whether it was settled.
    given: Option<(Arc<Answer>, bool)>,
}

impl Engine {
    pub fn new(feed: Option<Box<dyn Feed>>, options: Options, deliver: Box<dyn Fn(Update) + Send>) -> Engine {
        let default_namespace = options.scope.namespaces.first().unwrap_or(&options.identity.default_namespace);
        let default_namespace = if default_namespace.is_empty() { "default" } else { default_namespace };
        let files = options.files.as_ref().map(|it| FileSet::read(it, default_namespace));
        let mut store = Store::default();
        store.discovery = feed.is_none().then_some(Lookup::Absent);
        Engine {
            scope: if files.is_some() {
                Scope { namespaces: vec![default_namespace.into()], name: None }
            } else {
                options.scope.clone()
            },
            options,
            feed,
            deliver,
            files,
            store,
            journal: Journal::default(),
            indexes: Indexes::default(),
            link: None,
            roster: Roster::default(),
            roster_job: Job::default(),
            checks: BTreeMap::new(),
            views: BTreeMap::new(),
            questions: Vec::new(),
            has_settled: false,
            has_news: true,
            behind_since: None,
        }
    }

    pub fn run(mut self, inputs: &Receiver<Input>) {
        let mut next_tick = Instant::now() + TICK;
        loop {
            let patience =
                if self.step() { Duration::ZERO } else { next_tick.saturating_duration_since(Instant::now()) };
            let first = match inputs.recv_timeout(patience) {
                Ok(input) => Some(input),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => return,
            };
            for input in first.into_iter().chain(inputs.try_iter()) {
                if matches!(input, Input::Stop) {
                    return;
                }
                self.take(input);
            }
            if Instant::now() >= next_tick {
                next_tick = Instant::now() + TICK;
                self.store.touched.add(&Topic::Clock);
                self.sweep();
                let now = self.now();
                self.jobs_mut().for_each(|job| job.notice_time(now));
                if self.checks.values().any(|job| job.awaits_kind) {
                    self.feed.iter_mut().for_each(|feed| feed.look_for_new_kinds());
                }
            }
        }
    }

    fn take(&mut self, input: Input) {
        match input {
            Input::Event(Event::Link(link)) => {
                self.link = Some(link);
                self.has_news = true;
            }
            Input::Event(event) => {
                self.has_news |= matches!(event, Event::Listed(..) | Event::Discovered(_));
                self.store.apply(event);
                for (old, new) in std::mem::take(&mut self.store.replaced) {
                    if self.journal.note(Timestamp::now(), old.as_deref(), new.as_deref()) {
                        self.store.touched.add(&Topic::Journal);
                    }
                }
            }
            Input::Ask(question) => {
                self.questions.retain(|asked| asked.question != question);
                self.questions.push(Asked { question, job: Job::default(), given: None });
            }
            Input::Forget(question) => self.questions.retain(|asked| asked.question != question),
            Input::Refresh => {
                self.store.refresh();
                self.feed.iter_mut().for_each(|feed| feed.refresh());
            }
            Input::Events(reply) => {
                let read = self.checks.values().chain([&self.roster_job]).flat_map(Job::read).copied().collect();
                drop(reply.send(needed::of(self.store.events(), &self.scope, &read)));
            }
            Input::Holdings(name, overview, reply) => {
                drop(reply.send(self.compute(|context| Holdings::take(context, name, &overview)).0));
            }
            Input::Stop => {}
        }
    }

    /// Brings results up to date for one slice of time. Returns whether there is more to do at once.
    fn step(&mut self) -> bool {
        let deadline = Instant::now() + SLICE;
        let needs = self.indexes.update(&mut self.store);
        self.ask(needs);
        let touched = std::mem::take(&mut self.store.touched);
        self.jobs_mut().for_each(|job| job.notice(&touched));

        if self.roster_job.is_due() {
            self.find_sources();
        }
        let due = self.checks.iter().filter(|(_, job)| job.is_due());
        let mut due: Vec<_> = due.map(|(id, job)| (job.outdated_since, id.clone())).collect();
        // The longest wait comes first, so that a restless source cannot starve the others.
        due.sort_by_key(|(outdated_since, _)| *outdated_since);
        let due: Vec<_> = due.into_iter().map(|(_, id)| id).collect();
        // A source with no row yet takes no time, and is not kept waiting behind the others.
        let (new, known): (Vec<_>, Vec<_>) = due.iter().partition(|id| !self.views.contains_key(id));
        new.into_iter()
            .chain(known.into_iter().take_while(|_| Instant::now() < deadline))
            .for_each(|id| self.check(id));

        let is_idle =
            self.store.touched.topics.is_empty() && !self.roster_job.is_due() && !self.checks.values().any(Job::is_due);
        if !self.has_settled && is_idle && self.roster_job.is_settled() && self.checks.values().all(Job::is_settled) {
            (self.has_settled, self.has_news) = (true, true);
            self.store.touched.add(&Topic::Findings(None));
        }
        self.note_delay();
        if std::mem::take(&mut self.has_news) {
            self.publish();
        }
        (0..self.questions.len()).for_each(|position| self.answer(position));
        let needs = self.indexes.update(&mut self.store);
        self.ask(needs);
        !is_idle || !self.store.touched.topics.is_empty()
    }

    fn note_delay(&mut self) {
        let oldest = self.checks.values().filter_map(|job| job.outdated_since).min();
        let delay = oldest.map(|since| since.elapsed()).filter(|delay| self.has_settled && *delay > ALLOWED_DELAY);
        let behind_since = delay.and_then(|delay| Timestamp::now().checked_sub(delay).ok());
        self.has_news |= behind_since.is_some() || self.behind_since.is_some();
        self.behind_since = behind_since;
    }

    fn find_sources(&mut self) {
        let (mut roster, mut trace) = self.compute(|context| match context.files {
            Some(files) => {
                Roster { sources: [files.id.clone()].into(), notes: files.notes.clone(), ..Roster::default() }
            }
            None => roster::find(&context.cluster, &context.options.identity.default_namespace),
        });
        roster.gaps.extend(take_gaps(&mut trace));
        let job = self.follow(trace);
        if roster.is_confined {
            self.scope.namespaces = vec![self.options.identity.default_namespace.clone()];
            return;
        }
        // A source is not gone for being out of sight while something is fetched.
        if !job.is_waiting() {
            self.checks.retain(|id, _| roster.sources.contains(id));
            for (id, _) in self.views.extract_if(.., |id, _| !roster.sources.contains(id)) {
                self.store.touched.add_findings(&id);
                self.has_news = true;
                if self.has_settled && roster.gaps == self.roster.gaps {
                    self.journal.note_departure(Timestamp::now(), id);
                    self.store.touched.add(&Topic::Journal);
                }
            }
        }
        for id in &roster.sources {
            if !self.checks.contains_key(id) {
                self.checks.insert(id.clone(), Job::default());
            }
        }
        self.has_news |= roster.gaps != self.roster.gaps || roster.notes != self.roster.notes;
        (self.roster, self.roster_job) = (roster, job);
    }

    fn check(&mut self, id: &SourceId) {
        let (mut view, mut trace) = self.compute(|context| {
            if context.options.purpose == Purpose::Browse {
                return present::name_only(id);
            }
            let source = context.source(id);
            if context.options.purpose == Purpose::Snapshot {
                answers::preload(context, &source);
            }
            let findings = if context.cluster.is_waiting() { Vec::new() } else { context.findings(&source) };
            let is_early =
                context.cluster.is_waiting() || context.cluster.lacks_index() && !context.options.shows_early_findings;
            let is_shown = context.options.purpose == Purpose::Check && !is_early;
            present::source(context, &source, if is_shown { &findings } else { &[] })
        });
        for gap in take_gaps(&mut trace) {
            view.gaps.push(present::gap(&gap));
            view.coverage = Coverage::Partial;
        }
        let job = self.follow(trace);
        if !job.is_settled() {
            view.coverage = Coverage::Loading;
        }
        if self.has_settled {
            log::debug!("checked {id} again");
        }
        // What was found stays on screen while its successor is being fetched.
        let old = self.views.get(id);
        let is_step_back =
            old.is_some_and(|old| old.coverage != Coverage::Loading || !old.findings.is_empty()) && job.is_waiting();
        if !is_step_back && old.is_none_or(|old| **old != view) {
            self.views.insert(id.clone(), Arc::new(view));
            self.store.touched.add_findings(id);
            self.has_news = true;
        }
        self.checks.insert(id.clone(), job);
    }

    fn answer(&mut self, position: usize) {
        if !self.questions[position].job.is_due() {
            return;
        }
        let (answer, trace) = self.compute(|context| answers::answer(context, &self.questions[position].question));
        let job = self.follow(trace);
        let asked = &mut self.questions[position];
        let settled = job.is_settled() && (self.has_settled || asked.question.source().is_some());
        let is_news = |(old, was_settled): &(Arc<Answer>, bool)| {
            if settled { !was_settled || **old != answer } else { !was_settled }
        };
        if asked.given.as_ref().is_none_or(is_news) {
            let answer = Arc::new(answer);
            asked.given = Some((answer.clone(), settled));
            (self.deliver)(Update::Answer { question: asked.question.clone(), answer, settled });
        }
        asked.job = job;
    }

    fn now(&self) -> Timestamp {
        self.options.identity.recorded.unwrap_or_else(Timestamp::now)
    }

    fn compute<T>(&self, computation: impl FnOnce(&Context) -> T) -> (T, Trace) {
        let (store, indexes, purpose) = (&self.store, &self.indexes, self.options.purpose);
        let cluster =
            Reader { store, indexes, scope: &self.scope, purpose, now: self.now(), trace: RefCell::default() };
        let context = Context {
            cluster,
            journal: &self.journal,
            options: &self.options,
            files: self.files.as_ref(),
            views: &self.views,
        };
        (computation(&context), context.cluster.trace.take())
    }

    /// Asks for what a computation found missing, and returns the job that runs it again.
    fn follow(&mut self, mut trace: Trace) -> Job {
        self.ask(std::mem::take(&mut trace.needs));
        if let Some(feed) = self.feed.as_mut().filter(|_| self.store.doubt(std::mem::take(&mut trace.doubted_kinds))) {
            feed.ask(Need::Discovery);
        }
        trace.indexes.iter().for_each(|index| self.indexes.want(index.clone()));
        Job::after(trace)
    }

    fn ask(&mut self, needs: Vec<Need>) {
        let Some(feed) = &mut self.feed else { return };
        needs.into_iter().filter(|need| self.store.ask(need)).for_each(|need| feed.ask(need));
    }

    fn publish(&self) {
        let failed = self.checks.values().chain([&self.roster_job]).flat_map(|job| &job.failed);
        (self.deliver)(Update::Overview(Arc::new(overview::compose(&Facts {
            options: &self.options,
            scope: &self.scope,
            store: &self.store,
            indexes: &self.indexes,
            link: self.link.as_ref(),
            is_offline: self.feed.is_none(),
            has_settled: self.has_settled,
            roster: &self.roster,
            behind_since: self.behind_since,
            failed: failed.collect(),
            sources: self.views.values().cloned().collect(),
        }))));
    }

    /// Keeps memory flat: drops the records, objects and lists that nothing reads any more.
    fn sweep(&mut self) {
        if self.options.purpose == Purpose::Snapshot || !self.jobs_mut().all(|job| job.is_settled()) {
            return;
        }
        let mut read: HashSet<_> = self.jobs_mut().flat_map(|job| job.read().iter().copied()).collect();
        read.extend(self.indexes.lists().iter().map(|list| Topic::List(list).id()));
        for query in self.store.sweep(|topic| read.contains(&topic.id())) {
            self.feed.iter_mut().for_each(|feed| feed.forget(&query));
        }
        sweep_shared();
    }

    fn jobs_mut(&mut self) -> impl Iterator<Item = &mut Job> {
        let questions = self.questions.iter_mut().map(|asked| &mut asked.job);
        self.checks.values_mut().chain(questions).chain([&mut self.roster_job])
    }
}

/// The gaps that a computation's rules reported, and those of the look-ups whose failure nothing reported.
fn take_gaps(trace: &mut Trace) -> Vec<Gap> {
    trace.drop_reported_failures();
    let mut gaps = std::mem::take(&mut trace.gaps);
    gaps.extend(trace.failed.iter().filter_map(FailedLookup::gap));
    gaps.dedup();
    gaps
}
