//! `kubedrift compare`: two clusters or snapshots, release by release.

use std::path::Path;

use anyhow::{Context, ensure};

use crate::cli::Status;
use crate::cli::console::Console;
use crate::cli::flags::{Desired, Global, Output};
use crate::cli::origin::Origin;
use crate::cli::pass::Pass;
use crate::cli::release::Release;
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
    /// Likewise
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    right: String,
    /// Only this release: NAME, NAMESPACE/NAME or KIND:NAMESPACE/NAME
    release: Option<Release>,
    #[command(flatten)]
    output: Output,
}

pub fn run(flags: &Flags, global: &Global, console: Console) -> anyhow::Result<Status> {
    ensure!(
        global.from.is_none() && global.context.is_none(),
        "compare takes neither --from nor --context\nName each side instead, as in: kubedrift compare yesterday.kdsnap prod"
    );
    let release = flags.release.as_ref();
    let start = |side: &str| {
        let is_demo = global.demo && side == "demo";
        let exists = Path::new(side).exists();
        // A repository often has a folder for each context, under its name.
        let is_path = exists && !live::has_context(global.kubeconfig.as_deref(), side);
        let from = (!is_demo && (side == "-" || is_path)).then(|| side.into());
        let hint = if from.is_none() && !is_demo && !exists { ", which is no file, as a context" } else { "" };
        let global = Global { context: from.is_none().then(|| side.into()), from, demo: is_demo, ..global.clone() };
        let origin = Origin::new(&global, &Desired::default());
        let pass = origin.and_then(|origin| Pass::start(&origin, release, Purpose::Load));
        pass.with_context(|| format!("cannot open \"{}\"{hint}", Text::name(side)))
    };
    // Each session loads on threads of its own from the moment that it starts.
    let passes = [(start(&flags.left)?, &flags.left), (start(&flags.right)?, &flags.right)];

    let (mut sides, mut is_found) = (Vec::new(), false);
    for (pass, name) in passes {
        let overview = pass.settled()?;
        let overview = release.map_or(Ok(overview.clone()), |release| release.among(&overview))?;
        is_found |= !overview.sources.is_empty() || !overview.gaps.is_empty();
        sides.push(pass.session.compared_side(Text::name(name), overview).context("the check stopped before it was done")?);
    }
    ensure!(is_found, "no release{} on either side", release.map(|it| format!(" \"{it}\"")).unwrap_or_default());
    let document = query::compare(&sides[0], &sides[1]);
    // The process ends sooner than they can be freed.
    std::mem::forget(sides);
    let report = Report::Compare(&document);
    console.report(report, flags.output.format)?;
    Ok(Status::of(report, document.differs))
}
