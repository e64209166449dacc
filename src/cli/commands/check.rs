//! `kubedrift check`: runs every rule once.

use crate::cli::console::Console;
use crate::cli::flags::{Desired, Format, Global, Output};
use crate::cli::one_shot::OneShot;
use crate::cli::session_factory::SessionFactory;
use crate::cli::status::Status;
use crate::model::Severity;
use crate::report::Report;
use crate::state::Purpose;
use crate::view::{Answer, Question};

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    pub desired: Desired,
    #[command(flatten)]
    output: Output,
    /// The lowest severity that makes the exit status 1
    #[arg(long, value_name = "SEVERITY", default_value = "warning")]
    fail_on: Threshold,
    /// Also show findings that have a known, harmless reason
    #[arg(long)]
    info: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Threshold {
    Warning,
    Error,
}

pub fn run(flags: &Flags, global: &Global, console: Console) -> anyhow::Result<Status> {
    let release = flags.desired.release.as_ref();
    let (pass, overview) = OneShot::run(&SessionFactory::new(global, &flags.desired)?, release, Purpose::Check)?;
    let timeline = match overview.incident() {
        Some(source) if flags.output.format == Format::Markdown && !flags.info => {
            Some(pass.ask(&Question::Timeline { source: Some(source.id.clone()), since: None })?)
        }
        _ => None,
    };
    let report = match &timeline {
        Some(Answer::Timeline(timeline)) => Report::Incident(&overview, timeline),
        _ => Report::Check { overview: &overview, info: flags.info },
    };

    let saw_nothing = overview.sources.is_empty() && !overview.gaps.is_empty();
    if !saw_nothing || flags.output.format != Format::Text {
        console.report(report, flags.output.format)?;
    }
    if saw_nothing {
        console.gaps(&report.gaps());
        return match release {
            Some(release) => Err(release.may_be_hidden()),
            None => Ok(Status::Incomplete),
        };
    }
    let threshold = match flags.fail_on {
        Threshold::Warning => Severity::Warning,
        Threshold::Error => Severity::Error,
    };
    Ok(Status::of(report, overview.worst() >= Some(threshold)))
}
