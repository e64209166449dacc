//! `kubedrift explain`: the built-in manual.

use clap::builder::PossibleValuesParser;

use crate::cli::console::Console;
use crate::cli::flags::Output;
use crate::cli::status::Status;
use crate::model::Rule;
use crate::report::Report;

#[derive(clap::Args)]
pub struct Flags {
    /// The rule [default: list them all]
    #[arg(value_parser = PossibleValuesParser::new(Rule::ALL.iter().map(|rule| rule.name())))]
    rule: Option<String>,
    #[command(flatten)]
    output: Output,
}

pub fn run(flags: &Flags, console: Console) -> anyhow::Result<Status> {
    let report = flags
        .rule
        .as_deref()
        .and_then(Rule::from_name)
        .map_or(Report::Rules, Report::Rule);
    console.report(report, flags.output.format)?;
    Ok(Status::Clean)
}
