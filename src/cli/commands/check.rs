//! `kubedrift check`: runs every rule once.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use crate::cli::console::Console;
use crate::cli::contexts::Contexts;
use crate::cli::flags::{Desired, Format, Global, Output};
use crate::cli::one_shot::OneShot;
use crate::cli::session_factory::SessionFactory;
use crate::cli::status::Status;
use crate::feed::files;
use crate::model::Severity;
use crate::report::Report;
use crate::report::baseline::Baseline;
use crate::state::Purpose;
use crate::view::{Answer, Question};

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    pub desired: Desired,
    #[command(flatten)]
    output: Output,
    /// The lowest severity that makes the exit status 1
    #[arg(long, value_name = "SEVERITY", default_value = "warning")]
    fail_on: Threshold,
    /// Also show findings that have a known, harmless reason
    #[arg(long)]
    info: bool,
    /// An earlier report from `check -o json`: its findings become info unless they have changed
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Threshold {
    Warning,
    Error,
}

pub fn run(flags: &Flags, global: &Global, console: Console) -> anyhow::Result<Status> {
    let release = flags.desired.release.as_ref();
    let baseline = flags.baseline.as_deref().map(read_baseline).transpose()?;
    let factory = SessionFactory::new(global, &flags.desired)?;
    let (one_shot, mut overview) = if global.has_several_contexts() {
        (
            None,
            Contexts::read(&factory, global, release, Purpose::Check)?.overview(release)?,
        )
    } else {
        let (one_shot, overview) = OneShot::run(&factory, release, Purpose::Check)?;
        (Some(one_shot), overview)
    };
    if let Some(baseline) = &baseline {
        baseline.apply(&mut overview, release.is_none() && flags.desired.files.is_empty());
    }
    let may_tell_incident = flags.output.format == Format::Markdown && !flags.info && baseline.is_none();
    let timeline = match (one_shot, overview.incident()) {
        (Some(one_shot), Some(source)) if may_tell_incident => Some(one_shot.ask(&Question::Timeline {
            source: Some(source.id.clone()),
            since: None,
        })?),
        _ => None,
    };
    let report = match &timeline {
        Some(Answer::Timeline(timeline)) => Report::Incident(&overview, timeline),
        _ => Report::Check {
            overview: &overview,
            info: flags.info,
        },
    };

    let saw_nothing = overview.sources.is_empty() && !overview.gaps.is_empty();
    if !saw_nothing || flags.output.format != Format::Text {
        console.report(report, flags.output.format)?;
    }
    if saw_nothing {
        console.gaps(&report.gaps());
        return match release {
            Some(release) => Err(release.may_be_hidden()),
            None => Ok(Status::Incomplete),
        };
    }
    let threshold = match flags.fail_on {
        Threshold::Warning => Severity::Warning,
        Threshold::Error => Severity::Error,
    };
    Ok(Status::of(report, overview.worst() >= Some(threshold)))
}

fn read_baseline(path: &Path) -> anyhow::Result<Baseline> {
    let file = files::read_file(path).map_err(|(name, cause)| anyhow!("cannot read the baseline {name}: {cause}"))?;
    serde_json::from_str(&file.text)
        .with_context(|| format!("{} is not a report from `kubedrift check -o json`", file.name))
}
