//! A session's loop: takes events and questions, has what they touch computed again, and publishes the results.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::Update;
use crate::feed::{Event, Feed};
use crate::mask::Text;
use crate::model::{Gap, SourceId};
use crate::present::overview::{self, Facts};
use crate::query::{self, Checked, ComparedSide, Context, Results};
use crate::sources::files::FileSet;
use crate::state::roster::{self, Roster};
use crate::state::{Job, Options, Purpose, Scheduler, Scope, State, Topic};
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
    ComparedSide(Text, Box<view::Overview>, Sender<ComparedSide>),
    Stop,
}

pub struct Engine {
    options: Options,
    deliver: Box<dyn Fn(Update) + Send>,
    files: Option<FileSet>,
    state: State,
    roster: Roster,
    roster_job: Job,
    checks: Scheduler<SourceId>,
    results: Results,
    questions: Vec<Asked>,
    has_settled: bool,
    /// Whether the overview has to be published again.
    has_news: bool,
    behind_since: Option<Timestamp>,
}

struct Asked {
    question: Question,
    job: Job,
    given: Option<Arc<Answer>>,
    is_settled: bool,
}

impl Engine {
    pub fn new(feed: Option<Box<dyn Feed>>, options: Options, deliver: Box<dyn Fn(Update) + Send>) -> Engine {
        let default_namespace = options
            .scope
            .namespaces
            .first()
            .unwrap_or(&options.identity.default_namespace);
        let default_namespace = if default_namespace.is_empty() {
            "default"
        } else {
            default_namespace
        };
        let files = options.files.as_ref().map(|it| FileSet::read(it, default_namespace));
        let scope = match files {
            Some(_) if options.scope.name.is_none() => Scope {
                namespaces: vec![default_namespace.into()],
                name: None,
            },
            _ => options.scope.clone(),
        };
        Engine {
            state: State::new(feed, scope, &options),
            options,
            deliver,
            files,
            roster: Roster::default(),
            roster_job: Job::default(),
            checks: Scheduler::default(),
            results: Results::new(),
            questions: Vec::new(),
            has_settled: false,
            has_news: true,
            behind_since: None,
        }
    }

    pub fn run(mut self, inputs: &Receiver<Input>) {
        let mut next_tick = Instant::now() + TICK;
        loop {
            let has_more_to_do = self.step();
            let wait = if has_more_to_do {
                Duration::ZERO
            } else {
                next_tick.saturating_duration_since(Instant::now())
            };
            let first = match inputs.recv_timeout(wait) {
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
                self.tick();
            }
        }
    }

    pub(super) fn take(&mut self, input: Input) {
        match input {
            Input::Event(event) => {
                self.has_news |= matches!(event, Event::Link(_) | Event::Listed(..) | Event::Discovered(_));
                self.state.apply(event);
            }
            Input::Ask(question) => {
                self.questions.retain(|asked| asked.question != question);
                self.questions.push(Asked {
                    question,
                    job: Job::default(),
                    given: None,
                    is_settled: false,
                });
            }
            Input::Forget(question) => self.questions.retain(|asked| asked.question != question),
            Input::Refresh => self.state.refresh(),
            Input::Events(reply) => drop(reply.send(self.state.events(self.checks.jobs().chain([&self.roster_job])))),
            Input::ComparedSide(name, overview, reply) => {
                drop(reply.send(ComparedSide::take(&self.context(), name, &overview)));
            }
            Input::Stop => {}
        }
    }

    fn tick(&mut self) {
        let questions = self.questions.iter().map(|asked| &asked.job);
        let jobs: Vec<_> = self.checks.jobs().chain(questions).chain([&self.roster_job]).collect();
        // A job that is not settled has not yet said all that it will read.
        if self.options.purpose != Purpose::Snapshot && jobs.iter().all(|job| job.is_settled()) {
            self.state.sweep(jobs.into_iter());
        }
        if self.checks.jobs().any(|job| job.awaits_kind) {
            self.state.look_for_new_kinds();
        }
        self.state.touch(&Topic::Clock);
        let now = self.state.now();
        self.jobs_mut().for_each(|job| job.notice_time(now));
    }

    /// Brings results up to date for one slice of time. Returns whether there is more to do at once.
    pub(super) fn step(&mut self) -> bool {
        let deadline = Instant::now() + SLICE;
        let touched = self.state.take_touched();
        self.jobs_mut().for_each(|job| job.notice(&touched));
        if self.roster_job.is_due() {
            self.find_sources();
        }
        for id in self.checks.due() {
            // A source with no row yet takes no time, and is not kept waiting behind the others.
            if !self.results.contains_key(&id) || Instant::now() < deadline {
                self.check(&id);
            }
        }

        let is_idle = !self.state.is_touched() && !self.roster_job.is_due() && !self.checks.jobs().any(Job::is_due);
        if !self.has_settled && is_idle && self.roster_job.is_settled() && self.checks.jobs().all(Job::is_settled) {
            (self.has_settled, self.has_news) = (true, true);
            self.state.touch(&Topic::Findings(None));
        }
        self.note_delay();
        if std::mem::take(&mut self.has_news) {
            self.publish();
        }
        for position in 0..self.questions.len() {
            self.answer(position);
        }
        self.state.is_touched() || !is_idle
    }

