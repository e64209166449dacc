//! Masks a source's findings, and puts them in the order in which they are read.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::lines;
use crate::mask::{Mask, Text, line_of};
use crate::model::{self, Finding, FindingId, FixStep, Origin, Path, Rule};
use crate::sources::Source;
use crate::template::Key;
use crate::view::{self, Field, Impact, ObjectName, Side};
use crate::yaml;

/// The most lines that a finding shows of a long value. The diff has the rest.
const MOST_LINES: usize = 200;

/// Lists each root cause with its consequences after it. What is down comes first, then the worst, then the longest
/// chain. Of equals, one whose object is not ready is likelier to be what hurts.
pub fn chains(source: &Source, findings: &[Finding], unready: &[view::Unready], mask: &Mask) -> Vec<view::Finding> {
    let mut consequences = HashMap::<_, Vec<_>>::default();
    for (position, finding) in findings.iter().enumerate() {
        consequences.entry(finding.caused_by).or_default().push(position);
    }
    let chain = |root: &usize| {
        let (mut chain, mut stack) = (Vec::new(), vec![(*root, 0)]);
        while let Some((position, depth)) = stack.pop() {
            chain.push((position, depth));
            stack.extend(
                consequences
                    .get(&Some(position))
                    .into_iter()
                    .flatten()
                    .rev()
                    .map(|&next| (next, depth + 1)),
            );
        }
        chain
    };
    let mut chains: Vec<_> = consequences.get(&None).into_iter().flatten().map(chain).collect();
    chains.sort_by_cached_key(|chain| {
        let root = findings[chain[0].0].object.as_ref();
        let hurts = root.is_some_and(|(key, _)| unready.iter().any(|it| it.object.key == *key));
        let impact = chain.iter().map(|&(position, _)| impact(&findings[position])).max();
        Reverse((
            impact,
            chain.iter().map(|&(position, _)| findings[position].severity).max(),
            chain.len(),
            hurts,
        ))
    });

    let (mut ids, mut taken) = (HashMap::default(), HashMap::default());
    let masked = chains.into_iter().flatten().map(|(position, depth)| {
        let raw = &findings[position];
        let path = raw.path.as_ref().map(|path| mask.text(&path.to_string()));
        let id = |ordinal| {
            FindingId::new(
                &source.id,
                raw.rule,
                raw.object.as_ref().map(|(key, _)| key),
                path.as_deref().unwrap_or_default(),
                ordinal,
            )
        };
        let ordinal = taken.entry(id(0)).and_modify(|count| *count += 1).or_insert(0);
        let id = id(*ordinal);
        ids.insert(position, id);
        let is_about_attempt =
            raw.severity.is_alarm() && !raw.rule.is_drift() && !raw.rule.concerns_running() && is_wanted(source, raw);
        let shown = finding(id, path, raw, mask);
        let hides_value = [&shown.desired, &shown.live]
            .into_iter()
            .flatten()
            .any(|value| value.hides_something);
        view::Finding {
            written: if hides_value { written(source, raw) } else { None },
            depth,
            unfinished_revision: if is_about_attempt {
                source.attempts.last().map(|attempt| attempt.revision)
            } else {
                None
            },
            caused_by: raw.caused_by.and_then(|cause| ids.get(&cause).copied()),
            ..shown
        }
    });
    masked.collect()
}

fn impact(finding: &Finding) -> Impact {
    match finding.rule {
        _ if !finding.severity.is_alarm() => Impact::None,
        Rule::WorkloadFailing => Impact::Failing,
        _ if finding.is_scaling_to_zero() => Impact::Stopped,
        _ => Impact::None,
    }
}

/// Returns the versions of both sides. A generation is preferred, because a change of status leaves it alone.
fn written(source: &Source, finding: &Finding) -> Option<Text> {
    let live = source.members.find(&finding.object.as_ref()?.0)?.live()?;
    let generation = live.body.at("metadata.generation");
    let is_in_metadata = finding.path.as_ref().is_some_and(|path| path.is_under("metadata"));
    let version = match live.created() {
        Some(created) if !generation.is_null() && !is_in_metadata => format!("{}.{generation}", created.as_second()),
        _ => live.resource_version.to_string(),
    };
    Some(Text::name(&format!(
        "{}:{version}",
        source.revision.unwrap_or_default()
    )))
}

