//! A row for each release. With several contexts, each has a column of chart versions.
//! Or a row for each object that no release declares.

use std::cmp::Reverse;
use std::sync::Arc;

use super::{Block, Row, Tone, source_name};
use crate::mask::Text;
use crate::view::format::age;
use crate::view::{Coverage, JoinedContext, Overview, Source, Unmanaged, UnmanagedObject};

const ODD_ONE_OUT: &str = " *";

pub fn body(overview: &Overview) -> Vec<Block<'_>> {
    if overview.sources.is_empty() {
        return vec![Block::Prose("No release was found.".to_owned())];
    }
    let contexts = &overview.joined_from;
    if contexts.is_empty() {
        let header = [
            "RELEASE",
            "KIND",
            "CHART",
            "APP VERSION",
            "STATUS",
            "HEALTH",
            "WORST FINDING",
        ];
        let rows = overview.sources.iter().map(|source| row(source)).collect();
        return vec![Block::Grid(header.map(String::from).into(), rows)];
    }
    let mut header = vec!["RELEASE".to_owned(), "KIND".to_owned()];
    header.extend(contexts.iter().map(|context| context.name.to_string()));
    header.push("WORST FINDING".to_owned());
    let rows = overview
        .sources
        .chunk_by(|a, b| a.id == b.id)
        .map(|copies| row_across(copies, contexts))
        .collect();
    let legend = "A star marks a chart that most of the others do not have. A dash means not installed, and a question \
                  mark unknown.";
    vec![Block::Grid(header, rows), Block::Prose(legend.to_owned())]
}

pub fn unmanaged(overview: &Overview, unmanaged: &Unmanaged) -> Vec<Block<'static>> {
    if unmanaged.objects.is_empty() {
        return vec![Block::Prose("No unmanaged object was found.".to_owned())];
    }
    let row = |UnmanagedObject { context, object, maker }: &UnmanagedObject| {
        let mut cells = Vec::from_iter(context.as_ref().map(Text::to_string));
        cells.extend([
            or_dash(object.namespace.as_ref()),
            object.kind.to_string(),
            object.name.to_string(),
            or_dash(maker.time.map(|time| age(time, overview.now()))),
            maker.manager.to_string(),
        ]);
        Row {
            tone: Tone::Plain,
            cells,
            facts: Vec::new(),
        }
    };
    let mut header = vec!["NAMESPACE", "KIND", "NAME", "AGE", "MADE BY"];
    if !overview.joined_from.is_empty() {
        header.insert(0, "CONTEXT");
    }
    vec![Block::Grid(
        header.into_iter().map(String::from).collect(),
        unmanaged.objects.iter().map(row).collect(),
    )]
}

fn row(source: &Source) -> Row<'static> {
    let cells = vec![
        source_name(&source.id),
        source.id.kind.name().to_owned(),
        or_dash(source.chart.as_ref()),
        or_dash(source.app_version.as_ref()),
        or_dash(source.status),
        or_dash(Some(source.health.name()).filter(|name| !name.is_empty())),
        verdict(source),
    ];
    Row {
        tone: tone(source),
        cells,
        facts: Vec::new(),
    }
}

/// Builds one release's row across the contexts. `copies` are the same release in each context that has it.
fn row_across(copies: &[Arc<Source>], contexts: &[JoinedContext]) -> Row<'static> {
    let id = &copies[0].id;
    let mut cells = vec![source_name(id), id.kind.name().to_owned()];
    cells.extend(contexts.iter().map(|context| {
        match copies.iter().find(|copy| copy.context.as_ref() == Some(&context.name)) {
            Some(copy) => {
                let chart = copy.chart.as_ref().map_or("installed".to_owned(), Text::to_string);
                chart + if is_odd_one_out(copy, copies) { ODD_ONE_OUT } else { "" }
            }
            None if context.is_complete => "-".to_owned(),
            None => "?".to_owned(),
        }
    }));
    let badness = |copy: &&Arc<Source>| Reverse((copy.impact(), copy.worst(), copy.coverage != Coverage::Whole));
    let worst = copies.iter().min_by_key(badness).unwrap_or(&copies[0]);
    cells.push(match &worst.context {
        Some(context) if tone(worst) != Tone::Plain => format!("{context}: {}", verdict(worst)),
        _ => verdict(worst),
    });
    Row {
        tone: tone(worst),
        cells,
        facts: Vec::new(),
    }
}

/// Whether the source's chart is not the one that most copies have. Where no chart has a majority, each of them is odd.
fn is_odd_one_out(source: &Source, copies: &[Arc<Source>]) -> bool {
    let alike = copies.iter().filter(|copy| copy.chart == source.chart).count();
    alike * 2 <= copies.len()
}

fn verdict(source: &Source) -> String {
    match (source.headline(), source.alarms().count()) {
        (Some(finding), 1) => finding.summary.to_string(),
        (Some(finding), alarms) => format!("{} (+{})", finding.summary, alarms - 1),
        (None, _) if source.coverage == Coverage::Whole => "ok".to_owned(),
        (None, _) => "not fully checked".to_owned(),
    }
}

fn tone(source: &Source) -> Tone {
    match source.worst() {
        Some(severity) => severity.into(),
        None if source.coverage == Coverage::Whole => Tone::Plain,
        None => Tone::Warning,
    }
}

fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}
