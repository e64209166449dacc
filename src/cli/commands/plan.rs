//! `kubedrift plan`: what an upgrade, a rollback or another apply will do.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{bail, ensure};

use crate::cli::console::Console;
use crate::cli::flags::{Desired, Global, Output};
use crate::cli::one_shot::OneShot;
use crate::cli::release::Release;
use crate::cli::session_factory::SessionFactory;
use crate::cli::status::Status;
use crate::model::Severity;
use crate::report::Report;
use crate::state::Purpose;
use crate::view::{Action, Answer, Planned, Question};

#[derive(clap::Args)]
pub struct Flags {
    /// NAME, NAMESPACE/NAME or KIND:NAMESPACE/NAME [default: with -f, the releases that the documents belong to]
    release: Option<Release>,
    /// The whole next state: Helm's dry run, or manifests. Files, folders or - (standard input)
    #[arg(short = 'f', long = "filename", value_name = "PATH", num_args = 1..)]
    pub files: Vec<PathBuf>,
    /// Plan a rollback to this revision [default: the one before the newest]
    #[arg(long, value_name = "REV", requires = "release", conflicts_with = "files")]
    #[expect(
        clippy::option_option,
        reason = "this is how clap spells a flag whose value may be left out"
    )]
    rollback: Option<Option<u32>>,
    #[command(flatten)]
    output: Output,
    /// The least that makes the exit status 1
    #[arg(long, value_name = "LEVEL", default_value = "warning")]
    fail_on: Threshold,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Threshold {
    /// Any object that is created, updated or deleted
    Change,
    Warning,
    Error,
}

pub fn run(flags: &Flags, global: &Global, console: Console) -> anyhow::Result<Status> {
    let has_files = !flags.files.is_empty();
    ensure!(
        has_files || flags.release.is_some(),
        "there is nothing to plan\nName a release, or give the next state with -f."
    );
    ensure!(
        !has_files || flags.rollback.is_none(),
        "a rollback needs no files: give either --rollback or -f"
    );
    let factory = SessionFactory::new(
        global,
        &Desired {
            files: flags.files.clone(),
            ..Desired::default()
        },
    )?;
    let run = OneShot::start(&factory, flags.release.as_ref(), Purpose::Browse)?;
    let overview = run.settled()?;
    let found = flags
        .release
        .as_ref()
        .map(|release| release.among(&overview))
        .transpose()?;
    let source = found
        .as_ref()
        .and_then(|found| found.sources.first())
        .map(|source| source.id.clone());
    let planned = match flags.rollback {
        // Helm takes revision 0 for its default.
        Some(number) => Planned::Rollback(number.filter(|number| *number > 0)),
        None if has_files => Planned::Files,
        None => Planned::Declared,
    };
    let is_missing = flags.release.is_some() && source.is_none();
    let answer = if is_missing && !has_files {
        None
    } else {
        Some(run.ask(&Question::Plan { source, planned })?)
    };
    let mut plan = match (answer, &flags.release) {
        (Some(Answer::Plan(plan)), _) if !is_missing => plan,
        // The dry run of a first install names a release that does not exist yet.
        (Some(Answer::Plan(plan)), Some(release)) if plan.sources.iter().any(|it| release.is_named(&it.source.id)) => {
            plan
        }
        (_, Some(release)) => {
            console.gaps(&Vec::from_iter(&release.select(&overview)?.gaps));
            return Err(release.may_be_hidden());
        }
        (_, None) => bail!("there is no such plan"),
    };
    let mut overview = found.unwrap_or(overview);
    // Files lead to their releases, wherever those are.
    let namespaces = plan.sources.iter().map(|it| it.source.namespace.clone());
    let namespaces: BTreeSet<_> = namespaces.filter(|namespace| !namespace.is_empty()).collect();
    if !namespaces.is_empty() {
        overview.namespaces = Vec::from_iter(namespaces);
    }
    plan.gaps.extend_from_slice(&overview.gaps);

    let report = Report::Plan(&overview, &plan);
    console.report(report, flags.output.format)?;
    let is_found = match flags.fail_on {
        Threshold::Change => plan.worst().is_some() || plan.objects().any(|object| object.action != Action::None),
        Threshold::Warning => plan.worst() >= Some(Severity::Warning),
        Threshold::Error => plan.worst() >= Some(Severity::Error),
    };
    Ok(Status::of(report, is_found))
}
