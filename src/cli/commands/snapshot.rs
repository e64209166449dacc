//! `kubedrift snapshot`: saves what it sees, always masked, in one file.

use std::path::PathBuf;

use anyhow::anyhow;

use crate::cli::console::{self, Console};
use crate::cli::flags::{Desired, Global};
use crate::cli::one_shot::OneShot;
use crate::cli::session_factory::SessionFactory;
use crate::cli::status::Status;
use crate::feed::snapshot::{self, Contents, SaveError};
use crate::mask::Text;
use crate::model::shell_word;
use crate::model::{Str, some_of};
use crate::state::Purpose;
use crate::view::Overview;
use crate::view::format::count;

/// How many releases and namespaces the closing summary names.
const MOST_NAMED: usize = 8;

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
    let factory = SessionFactory::new(
        &Global {
            show_secrets: false,
            ..global.clone()
        },
        &Desired::default(),
    )?;
    let (one_shot, overview) = OneShot::run(&factory, None, Purpose::Snapshot)?;
    let namespaces: Vec<_> = overview
        .namespaces
        .iter()
        .map(|namespace| Str::from(&**namespace))
        .collect();
    let events = one_shot.session.masked_events();
    let contents = describe(&Contents::of(&events), &overview);
    snapshot::save(&flags.file, &one_shot.identity, &namespaces, events, flags.force).map_err(with_advice)?;

    console.gaps(&Vec::from_iter(&overview.gaps));
    let file = Text::name(&flags.file.to_string_lossy());
    let releases = count(overview.sources.len(), "release");
    let gaps = if overview.is_complete() {
        String::new()
    } else {
        format!(" and {}", count(overview.gaps.len(), "gap"))
    };
    let notes: String = overview.notes.iter().flat_map(|note| ["note: ", note, "\n"]).collect();
    let quoted = shell_word(&file);
    console::print(format!(
        "{notes}Saved {releases}{gaps} in {file}, with secrets masked. It holds:\n{contents}Open it with: kubedrift --from {quoted}\n"
    ))?;
    Ok(if overview.is_complete() {
        Status::Clean
    } else {
        Status::Incomplete
    })
}

fn describe(contents: &Contents, overview: &Overview) -> String {
    let releases = overview
        .sources
        .iter()
        .map(|source| format!("{}/{}", source.namespace, source.name));
    let namespaces = contents
        .namespaces
        .iter()
        .map(|namespace| Text::name(namespace).to_string());
    let kinds = contents
        .whole
        .iter()
        .map(|(kind, number)| format!("{number} {}", Text::name(kind)));
    let whole: usize = contents.whole.iter().map(|(_, number)| number).sum();
    let rows = [
        ("Releases", overview.sources.len(), some_of(releases, MOST_NAMED)),
        (
            "Helm revisions",
            contents.revisions,
            "manifests, values, notes and the chart's templates".into(),
        ),
        ("Whole objects", whole, some_of(kinds, usize::MAX)),
        (
            "Other objects",
            contents.metadata_only,
            "names, labels and annotations".into(),
        ),
        ("Namespaces", contents.namespaces.len(), some_of(namespaces, MOST_NAMED)),
    ];
    let rows = rows.into_iter().filter(|(_, number, _)| *number > 0);
    let mut lines: Vec<_> = rows
        .map(|(heading, number, what)| format!("  {heading} ({number}): {what}\n"))
        .collect();
    lines.push("  The cluster's version, kinds and schemas, and the names of your context and user\n".into());
    lines.concat()
}

fn with_advice(error: SaveError) -> anyhow::Error {
    match error {
        SaveError::Exists(_) => anyhow!("{error}\nChoose another name, or add --force to replace it."),
        SaveError::Unwritable { .. } => error.into(),
    }
}
