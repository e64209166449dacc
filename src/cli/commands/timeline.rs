//! `kubedrift timeline`: what changed, and when.

use anyhow::bail;
use jiff::SignedDuration;

use crate::cli::console::Console;
use crate::cli::flags::{Desired, Global, Output};
use crate::cli::origin::Origin;
use crate::cli::pass::Pass;
use crate::cli::release::Release;
use crate::cli::{Status, duration};
use crate::report::Report;
use crate::state::Purpose;
use crate::view::{Answer, Question};

#[derive(clap::Args)]
pub struct Flags {
    /// Only this release: NAME, NAMESPACE/NAME or KIND:NAMESPACE/NAME
    release: Option<Release>,
    /// Only the last while, as in 30m, 2h or 7d [default: all that the cluster remembers]
    #[arg(long, value_name = "DURATION", value_parser = duration::span)]
    since: Option<SignedDuration>,
    #[command(flatten)]
    output: Output,
}

pub fn run(flags: &Flags, global: &Global, console: Console) -> anyhow::Result<Status> {
    let origin = Origin::new(global, &Desired::default())?;
    let (pass, overview, source) = if let Some(release) = &flags.release {
        let (pass, overview, source) = Pass::find(&origin, release, Purpose::Load, console)?;
        (pass, overview, Some(source))
    } else {
        let (pass, overview) = Pass::run(&origin, None, Purpose::Load)?;
        (pass, overview, None)
    };
    let question = Question::Timeline { source, since: flags.since };
    let Answer::Timeline(timeline) = pass.ask(&question)? else { bail!("there is no timeline") };
    let report = Report::Timeline(&overview, &timeline);
    console.report(report, flags.output.format)?;
    Ok(Status::of(report, false))
}
