//! The findings of each source, worst source first, each root cause above its consequences.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::{Block, Entry, Fact, Row, Tone, Verdict, heading_as, listed, name_in, source_name, with_context};
use crate::model::Severity;
use crate::view::facts::{self, Facts};
use crate::view::format::count;
use crate::view::{Coverage, Finding, Freshness, Gone, Overview, Source};

/// The most rows in the digest. With the verdict, they fit on the smallest screen.
const DIGEST_ROWS: usize = 15;

pub fn body(overview: &Overview, info: bool) -> Vec<Block<'_>> {
    let now = overview.now();
    let mut blocks = Vec::new();
    for source in worst_first(overview) {
        let mut shown = source
            .findings
            .iter()
            .filter(|finding| info || finding.severity.is_alarm())
            .peekable();
        blocks.extend(shown.peek().map(|_| heading_as(name_in(overview, source), source)));
        blocks.extend(entries(source, shown, now));
    }
    if !overview.gone.is_empty() {
        let line = |gone: &Gone| {
            let context = if overview.joined_from.is_empty() {
                None
            } else {
                gone.context.as_ref()
            };
            format!("{}: {}", with_context(context, &gone.release), gone.message)
        };
        blocks.push(Block::List(
            "Gone since the baseline",
            overview.gone.iter().map(line).collect(),
        ));
    }
    blocks
}

pub fn entries<'a>(source: &Source, shown: impl Iterator<Item = &'a Finding>, now: Timestamp) -> Vec<Block<'a>> {
    let mut blocks = Vec::new();
    // The causes above the current finding. One that is hidden indents nothing.
    let mut chain: Vec<&Finding> = Vec::new();
    for finding in shown {
        let cause = chain.iter().position(|above| Some(above.id) == finding.caused_by);
        chain.truncate(cause.map_or(0, |position| position + 1));
        let facts = evidence(finding, &chain, source.health_behind(finding), now);
        let (severity, rule) = (finding.severity, finding.rule.name());
        blocks.push(Block::Entry(Entry {
            depth: chain.len(),
            severity,
            rule,
            message: &finding.message,
            facts,
        }));
        chain.push(finding);
    }
    blocks
}

/// Returns one line for each of the worst sources, where there are several: what is down or else its first root cause,
/// and how much else is wrong.
pub fn digest(overview: &Overview) -> Vec<Row<'_>> {
    let row = |source: &Source| {
        let worst = source.worst()?;
        let more = match source.alarms().count() - 1 {
            0 => String::new(),
            more => format!(" (+{more})"),
        };
        let what = format!("{}{more}", source.headline()?.summary);
        let cells = vec![worst.name().to_owned(), name_in(overview, source), what];
        Some(Row {
            tone: worst.into(),
            cells,
            facts: Vec::new(),
        })
    };
    let rows: Vec<_> = worst_first(overview)
        .into_iter()
        .filter_map(row)
        .take(DIGEST_ROWS)
        .collect();
    if rows.len() > 1 { rows } else { Vec::new() }
}

fn worst_first(overview: &Overview) -> Vec<&Source> {
    let mut sources: Vec<&Source> = overview.sources.iter().map(AsRef::as_ref).collect();
    sources.sort_by_cached_key(|source| Reverse((source.impact(), source.worst(), source.changed)));
    sources
}

fn evidence<'a>(finding: &'a Finding, causes: &[&Finding], health: Option<String>, now: Timestamp) -> Vec<Fact<'a>> {
    let Facts {
        proof,
        details,
        outlook,
    } = Facts::of(finding, causes, health, now);
    let is_given_above = causes.iter().any(|cause| cause.fix == finding.fix);
    let fix = if is_given_above {
        None
    } else {
        finding.fix.as_ref().map(facts::fix)
    };
    proof
        .into_iter()
        .chain(details)
        .chain(outlook)
        .chain(fix)
        .chain(facts::keep(finding))
        .collect()
}

pub fn verdict(overview: &Overview, info: bool) -> Verdict {
    let sources = &overview.sources;
    let findings = || sources.iter().flat_map(|source| &source.findings);
    let [errors, warnings, infos] = [Severity::Error, Severity::Warning, Severity::Info]
        .map(|severity| findings().filter(|finding| finding.severity == severity).count());
    let objects = count(sources.iter().map(|source| source.objects).sum(), "object");
    let releases = match sources.as_slice() {
        [only] => source_name(&only.id),
        all => count(all.len(), "release"),
    };
    let is_files = sources.iter().any(|source| source.id.kind.is_proposed());

    let (tone, word, mut detail) = if let Some(worst) = overview.worst() {
        let alarms = [(errors, "error"), (warnings, "warning")];
        let alarms = listed(alarms.map(|(number, noun)| (number > 0).then(|| count(number, noun))));
        let faulty = sources.iter().filter(|source| source.worst().is_some()).count();
        let among = match sources.len() {
            _ if is_files => format!("in {objects}"),
            1 => format!("in {releases}"),
            _ => format!("in {faulty} of {releases}"),
        };
        (worst.into(), "found", format!("{alarms} {among}"))
    } else if sources.is_empty() {
        (Tone::Warning, "nothing to check", "no release was found".to_owned())
    } else {
        let detail = match (is_files, &overview.freshness) {
            (true, Freshness::Offline) => format!("no alarm in {objects}, by the rules that need no cluster"),
            (true, _) => format!("no alarm in {objects}"),
            (false, _) => format!("no alarm in {releases}, with {objects}"),
        };
        let is_whole = sources.iter().all(|source| source.coverage == Coverage::Whole);
        if is_whole {
            (Tone::Good, "ok", detail)
        } else {
            (Tone::Warning, "partly checked", detail)
        }
    };
    if infos > 0 {
        let hidden = if info { "" } else { " (see --info)" };
        detail = format!("{detail}; {}{hidden}", count(infos, "info finding"));
    }
    Verdict { tone, word, detail }
}
