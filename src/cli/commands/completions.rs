//! `kubedrift completions`: a script for the user's shell.

use clap_complete::Shell;

use crate::cli::console;
use crate::cli::status::Status;

#[derive(clap::Args)]
pub struct Flags {
    /// The shell to print completions for
    shell: Shell,
}

pub fn run(flags: &Flags, mut definition: clap::Command) -> anyhow::Result<Status> {
    // clap_complete panics where it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(flags.shell, &mut definition, "kubedrift", &mut script);
    console::print(script)?;
    Ok(Status::Clean)
}
