//! The findings of each source, worst source first, each root cause above its consequences.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::{Block, Entry, Evidence, Fact, Row, Tone, Verdict, heading, listed, literal, prose, several, source_name};
use crate::mask::Shown;
use crate::model::{Rule, Severity};
use crate::view::format::{count, long_object, utc_with_age};
use crate::view::{Coverage, Finding, Freshness, Mutation, Overview, Snippet, Source};

/// With the verdict, they fit on the smallest screen.
const DIGEST_ROWS: usize = 15;

pub fn body(overview: &Overview, info: bool) -> Vec<Block<'_>> {
    let now = overview.now();
    let mut blocks = Vec::new();
    for source in worst_first(overview) {
        let mut shown = source.findings.iter().filter(|finding| info || finding.severity.is_alarm()).peekable();
        blocks.extend(shown.peek().map(|_| heading(source)));
        // The causes above the current finding. One that is hidden indents nothing.
        let mut chain: Vec<&Finding> = Vec::new();
        for finding in shown {
            let cause = chain.iter().position(|above| Some(above.id) == finding.caused_by);
            chain.truncate(cause.map_or(0, |position| position + 1));
            let facts = evidence(finding, &chain, source.health_behind(finding), now);
            let (severity, rule) = (finding.severity, finding.rule.name());
            blocks.push(Block::Entry(Entry { depth: chain.len(), severity, rule, message: &finding.message, facts }));
            chain.push(finding);
        }
    }
    blocks
}

/// One line for each of the worst sources, where there are several: its first root cause, and how much else is wrong.
pub fn digest(overview: &Overview) -> Vec<Row<'_>> {
    let row = |source: &Source| {
        let worst = source.worst()?;
        let more = match source.alarms().count() - 1 {
            0 => String::new(),
            more => format!(" (+{more})"),
        };
        let what = format!("{}{more}", source.alarms().next()?.summary);
        let cells = vec![worst.name().to_owned(), source_name(&source.id), what];
        Some(Row { tone: worst.into(), cells, facts: Vec::new() })
    };
    let rows: Vec<_> = worst_first(overview).into_iter().filter_map(row).take(DIGEST_ROWS).collect();
    if rows.len() > 1 { rows } else { Vec::new() }
}

fn worst_first(overview: &Overview) -> Vec<&Source> {
    let mut sources: Vec<&Source> = overview.sources.iter().map(AsRef::as_ref).collect();
    sources.sort_by_cached_key(|source| (Reverse(source.worst()), Reverse(source.changed)));
    sources
}

/// Leaves out what the message or the causes above have said already.
fn evidence<'a>(finding: &'a Finding, causes: &[&Finding], health: Option<String>, now: Timestamp) -> Vec<Fact<'a>> {
    let mut facts = Vec::new();
    facts.extend(finding.object.as_ref().map(|object| literal("Object", long_object(object))));
    facts.extend(finding.path.as_deref().map(|path| literal("Path", path)));
    facts.extend(match &finding.mutation {
        Some(mutation) => rewrite(mutation, &finding.message),
        None => values(finding),
    });
    facts.extend(place(finding));
    if let Some(actor) = &finding.actor {
        let time = actor.time.map(|time| utc_with_age(time, now));
        facts.push(prose("By", listed([Some(actor.manager.to_string()), time])));
    } else if causes.iter().all(|cause| cause.time != finding.time) {
        facts.extend(finding.time.map(|time| prose("When", utc_with_age(time, now))));
    }
    facts.extend(finding.notes.iter().map(|(heading, note)| prose(heading, &**note)));
    facts.extend(finding.outlook().map(|outlook| prose("Next", outlook)));
    facts.extend(health.map(|health| prose("Health", health)));
    let fix = finding.fix.as_ref().filter(|_| causes.iter().all(|cause| cause.fix != finding.fix));
    facts.extend(fix.map(|fix| ("Fix".into(), Evidence::Fix(fix))));
    facts
}

fn values(finding: &Finding) -> Vec<Fact<'_>> {
    let has_both = finding.desired.is_some() && finding.live.is_some();
    if has_both && !finding.lines.is_empty() {
        let legend = prose("Diff", format!("`-` {}, `+` live", finding.declarer().to_lowercase()));
        let more = format!("`kubedrift diff` shows {}", count(finding.more_lines, "more changed line"));
        let more = (finding.more_lines > 0).then(|| prose("", more));
        return [legend, ("".into(), Evidence::Diff(&finding.lines))].into_iter().chain(more).collect();
    }
    // A snippet or a mark shows the declared value.
    if finding.live.is_none() && (finding.mark.is_some() || snippet(finding).is_some()) {
        return Vec::new();
    }
    let fact = |heading: String, value: &Option<Shown>, tone| {
        let literal =
            Evidence::Literal(value.as_ref()?.text.to_string().into(), if has_both { tone } else { Tone::Plain });
        Some((heading.into(), literal))
    };
    let unset = || (finding.rule == Rule::DriftChanged).then(|| prose("Live", "(not set)"));
    let live = fact("Live".into(), &finding.live, Tone::Added).or_else(unset);
    fact(finding.declarer(), &finding.desired, Tone::Removed).into_iter().chain(live).collect()
}

fn rewrite<'a>(mutation: &'a Mutation, message: &str) -> Vec<Fact<'a>> {
    let is_said = |text: &str| message.to_lowercase().contains(&text.to_lowercase());
    let mut facts = Vec::new();
    if !is_said(&mutation.to) {
        facts.push(prose("Version", format!("{} became {}", mutation.from, mutation.to)));
    }
    if !is_said(&mutation.cause) {
        facts.push(prose("Cause", &*mutation.cause));
    }
    let places = mutation.landed.iter();
    let place =
        |(place, can_hold): &(_, bool)| format!("{place} ({})", if *can_hold { "harmless" } else { "not allowed" });
    facts.extend(several("Landed in", places.map(place)));
    facts
}

fn place(finding: &Finding) -> Vec<Fact<'_>> {
    let mark = finding.mark.as_ref();
    let mut facts =
        Vec::from_iter(mark.filter(|_| snippet(finding).is_none()).map(|mark| ("Found".into(), Evidence::Mark(mark))));
    let Some(location) = &finding.location else { return facts };
    let Some((line, column)) = location.position else {
        facts.push(literal("Template", &*location.file));
        return facts;
    };
    facts.push(literal("File", format!("{}:{line}:{column}", location.file)));
    facts.extend(snippet(finding).map(|snippet| ("".into(), Evidence::Snippet(snippet, mark))));
    facts.extend(location.template.as_deref().map(|template| literal("Template", template)));
    facts
}

fn snippet(finding: &Finding) -> Option<&Snippet> {
    finding.location.as_ref()?.snippet.as_ref()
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
        if is_whole { (Tone::Good, "ok", detail) } else { (Tone::Warning, "partly checked", detail) }
    };
    if infos > 0 {
        let hidden = if info { "" } else { " (see --info)" };
        detail = format!("{detail}; {}{hidden}", count(infos, "info finding"));
    }
    Verdict { tone, word, detail }
}