/// Whether the newest revision has what the finding objects to. Rules look at the deployed one too.
fn is_wanted(source: &Source, finding: &Finding) -> bool {
    let Some((key, _)) = &finding.object else { return true };
    let member = source
        .wanted()
        .find(key)
        .or_else(|| source.hooks.iter().find(|hook| hook.key == *key));
    let found = member.map(|member| finding.path.as_ref().and_then(|path| path.find(member.body())));
    found.is_some_and(|found| finding.desired.is_none() || found == finding.desired.as_ref())
}

fn finding(id: FindingId, path_text: Option<Text>, raw: &Finding, mask: &Mask) -> view::Finding {
    let key = raw.object.as_ref().map(|(key, _)| key);
    let root = Path::default();
    let path = raw.path.as_ref().unwrap_or(&root);
    let [desired, live] = [&raw.desired, &raw.live].map(|value| value.as_ref().map(|it| mask.shown(key, path, it)));
    let sides = [
        raw.desired.as_ref().zip(desired.as_ref()),
        raw.live.as_ref().zip(live.as_ref()),
    ];
    let holds_secret = sides.iter().flatten().any(|(_, shown)| shown.hides_something);
    let mut lines = if sides.contains(&None) {
        Vec::new()
    } else {
        lines::of_long_values(sides)
    };
    let more_lines = lines
        .drain(lines.len().min(MOST_LINES)..)
        .filter(view::Line::is_change)
        .count();
    lines.shrink_to_fit();
    let fix = raw.fix.as_ref().map(|fix| self::fix(fix, holds_secret, mask));
    let is_secret = holds_secret || key.is_some_and(|key| key.kind.eq_ignore_ascii_case("secret"));
    let side = if raw.rule == Rule::DriftAdded {
        Side::Live
    } else {
        Side::Declared
    };
    view::Finding {
        id,
        rule: raw.rule,
        severity: raw.severity,
        impact: impact(raw),
        unfinished_revision: None,
        object: raw
            .object
            .as_ref()
            .map(|(key, api_version)| ObjectName::new(key, api_version)),
        path: path_text,
        field: raw.path.as_ref().map(|path| Field::new(key, side, path.clone())),
        desired,
        live,
        lines,
        more_lines,
        written: None,
        novelty: None,
        actor: raw.actor.as_ref().map(view::Actor::from),
        next_apply: raw.next_apply,
        caused_by: None,
        depth: 0,
        location: raw
            .location
            .as_ref()
            .and_then(|place| location(place, raw.keep.as_ref(), mask, is_secret)),
        summary: mask.text(&raw.summary).on_one_line(),
        message: mask.text(&raw.message),
        notes: raw
            .notes
            .iter()
            .map(|(heading, note)| (*heading, mask.text(note)))
            .collect(),
        mark: if holds_secret {
            None
        } else {
            raw.mark.as_ref().and_then(|it| mark(it, mask))
        },
        mutation: raw.mutation.as_ref().map(|mutation| view::Mutation {
            from: mask.text(&mutation.from),
            to: mask.text(&mutation.to),
            cause: mask.text(&mutation.cause),
            landed: mutation
                .landed
                .iter()
                .map(|(place, can_hold)| (mask.text(place), *can_hold))
                .collect(),
        }),
        fix,
        is_first_aid: raw.is_first_aid,
        keep: raw
            .keep
            .as_ref()
            .map(|it| keep(it, is_secret, mask))
            .unwrap_or_default(),
        time: raw.time,
    }
}

