//! `kubedrift compare`: two clusters or snapshots, release by release.

use std::path::Path;

use anyhow::{Context, ensure};

use crate::cli::console::Console;
use crate::cli::flags::{Desired, Global, Output};
use crate::cli::one_shot::OneShot;
use crate::cli::release::Release;
use crate::cli::session_factory::SessionFactory;
use crate::cli::status::Status;
use crate::feed::live;
use crate::mask::Text;
use crate::query;
use crate::report::Report;
use crate::state::Purpose;

#[derive(clap::Args)]
pub struct Flags {
    /// A context of the kubeconfig, or else the path of a snapshot or a dump
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    left: String,
    /// The context, snapshot or dump to compare it with
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    right: String,
    /// Only this release: NAME, NAMESPACE/NAME or KIND:NAMESPACE/NAME
    release: Option<Release>,
    #[command(flatten)]
    output: Output,
}

pub fn run(flags: &Flags, global: &Global, console: Console) -> anyhow::Result<Status> {
    ensure!(
        global.from.is_none() && global.contexts.is_empty(),
        "compare takes neither --from nor --context\nName each side instead, as in: kubedrift compare yesterday.kdsnap prod"
    );
    let release = flags.release.as_ref();
    // Each session loads on threads of its own from the moment that it starts.
    let one_shots = [
        (start(&flags.left, release, global)?, &flags.left),
        (start(&flags.right, release, global)?, &flags.right),
    ];

    let (mut sides, mut is_found) = (Vec::new(), false);
    for (one_shot, name) in one_shots {
        let mut overview = one_shot.settled()?;
        if let Some(release) = release {
            overview = release.among(&overview)?;
        }
        is_found |= !overview.sources.is_empty() || !overview.gaps.is_empty();
        sides.push(
            one_shot
                .session
                .compared_side(Text::name(name), overview)
                .context("the check stopped before it was done")?,
        );
    }
    ensure!(
        is_found,
        "no release{} on either side",
        release.map(|it| format!(" \"{it}\"")).unwrap_or_default()
    );
    let comparison = query::compare(&sides[0], &sides[1]);
    // The process ends sooner than they can be freed.
    std::mem::forget(sides);
    let report = Report::Compare(&comparison);
    console.report(report, flags.output.format)?;
    Ok(Status::of(report, comparison.document.differs))
}

/// Starts to load one side, which is a context, a path or, with `--demo`, the word `demo`.
fn start(side: &str, release: Option<&Release>, global: &Global) -> anyhow::Result<OneShot> {
    let is_demo = global.demo && side == "demo";
    let exists = Path::new(side).exists();
    // A context wins over a path, because a repository often has a folder named after each context.
    let is_context =
        || live::context_names(global.kubeconfig.as_deref()).is_ok_and(|all| all.iter().any(|it| it == side));
    let is_path = side == "-" || (exists && !is_context());
    let mut global = Global {
        demo: is_demo,
        ..global.clone()
    };
    if is_path && !is_demo {
        global.from = Some(side.into());
    } else {
        global.contexts = vec![side.into()];
    }
    let hint = if is_path || is_demo || exists {
        ""
    } else {
        ", which is no file, as a context"
    };
    SessionFactory::new(&global, &Desired::default())
        .and_then(|factory| OneShot::start(&factory, release, Purpose::Load))
        .with_context(|| format!("cannot open \"{}\"{hint}", Text::name(side)))
}
