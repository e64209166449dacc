//! `kubedrift diff`: declared against live, or any two sides of a release.

use anyhow::{Context, bail};

use super::history;
use crate::cli::console::Console;
use crate::cli::flags::{Desired, Global, Output};
use crate::cli::one_shot::OneShot;
use crate::cli::release::Release;
use crate::cli::session_factory::SessionFactory;
use crate::cli::status::Status;
use crate::model::SourceId;
use crate::report::Report;
use crate::state::Purpose;
use crate::view::{Answer, Question, Side, Subject};

#[derive(clap::Args)]
pub struct Flags {
    /// NAME, NAMESPACE/NAME or KIND:NAMESPACE/NAME
    release: Release,
    /// A revision, or `live` [default: what is declared; with --values or --templates, the revision before the newest]
    #[arg(value_name = "FROM", value_parser = side)]
    old: Option<Side>,
    /// A revision, or `live` [default: live]
    #[arg(value_name = "TO", value_parser = side)]
    new: Option<Side>,
    /// Compare the values; `live` then means the deployed revision's
    #[arg(long, conflicts_with = "templates")]
    values: bool,
    /// Compare the chart's templates; `live` then means the deployed revision's
    #[arg(long)]
    templates: bool,
    /// Also show the fields that are equal
    #[arg(long)]
    all_fields: bool,
    #[command(flatten)]
    output: Output,
}

pub fn run(flags: &Flags, global: &Global, console: Console) -> anyhow::Result<Status> {
    let subject = match (flags.values, flags.templates) {
        (true, _) => Subject::Values,
        (_, true) => Subject::Templates,
        _ => Subject::Objects,
    };
    // Only the rules can tell drift from what the cluster explains.
    let purpose = if subject == Subject::Objects && flags.old.is_none() {
        Purpose::Load
    } else {
        Purpose::Browse
    };
    let factory = SessionFactory::new(global, &Desired::default())?;
    let (one_shot, overview, source) = OneShot::find(&factory, &flags.release, purpose, console)?;

    let new = flags.new.unwrap_or(Side::Live);
    let deployed = |side| if side == Side::Live { Side::Declared } else { side };
    let (from, to) = match (subject, flags.old) {
        (Subject::Objects, old) => (old.unwrap_or(Side::Declared), new),
        (_, Some(old)) => (deployed(old), deployed(new)),
        (_, None) => latest_upgrade(&one_shot, &source, console)?,
    };
    let question = Question::Diff {
        source: Some(source),
        from,
        to,
        subject,
        all_fields: flags.all_fields,
    };
    let Answer::Document(document) = one_shot.ask(&question)? else {
        bail!("the diff could not be computed")
    };
    let report = Report::Diff(&overview, &document);
    console.report(report, flags.output.format)?;
    Ok(Status::of(report, document.differs))
}

fn latest_upgrade(one_shot: &OneShot, source: &SourceId, console: Console) -> anyhow::Result<(Side, Side)> {
    let history = history::ask(one_shot, source.clone())?;
    if history.revisions.is_empty() && !history.gaps.is_empty() {
        console.gaps(&Vec::from_iter(&history.gaps));
        bail!("no revision of {source} could be read");
    }
    let sides = history
        .revisions
        .first()
        .and_then(|newest| Some((newest.previous?, newest.number)));
    let (from, to) = sides.with_context(|| format!("{source} has no two revisions to compare"))?;
    Ok((Side::Revision(from), Side::Revision(to)))
}

fn side(text: &str) -> Result<Side, &'static str> {
    match text {
        "live" => Ok(Side::Live),
        number => number
            .parse()
            .map(Side::Revision)
            .map_err(|_| "expected a revision's number, or `live`"),
    }
}