/// Masks the advice on how to keep a hand edit. Values with a hidden word in them would declare that word, so they are
/// left out whole.
fn keep(raw: &model::Keep, is_secret: bool, mask: &Mask) -> view::Keep {
    let line = raw.line.as_ref().map(|it| (Text::name(&it.template), it.line));
    let mut keep = view::Keep {
        line,
        ..view::Keep::default()
    };
    let Some(values) = &raw.values else { return keep };
    let shown = mask.shown(None, &Path::default(), values);
    if is_secret || shown.hides_something {
        return keep;
    }
    let others = Text::some_of(raw.side_effects.iter().map(|effect| mask.text(effect)), 3);
    if raw.goes_too_far {
        let keys = Text::some_of(
            Key::leaves(values).iter().map(|(key, _)| mask.text(&key.to_string())),
            3,
        );
        keep.caveat = Some(line_of!(
            "Setting {} in the values would keep the edit, but also changes {}.",
            keys,
            others
        ));
        return keep;
    }
    if !others.is_empty() {
        keep.caveat = Some(line_of!("That also changes {}.", others));
    }
    view::Keep {
        values: Some(shown),
        ..keep
    }
}

fn mark(raw: &model::Mark, mask: &Mask) -> Option<view::Mark> {
    let (text, range) = mask.excerpt(&raw.text, &raw.range)?;
    Some(view::Mark {
        text,
        range,
        reason: mask.text(&raw.reason),
    })
}

/// Masks a fix. A command with a hidden word in it would write that word, so the fix falls back on its discreet
/// wording.
fn fix(raw: &model::Fix, holds_secret: bool, mask: &Mask) -> view::Fix {
    let masked = |steps: &[FixStep]| {
        steps
            .iter()
            .map(|step| step.map(|text| mask.text(text)))
            .collect::<Vec<_>>()
    };
    let steps = masked(&raw.steps);
    let is_altered = steps
        .iter()
        .zip(&raw.steps)
        .any(|(shown, raw)| **shown.text() != **raw.text());
    match &raw.discreet {
        Some(discreet) if is_altered || holds_secret && raw.quotes_value => view::Fix(masked(discreet)),
        _ => view::Fix(steps),
    }
}

/// Masks a finding's location. With `is_secret`, the line is not quoted. It may be part of a longer value, which the
/// mask would not recognise.
fn location(
    place: &model::Location,
    keep: Option<&model::Keep>,
    mask: &Mask,
    is_secret: bool,
) -> Option<view::Location> {
    let (file, document, within, template) = match &place.origin {
        Origin::Unknown => return None,
        Origin::Template(file) => {
            let (file, position) = match (keep.and_then(|keep| keep.line.as_ref()), file.split_once('/')) {
                (Some(at), Some((chart, _))) => (Text::name(&format!("{chart}/{}", at.template)), Some((at.line, 1))),
                _ => (Text::name(file), None),
            };
            return Some(view::Location {
                file,
                template: None,
                position,
                snippet: None,
            });
        }
        Origin::File {
            file,
            document,
            within,
            template,
        } => (file, document, within, template),
    };
    let path = Path(within.0.iter().chain(&place.path.0).cloned().collect());
    let found = yaml::locate(&file.text[document.clone()], &path).unwrap_or(0..0);
    let (start, end) = (document.start + found.start, document.start + found.end);
    let line_start = file.text[..start].rfind('\n').map_or(0, |newline| newline + 1);
    let line = file.text[line_start..].lines().next().unwrap_or_default();
    let first_line = file.line_of(line_start);
    let range = (start - line_start).min(line.len())..(end - line_start).min(line.len());
    let is_own_label = place.path.is_under("metadata.labels") && place.path.0.len() == 3 && !line.contains('{');
    let snippet = if (!is_secret || is_own_label) && line.len() <= 400 {
        mask.excerpt(line, &range)
    } else {
        None
    };
    Some(view::Location {
        file: Text::name(&file.name),
        template: template.as_deref().map(Text::name),
        position: Some((first_line, line[..range.start].chars().count() + 1)),
        snippet: snippet.map(|(text, range)| view::Snippet {
            first_line,
            text,
            range,
        }),
    })
}
