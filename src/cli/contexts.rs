//! Reads several contexts side by side, each in a session of its own.

use std::thread;

use anyhow::{bail, ensure};
use jiff::SignedDuration;

use super::flags::Global;
use super::one_shot::OneShot;
use super::release::Release;
use super::session_factory::SessionFactory;
use crate::feed::live;
use crate::mask::{self, Text};
use crate::model::glob;
use crate::state::Purpose;
use crate::view::{Answer, Overview, Question, Timeline};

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
        // No progress is drawn until all have connected, so that a credential plugin has the terminal to itself.
        let started: Vec<_> = thread::scope(|scope| {
            let start = |name| scope.spawn(move || OneShot::start_in(factory, Some(name), release, purpose));
            let threads: Vec<_> = names.iter().map(String::as_str).map(start).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("connecting does not panic"))
                .collect()
        });
        let mut contexts = Vec::new();
        for (name, started) in names.iter().zip(started) {
            let read = match started {
                Ok(one_shot) => {
                    let all = one_shot.settled()?;
                    let overview = if let Some(release) = release {
                        release.among(&all)?
                    } else {
                        all
                    };
                    Ok((one_shot, overview))
                }
                Err(error) => Err(mask::text(&format!("{error:#}")).on_one_line()),
            };
            contexts.push((Text::name(name), read));
        }
        Ok(Contexts(contexts))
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

    pub fn timeline(&self, release: Option<&Release>, since: Option<SignedDuration>) -> anyhow::Result<Timeline> {
        let mut asked = Vec::new();
        for (name, read) in &self.0 {
            let Ok((one_shot, overview)) = read else { continue };
            let source = match (release, overview.sources.first()) {
                (None, _) => None,
                (Some(_), Some(source)) => Some(source.id.clone()),
                (Some(_), None) => continue,
            };
            let question = Question::Timeline { source, since };
            one_shot.session.ask(question.clone());
            asked.push((name, one_shot, question));
        }
        let mut parts = Vec::new();
        for (name, one_shot, question) in asked {
            let Answer::Timeline(timeline) = one_shot.answer(&question)? else {
                bail!("the timeline could not be computed");
            };
            parts.push((name.clone(), timeline));
        }
        Ok(Timeline::joined(parts))
    }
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
