//! `kubedrift snapshot`: saves what it sees, always masked, in one file.

use std::path::PathBuf;

use anyhow::anyhow;

use crate::cli::Status;
use crate::cli::console::{self, Console};
use crate::cli::flags::{Desired, Global};
use crate::cli::origin::Origin;
use crate::cli::pass::Pass;
use crate::feed::snapshot::{self, SaveError};
use crate::mask::Text;
use crate::model::Str;
use crate::state::Purpose;
use crate::view::format::count;

#[derive(clap::Args)]
pub struct Flags {
    /// The file to write, which only its owner can read
    file: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(flags: &Flags, global: &Global, console: Console) -> anyhow::Result<Status> {
    snapshot::check_target(&flags.file, flags.force).map_err(with_advice)?;
    let origin = Origin::new(&Global { show_secrets: false, ..global.clone() }, &Desired::default())?;
    let (pass, overview) = Pass::run(&origin, None, Purpose::Snapshot)?;
    let namespaces: Vec<_> = overview.namespaces.iter().map(|namespace| Str::from(&**namespace)).collect();
    let events = pass.session.masked_events();
    snapshot::save(&flags.file, &pass.identity, &namespaces, events, flags.force).map_err(with_advice)?;

    console.gaps(&Vec::from_iter(&overview.gaps));
    let file = Text::name(&flags.file.to_string_lossy());
    let releases = count(overview.sources.len(), "release");
    let gaps =
        if overview.is_complete() { String::new() } else { format!(" and {}", count(overview.gaps.len(), "gap")) };
    let notes: String = overview.notes.iter().flat_map(|note| ["note: ", note, "\n"]).collect();
    let quoted = shlex::try_quote(&file)?;
    console::print(format!(
        "{notes}Saved {releases}{gaps} in {file}, with secrets masked.\nOpen it with: kubedrift --from {quoted}\n"
    ))?;
    Ok(if overview.is_complete() { Status::Clean } else { Status::Incomplete })
}

fn with_advice(error: SaveError) -> anyhow::Error {
    match error {
        SaveError::Exists(_) => anyhow!("{error}\nChoose another name, or add --force to replace it."),
        SaveError::Unwritable { .. } => error.into(),
    }
}
