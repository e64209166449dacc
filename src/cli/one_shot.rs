//! Runs a session until it has settled, for the commands that print and exit.

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};

use anyhow::bail;

use super::console::Console;
use super::progress::{self, Progress};
use super::release::Release;
use super::session_factory::{SessionFactory, SessionSettings};
use crate::feed::Identity;
use crate::feed::live::Mode;
use crate::model::SourceId;
use crate::session::{Session, Update};
use crate::state::Purpose;
use crate::view::{Answer, Coverage, Overview, Question, Unmanaged};

pub struct OneShot {
    /// The session is never dropped, because the process ends sooner than a large state can be freed.
    pub session: ManuallyDrop<Session>,
    pub identity: Identity,
    updates: Receiver<Update>,
    /// Several contexts share one line, which is drawn by whoever reads them.
    shows_progress: bool,
}

impl OneShot {
    /// Waits until everything in scope is settled. With a release, the overview holds no other source.
    pub fn run(
        factory: &SessionFactory,
        release: Option<&Release>,
        purpose: Purpose,
    ) -> anyhow::Result<(OneShot, Overview)> {
        let one_shot = OneShot::start(factory, release, purpose)?;
        let mut overview = one_shot.settled()?;
        if let Some(release) = release {
            overview = release.select(&overview)?;
        }
        Ok((one_shot, overview))
    }

    /// Begins to load, and does not wait.
    pub fn start(factory: &SessionFactory, release: Option<&Release>, purpose: Purpose) -> anyhow::Result<OneShot> {
        OneShot::start_in(factory, None, release, purpose)
    }

    /// `context` replaces the one on the command line.
    pub fn start_in(
        factory: &SessionFactory,
        context: Option<&str>,
        release: Option<&Release>,
        purpose: Purpose,
    ) -> anyhow::Result<OneShot> {
        let mut scope = factory.scope();
        if let Some(release) = release {
            release.narrow(&mut scope);
        }
        let settings = SessionSettings {
            scope,
            purpose,
            mode: Mode::Once,
            context,
            may_prompt: true,
        };
        let (sender, updates) = mpsc::channel();
        let (session, identity) = factory.start(settings, move |update| drop(sender.send(update)))?;
        Ok(OneShot {
            session: ManuallyDrop::new(session),
            identity,
            updates,
            shows_progress: context.is_none(),
        })
    }

    pub fn settled(&self) -> anyhow::Result<Overview> {
        self.wait(|update| match update {
            Update::Overview(overview) if overview.settled => Some(Arc::unwrap_or_clone(overview)),
            _ => None,
        })
    }

    /// Runs for a command that needs its release. If that is not found, this prints the gaps that may hide it.
    pub fn find(
        factory: &SessionFactory,
        release: &Release,
        purpose: Purpose,
        console: Console,
    ) -> anyhow::Result<(OneShot, Overview, SourceId)> {
        let (one_shot, overview) = OneShot::run(factory, Some(release), purpose)?;
        let Some(id) = overview.sources.first().map(|source| source.id.clone()) else {
            console.gaps(&Vec::from_iter(&overview.gaps));
            return Err(release.may_be_hidden());
        };
        Ok((one_shot, overview, id))
    }

    pub fn unmanaged(&self) -> anyhow::Result<Unmanaged> {
        match self.ask(&Question::Unmanaged)? {
            Answer::Unmanaged(unmanaged) => Ok(unmanaged),
            _ => bail!("the list could not be computed"),
        }
    }

    /// A question that has no answer is an error.
    pub fn ask(&self, asked: &Question) -> anyhow::Result<Answer> {
        self.session.ask(asked.clone());
        let answer = self.wait(|update| match update {
            Update::Answer {
                question,
                answer,
                settled: true,
            } if question == *asked => Some(answer),
            _ => None,
        })?;
        match Arc::unwrap_or_clone(answer) {
            Answer::Refused(reason) => bail!("{reason}"),
            answer => Ok(answer),
        }
    }

    /// Frees the session, for a process that keeps running.
    pub fn stop(self) {
        ManuallyDrop::into_inner(self.session);
    }

    fn wait<T>(&self, mut wanted: impl FnMut(Update) -> Option<T>) -> anyhow::Result<T> {
        let (mut progress, mut latest) = (Progress::new(), None);
        loop {
            match self.updates.recv_timeout(progress::INTERVAL) {
                Ok(update) => {
                    if let Update::Overview(overview) = &update {
                        latest = Some(overview.clone());
                    }
                    if let Some(found) = wanted(update) {
                        return Ok(found);
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => bail!("the check stopped before it was done"),
            }
            if self.shows_progress {
                progress.show(|| describe_progress(latest.as_deref()));
            }
        }
    }
}

fn describe_progress(overview: Option<&Overview>) -> String {
    let sources = overview.map_or(&[][..], |overview| &overview.sources);
    let done = sources.iter().filter(|it| it.coverage != Coverage::Loading).count();
    match sources.len() {
        total if done < total => format!("checked {done} of {total} releases"),
        _ => "reading the cluster".to_owned(),
    }
}
