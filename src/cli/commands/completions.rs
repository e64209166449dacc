//! `kubedrift completions`: a script for the user's shell.

use clap_complete::Shell;

use crate::cli::{Status, console, flags};

#[derive(clap::Args)]
pub struct Flags {
    /// The shell
    shell: Shell,
}

pub fn run(flags: &Flags) -> anyhow::Result<Status> {
    // clap_complete panics where it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(flags.shell, &mut flags::Flags::definition(), "kubedrift", &mut script);
    console::print(script)?;
    Ok(Status::Clean)
}
