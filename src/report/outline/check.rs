//! The findings of each source, worst source first, each root cause above its consequences.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::{Block, Entry, Evidence, Fact, Tone, Verdict, heading, listed, literal, prose};
use crate::model::{NextApply, Rule, Severity, SourceKind};
use crate::view::format::{count, long_object, utc_with_age};
use crate::view::{Coverage, Finding, Freshness, Location, Overview};

pub fn body(overview: &Overview, info: bool) -> Vec<Block<'_>> {
    let now = overview.now();
    let mut sources: Vec<_> = overview.sources.iter().collect();
    sources.sort_by_cached_key(|source| (Reverse(source.worst()), Reverse(source.changed)));
    let mut blocks = Vec::new();
    for source in sources {
        let mut shown = source.findings.iter().filter(|finding| info || finding.severity.is_alarm()).peekable();
        blocks.extend(shown.peek().map(|_| heading(source)));
        // The causes above the current finding. One that is hidden indents nothing.
        let mut chain: Vec<&Finding> = Vec::new();
        for finding in shown {
            let cause = chain.iter().position(|above| Some(above.id) == finding.caused_by);
            chain.truncate(cause.map_or(0, |position| position + 1));
            let mut facts = evidence(finding, now);
            let fix = finding.fix.as_deref().filter(|_| chain.iter().all(|above| above.fix != finding.fix));
            facts.extend(fix.map(|fix| ("Fix", Evidence::Fix(fix))));
            let (severity, rule) = (finding.severity, finding.rule.name());
            blocks.push(Block::Entry(Entry { depth: chain.len(), severity, rule, message: &finding.message, facts }));
            chain.push(finding);
        }
    }
    blocks
}

fn evidence(finding: &Finding, now: Timestamp) -> Vec<Fact<'_>> {
    let mut facts = Vec::new();
    facts.extend(finding.object.as_ref().map(|object| literal("Object", long_object(object))));
    facts.extend(finding.path.as_deref().map(|path| literal("Path", path)));
    let snippet = finding.location.as_ref().and_then(|location| location.snippet.as_ref());
    // A snippet or a mark shows the declared value already.
    let is_pointed_at = snippet.is_some() || finding.mark.is_some();
    if !finding.lines.is_empty() {
        facts.extend([prose("Diff", "- declared, + live"), ("", Evidence::Diff(&finding.lines))]);
    } else if !is_pointed_at || finding.live.is_some() {
        let values = [("Declared", &finding.desired, Tone::Removed), ("Live", &finding.live, Tone::Added)];
        facts.extend(values.into_iter().filter_map(|(heading, value, tone)| {
            Some((heading, Evidence::Literal((*value.as_ref()?.text).into(), tone)))
        }));
        if finding.rule == Rule::DriftChanged && finding.desired.is_some() && finding.live.is_none() {
            facts.push(prose("Live", "(not set)"));
        }
    }
    if snippet.is_none() {
        facts.extend(finding.mark.as_ref().map(|mark| ("Found", Evidence::Mark(mark))));
    }
    if let Some(mutation) = &finding.mutation {
        facts.push(prose("Version", format!("{} became {}", mutation.from, mutation.to)));
        facts.push(prose("Cause", &*mutation.cause));
        facts.extend(mutation.landed.iter().enumerate().map(|(position, (place, can_hold))| {
            let verdict = if *can_hold { "harmless" } else { "not allowed" };
            prose(if position == 0 { "Lands in" } else { "" }, format!("{place} ({verdict})"))
        }));
    }
    if let Some(location) = &finding.location {
        facts.extend(place(location, finding.mark.as_ref().map(|mark| &*mark.reason)));
    }
    facts.extend(match (&finding.actor, finding.time) {
        (Some(actor), _) => {
            let time = actor.time.map(|time| utc_with_age(time, now));
            Some(prose("By", listed([Some(actor.manager.to_string()), time])))
        }
        (None, time) => time.map(|time| prose("When", utc_with_age(time, now))),
    });
    facts.extend(finding.notes.iter().map(|(heading, note)| prose(heading, &**note)));
    facts.extend(finding.next_apply.map(|next| match next {
        NextApply::Reverts => prose("Next", "the next apply reverts this"),
        NextApply::Keeps => prose("Next", "the next apply leaves this as it is"),
        NextApply::Fails => prose("Next", "the next apply fails"),
    }));
    facts
}

fn place<'a>(location: &'a Location, reason: Option<&'a str>) -> Vec<Fact<'a>> {
    let file = match location.position {
        Some((line, column)) => literal("File", format!("{}:{line}:{column}", location.file)),
        None => literal("File", &*location.file),
    };
    let snippet = location.snippet.as_ref().map(|snippet| ("", Evidence::Snippet(snippet, reason)));
    let template = location.template.as_deref().filter(|template| *template != &*location.file);
    [Some(file), snippet, template.map(|template| literal("Template", template))].into_iter().flatten().collect()
}

pub fn verdict(overview: &Overview, info: bool) -> Verdict {
    let sources = &overview.sources;
    let findings = || sources.iter().flat_map(|source| &source.findings);
    let [errors, warnings, infos] = [Severity::Error, Severity::Warning, Severity::Info]
        .map(|severity| findings().filter(|finding| finding.severity == severity).count());
    let objects = count(sources.iter().map(|source| source.objects).sum(), "object");
    let releases = count(sources.len(), "release");
    let is_files = sources.iter().any(|source| source.id.kind == SourceKind::File);

    let (tone, word, mut detail) = if let Some(worst) = overview.worst() {
        let alarms = [(errors, "error"), (warnings, "warning")];
        let alarms = listed(alarms.map(|(number, noun)| (number > 0).then(|| count(number, noun))));
        let faulty = sources.iter().filter(|source| source.worst().is_some()).count();
        let among = if is_files { format!("among {objects}") } else { format!("in {faulty} of {releases}") };
        (worst.into(), "found", format!("{alarms} {among}"))
    } else if sources.is_empty() {
        (Tone::Warning, "nothing to check", "no release was found".to_owned())
    } else {
        let detail = match (is_files, &overview.freshness) {
            (true, Freshness::Offline) => format!("no alarm among {objects}, by the rules that need no cluster"),
            (true, _) => format!("no alarm among {objects}"),
            (false, _) => format!("no alarm in {releases} with {objects}"),
        };
        let is_whole = sources.iter().all(|source| source.coverage == Coverage::Whole);
        if is_whole { (Tone::Good, "ok", detail) } else { (Tone::Warning, "partly checked", detail) }
    };
    if infos > 0 {
        let hidden = if info { "" } else { " hidden (see `--info`)" };
        detail = format!("{detail}; {}{hidden}", count(infos, "info finding"));
    }
    Verdict { tone, word, detail }
}
