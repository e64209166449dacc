//! `kubedrift history`: a release's revisions.

use anyhow::bail;

use crate::cli::Status;
use crate::cli::console::Console;
use crate::cli::flags::{Desired, Global, Output};
use crate::cli::origin::Origin;
use crate::cli::pass::Pass;
use crate::cli::release::Release;
use crate::model::SourceId;
use crate::report::Report;
use crate::state::Purpose;
use crate::view::{Answer, History, Question};

#[derive(clap::Args)]
pub struct Flags {
    /// NAME, NAMESPACE/NAME or KIND:NAMESPACE/NAME
    release: Release,
    #[command(flatten)]
    output: Output,
}

pub fn run(flags: &Flags, global: &Global, console: Console) -> anyhow::Result<Status> {
    let origin = Origin::new(global, &Desired::default())?;
    let (pass, overview, source) = Pass::find(&origin, &flags.release, Purpose::Browse, console)?;
    let history = ask(&pass, source)?;
    let report = Report::History(&overview, &history);
    console.report(report, flags.output.format)?;
    Ok(Status::of(report, false))
}

pub fn ask(pass: &Pass, source: SourceId) -> anyhow::Result<History> {
    let Answer::History(history) = pass.ask(&Question::History(Some(source)))? else { bail!("there is no history") };
    Ok(history)
}
