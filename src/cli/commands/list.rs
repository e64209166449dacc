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
    /// List the objects that a person's tool made and no release declares
    #[arg(long, conflicts_with = "release")]
    unmanaged: bool,
    #[command(flatten)]
    output: Output,
}

pub fn run(flags: &Flags, global: &Global, console: Console) -> anyhow::Result<Status> {
    let factory = SessionFactory::new(global, &Desired::default())?;
    if flags.unmanaged {
        let (overview, unmanaged) = if global.has_several_contexts() {
            let mut contexts = Contexts::read(&factory, global, None, Purpose::Load)?;
            (contexts.overview(None)?, contexts.unmanaged()?)
        } else {
            let (one_shot, overview) = OneShot::run(&factory, None, Purpose::Load)?;
            (overview, one_shot.unmanaged()?)
        };
        let report = Report::Unmanaged(&overview, &unmanaged);
        console.report(report, flags.output.format)?;
        return Ok(Status::of(report, false));
    }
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
