//! `kubedrift timeline`: what changed, and when.

use anyhow::bail;
use jiff::SignedDuration;

use crate::cli::console::Console;
use crate::cli::contexts::Contexts;
use crate::cli::duration;
use crate::cli::flags::{Desired, Global, Output};
use crate::cli::one_shot::OneShot;
use crate::cli::release::Release;
use crate::cli::session_factory::SessionFactory;
use crate::cli::status::Status;
use crate::report::Report;
use crate::state::Purpose;
use crate::view::{Answer, Overview, Question, Timeline};

#[derive(clap::Args)]
pub struct Flags {
    /// Only this release: NAME, NAMESPACE/NAME or KIND:NAMESPACE/NAME
    release: Option<Release>,
    /// Only changes newer than this, as in 30m, 2h or 7d [default: all that the cluster remembers]
    #[arg(long, value_name = "DURATION", value_parser = duration::span)]
    since: Option<SignedDuration>,
    #[command(flatten)]
    output: Output,
}

pub fn run(flags: &Flags, global: &Global, console: Console) -> anyhow::Result<Status> {
    let factory = SessionFactory::new(global, &Desired::default())?;
    let release = flags.release.as_ref();
    let (overview, timeline) = if global.has_several_contexts() {
        let mut contexts = Contexts::read(&factory, global, release, Purpose::Load)?;
        (contexts.overview(release)?, contexts.timeline(release, flags.since)?)
    } else {
        of_one_context(&factory, flags, console)?
    };
    let report = Report::Timeline(&overview, &timeline);
    console.report(report, flags.output.format)?;
    Ok(Status::of(report, false))
}

fn of_one_context(factory: &SessionFactory, flags: &Flags, console: Console) -> anyhow::Result<(Overview, Timeline)> {
    let (one_shot, overview, source) = if let Some(release) = &flags.release {
        let (one_shot, overview, source) = OneShot::find(factory, release, Purpose::Load, console)?;
        (one_shot, overview, Some(source))
    } else {
        let (one_shot, overview) = OneShot::run(factory, None, Purpose::Load)?;
        (one_shot, overview, None)
    };
    let question = Question::Timeline {
        source,
        since: flags.since,
    };
    let Answer::Timeline(timeline) = one_shot.ask(&question)? else {
        bail!("the timeline could not be computed")
    };
    Ok((overview, timeline))
}
