//! `kubedrift list`: which release runs where, at which version and in which state.

use crate::cli::console::Console;
use crate::cli::contexts::Contexts;
use crate::cli::flags::{Desired, Global, Output};
use crate::cli::one_shot::OneShot;
use crate::cli::release::Release;
use crate::cli::session_factory::SessionFactory;
use crate::cli::status::Status;
use crate::report::Report;
use crate::state::Purpose;

#[derive(clap::Args)]
pub struct Flags {
    /// Only this release: NAME, NAMESPACE/NAME or KIND:NAMESPACE/NAME
    release: Option<Release>,
    #[command(flatten)]
    output: Output,
}

pub fn run(flags: &Flags, global: &Global, console: Console) -> anyhow::Result<Status> {
    let factory = SessionFactory::new(global, &Desired::default())?;
    let release = flags.release.as_ref();
    let overview = if global.has_several_contexts() {
        Contexts::read(&factory, global, release, Purpose::Check)?.overview(release)?
    } else {
        OneShot::run(&factory, release, Purpose::Check)?.1
    };
    let report = Report::List(&overview);
    console.report(report, flags.output.format)?;
    Ok(Status::of(report, false))
}