    fn note_delay(&mut self) {
        let delay = self.checks.delay();
        let is_behind = self.has_settled && delay > ALLOWED_DELAY;
        self.has_news |= is_behind || self.behind_since.is_some();
        self.behind_since = if is_behind {
            Timestamp::now().checked_sub(delay).ok()
        } else {
            None
        };
    }

    fn find_sources(&mut self) {
        let (mut roster, job, gaps) = self.compute(|context| match context.files {
            // A plan of files for a named release has to find that release.
            Some(files) if context.options.scope.name.is_none() => Roster {
                sources: [files.id.clone()].into(),
                notes: files.notes.clone(),
                ..Roster::default()
            },
            _ => roster::find(&context.cluster, &context.options.identity.default_namespace),
        });
        if roster.is_confined {
            self.state.scope.namespaces = vec![self.options.identity.default_namespace.clone()];
            return;
        }
        roster.gaps.extend(gaps);
        // A source is not gone for being out of sight while something is fetched.
        if !job.is_waiting() {
            self.drop_sources_not_in(&roster);
        }
        for id in &roster.sources {
            self.checks.add(id);
        }
        self.has_news |= roster.gaps != self.roster.gaps || roster.notes != self.roster.notes;
        (self.roster, self.roster_job) = (roster, job);
    }

    fn drop_sources_not_in(&mut self, roster: &Roster) {
        self.checks.retain(|id| roster.sources.contains(id));
        for (id, _) in self.results.extract_if(.., |id, _| !roster.sources.contains(id)) {
            self.state.touch(&Topic::Findings(Some(&id)));
            self.state.touch(&Topic::Findings(None));
            self.has_news = true;
            // With a new gap it may only be out of reach.
            if self.has_settled && roster.gaps == self.roster.gaps {
                self.state.note_departure(id);
            }
        }
    }

    fn check(&mut self, id: &SourceId) {
        let ((mut view, findings), job, gaps) = self.compute(|context| query::check(context, id));
        if self.has_settled {
            log::debug!("checked {id} again");
        }
        view.add_gaps(gaps.iter().map(crate::present::gap));
        if !job.is_settled() {
            view.coverage = Coverage::Loading;
        }
        let old = self.results.get(id).map(|old| old.view.clone());
        let view = match old {
            // What was found stays on screen while its successor is being fetched.
            Some(old) if *old == view || job.is_waiting() && old.has_result() => old,
            _ => {
                self.state.touch(&Topic::Findings(None));
                self.has_news = true;
                Arc::new(view)
            }
        };
        let findings = if job.is_settled() { findings } else { None };
        self.results.insert(id.clone(), Checked { view, findings });
        self.state.touch(&Topic::Findings(Some(id)));
        self.checks.finish(id, job);
    }

    fn answer(&mut self, position: usize) {
        if !self.questions[position].job.is_due() {
            return;
        }
        let question = self.questions[position].question.clone();
        let (answer, job, _) = self.compute(|context| query::answer(context, &question));
        let settled = job.is_settled() && (self.has_settled || question.source().is_some());
        let asked = &mut self.questions[position];
        asked.job = job;
        // A settled answer stays on screen until another is settled.
        if asked.is_settled && (!settled || asked.given.as_deref() == Some(&answer)) {
            return;
        }
        let answer = Arc::new(answer);
        (asked.given, asked.is_settled) = (Some(answer.clone()), settled);
        (self.deliver)(Update::Answer {
            question,
            answer,
            settled,
        });
    }

    fn context(&self) -> Context<'_> {
        Context {
            cluster: self.state.reader(),
            journal: &self.state.journal,
            options: &self.options,
            files: self.files.as_ref(),
            results: &self.results,
        }
    }

    /// Returns the result, the job that has the result computed again, and the gaps that its look-ups met.
    fn compute<T>(&mut self, computation: impl FnOnce(&Context) -> T) -> (T, Job, Vec<Gap>) {
        let context = self.context();
        let (result, trace) = (computation(&context), context.cluster.trace.take());
        let (job, gaps) = self.state.follow(trace);
        (result, job, gaps)
    }

    fn publish(&self) {
        let failed = self.checks.jobs().chain([&self.roster_job]).flat_map(|job| &job.failed);
        (self.deliver)(Update::Overview(Arc::new(overview::compose(&Facts {
            options: &self.options,
            state: &self.state,
            has_settled: self.has_settled,
            roster: &self.roster,
            behind_since: self.behind_since,
            failed: failed.collect(),
            sources: self.results.values().map(|checked| checked.view.clone()).collect(),
        }))));
    }

    fn jobs_mut(&mut self) -> impl Iterator<Item = &mut Job> {
        let questions = self.questions.iter_mut().map(|asked| &mut asked.job);
        self.checks.jobs_mut().chain(questions).chain([&mut self.roster_job])
    }
}
