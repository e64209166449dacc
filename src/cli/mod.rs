//! The command line: reads the flags, runs one command, and turns its outcome into an exit status.

mod command_line;
mod commands;
mod config;
mod console;
mod contexts;
mod duration;
mod flags;
mod log_file;
mod one_shot;
mod progress;
mod release;
mod session_factory;
mod status;

use std::process::ExitCode;

use clap::CommandFactory;

use self::command_line::{Command, CommandLine};
use self::console::Console;
use self::status::Status;

pub fn run() -> ExitCode {
    let command_line = CommandLine::read();
    let console = Console::new(&command_line.global);
    let status = dispatch(command_line, console).unwrap_or_else(|error| {
        log::error!("{error:#}");
        console.error(&format!("{error:#}"));
        Status::Incomplete
    });
    log::info!("exit status {}", status as u8);
    ExitCode::from(status as u8)
}

fn dispatch(
    CommandLine {
        inspect,
        global,
        command,
    }: CommandLine,
    console: Console,
) -> anyhow::Result<Status> {
    if let Some(path) = &global.log_file {
        log_file::start(path)?;
    }
    match command {
        None => commands::inspect::run(&inspect, &global, console),
        Some(Command::Check(flags)) => commands::check::run(&flags, &global, console),
        Some(Command::List(flags)) => commands::list::run(&flags, &global, console),
        Some(Command::Plan(flags)) => commands::plan::run(&flags, &global, console),
        Some(Command::History(flags)) => commands::history::run(&flags, &global, console),
        Some(Command::Diff(flags)) => commands::diff::run(&flags, &global, console),
        Some(Command::Timeline(flags)) => commands::timeline::run(&flags, &global, console),
        Some(Command::Compare(flags)) => commands::compare::run(&flags, &global, console),
        Some(Command::Snapshot(flags)) => commands::snapshot::run(&flags, &global, console),
        Some(Command::Explain(flags)) => commands::explain::run(&flags, console),
        Some(Command::Completions(flags)) => commands::completions::run(&flags, CommandLine::definition()),
        Some(Command::Man) => commands::man::run(&CommandLine::command()),
    }
}
