//! `kubedrift history`: a release's revisions.

use anyhow::bail;

use crate::cli::console::Console;
use crate::cli::flags::{Desired, Global, Output};
use crate::cli::one_shot::OneShot;
use crate::cli::release::Release;
use crate::cli::session_factory::SessionFactory;
use crate::cli::status::Status;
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
    let factory = SessionFactory::new(global, &Desired::default())?;
    let (one_shot, overview, source) = OneShot::find(&factory, &flags.release, Purpose::Browse, console)?;
    let history = ask(&one_shot, source)?;
    let report = Report::History(&overview, &history);
    console.report(report, flags.output.format)?;
    Ok(Status::of(report, false))
}

pub fn ask(one_shot: &OneShot, source: SourceId) -> anyhow::Result<History> {
    let Answer::History(history) = one_shot.ask(&Question::History(Some(source)))? else {
        bail!("the history could not be computed")
    };
    Ok(history)
}
