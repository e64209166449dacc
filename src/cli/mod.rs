//! The command line: reads the flags, runs one command, and turns its outcome into an exit status.

mod commands;
mod config;
mod console;
mod duration;
mod flags;
mod log_file;
mod origin;
mod pass;
mod release;

use std::process::ExitCode;

use self::console::Console;
use self::flags::{Command, Flags};
use crate::report::Report;

pub fn run() -> ExitCode {
    let flags = Flags::read();
    let console = Console::new(&flags.global);
    let status = dispatch(flags, console).unwrap_or_else(|error| {
        log::error!("{error:#}");
        console.error(&format!("{error:#}"));
        Status::Incomplete
    });
    log::info!("exit status {}", status as u8);
    ExitCode::from(status as u8)
}

fn dispatch(Flags { inspect, global, command }: Flags, console: Console) -> anyhow::Result<Status> {
    if let Some(path) = &global.log_file {
        log_file::start(path)?;
    }
    match command {
        None => commands::inspect::run(&inspect, &global, console),
        Some(Command::Check(flags)) => commands::check::run(&flags, &global, console),
        Some(Command::History(flags)) => commands::history::run(&flags, &global, console),
        Some(Command::Diff(flags)) => commands::diff::run(&flags, &global, console),
        Some(Command::Timeline(flags)) => commands::timeline::run(&flags, &global, console),
        Some(Command::Compare(flags)) => commands::compare::run(&flags, &global, console),
        Some(Command::Snapshot(flags)) => commands::snapshot::run(&flags, &global, console),
        Some(Command::Explain(flags)) => commands::explain::run(&flags, console),
        Some(Command::Completions(flags)) => commands::completions::run(&flags),
        Some(Command::Man) => commands::man::run(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Clean = 0,
    /// Findings, or differences.
    Found = 1,
    Incomplete = 2,
}

impl Status {
    fn of(report: Report, found: bool) -> Status {
        match (report.is_complete(), found) {
            (false, _) => Status::Incomplete,
            (true, true) => Status::Found,
            (true, false) => Status::Clean,
        }
    }
}
