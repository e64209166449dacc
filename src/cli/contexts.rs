//! Reads several contexts side by side, each in a session of its own.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

use anyhow::{bail, ensure};
use jiff::SignedDuration;

use super::flags::Global;
use super::one_shot::OneShot;
use super::progress::{self, Progress};
use super::release::Release;
use super::session_factory::SessionFactory;
use crate::feed::live;
use crate::mask::{self, Text};
use crate::model::glob;
use crate::state::Purpose;
use crate::view::{Answer, Overview, Question, Timeline, Unmanaged};

pub struct Contexts(Vec<(Text, Reading)>);

/// A context's settled session, or why it has none.
type Reading = Result<(OneShot, Overview), Text>;

impl Contexts {
    pub fn read(
        factory: &SessionFactory,
        global: &Global,
        release: Option<&Release>,
        purpose: Purpose,
    ) -> anyhow::Result<Contexts> {
        let names = matching_names(global)?;
        let read = |name: &String| -> anyhow::Result<Reading> {
            let one_shot = match OneShot::start_in(factory, Some(name), release, purpose) {
                Ok(one_shot) => one_shot,
                Err(error) => return Ok(Err(mask::text(&format!("{error:#}")).on_one_line())),
            };
            let mut overview = one_shot.settled()?;
            if let Some(release) = release {
                overview = release.among(&overview)?;
            }
            Ok(Ok((one_shot, overview)))
        };
        let readings = side_by_side(names.iter().map(|name| (Text::name(name), name)).collect(), read)?;
        Ok(Contexts(readings))
    }

    pub fn overview(&self, release: Option<&Release>) -> anyhow::Result<Overview> {
        let parts = self.0.iter().map(|(name, read)| {
            (
                name.clone(),
                read.as_ref().map(|(_, overview)| overview.clone()).map_err(Text::clone),
            )
        });
        let overview = Overview::joined(parts.collect());
        if let Some(release) = release {
            let may_exist = !overview.sources.is_empty() || !overview.gaps.is_empty();
            ensure!(may_exist, "no release \"{release}\" in any of those contexts");
        }
        Ok(overview)
    }

    pub fn timeline(&mut self, release: Option<&Release>, since: Option<SignedDuration>) -> anyhow::Result<Timeline> {
        let parts = side_by_side(self.sessions(), |(one_shot, overview)| {
            let source = match (release, overview.sources.first()) {
                (None, _) => None,
                (Some(_), Some(source)) => Some(source.id.clone()),
                (Some(_), None) => return Ok(Timeline::default()),
            };
            match one_shot.ask(&Question::Timeline { source, since })? {
                Answer::Timeline(timeline) => Ok(timeline),
                _ => bail!("the timeline could not be computed"),
            }
        });
        Ok(Timeline::joined(parts?))
    }

    pub fn unmanaged(&mut self) -> anyhow::Result<Unmanaged> {
        let parts = side_by_side(self.sessions(), |(one_shot, _)| one_shot.unmanaged());
        Ok(Unmanaged::joined(parts?))
    }

    /// The sessions are lent mutably because only one thread at a time can wait for a session.
    fn sessions(&mut self) -> Vec<(Text, &mut (OneShot, Overview))> {
        let opened = self.0.iter_mut();
        opened
            .filter_map(|(name, reading)| Some((name.clone(), reading.as_mut().ok()?)))
            .collect()
    }
}

/// Does the work for each context on a thread of its own, and says meanwhile which ones are not done.
fn side_by_side<C: Send, T: Send>(
    contexts: Vec<(Text, C)>,
    work: impl Fn(C) -> anyhow::Result<T> + Sync,
) -> anyhow::Result<Vec<(Text, T)>> {
    let names: Vec<_> = contexts.iter().map(|(name, _)| name.clone()).collect();
    let (sender, finished) = mpsc::channel();
    let mut results = BTreeMap::new();
    thread::scope(|scope| {
        for (position, (_, context)) in contexts.into_iter().enumerate() {
            let (sender, work) = (sender.clone(), &work);
            scope.spawn(move || drop(sender.send((position, work(context)))));
        }
        drop(sender);
        let mut progress = Progress::new();
        loop {
            match finished.recv_timeout(progress::INTERVAL) {
                Ok((position, result)) => drop(results.insert(position, result)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if live::is_plugin_in_foreground() {
                // The plugin has the terminal to itself.
                progress = Progress::new();
            }
            progress.show(|| {
                let awaited = (0..names.len()).filter(|position| !results.contains_key(position));
                let awaited = Text::some_of(awaited.map(|position| names[position].clone()), 2);
                format!(
                    "read {} of {} contexts; waiting for {awaited}",
                    results.len(),
                    names.len()
                )
            });
        }
    });
    let by_name = names.into_iter().zip(results.into_values());
    by_name.map(|(name, result)| Ok((name, result?))).collect()
}

/// The contexts that the flags name, each once and in their order.
fn matching_names(global: &Global) -> anyhow::Result<Vec<String>> {
    let known = live::context_names(global.kubeconfig.as_deref())?;
    let mut names = Vec::new();
    for pattern in &global.contexts {
        let matching: Vec<_> = known.iter().filter(|name| glob(pattern, name)).cloned().collect();
        ensure!(
            !matching.is_empty(),
            "no context of the kubeconfig matches \"{pattern}\"\n`kubectl config get-contexts` lists them."
        );
        for name in matching {
            if !names.contains(&name) {
                names.push(name);
            }
        }
    }
    Ok(names)
}
