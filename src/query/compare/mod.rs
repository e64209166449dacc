//! Two clusters, or one at two times, release by release.

mod fields;
mod release;
mod side;

use std::collections::BTreeSet;

use rayon::prelude::*;
pub use side::ComparedSide;

use crate::mask::{Text, line_of};
use crate::model::SourceId;
use crate::present::phrases::{count, tally};
use crate::present::sections;
use crate::sources::profile;
use crate::view::{Change, Comparison, ComparisonRow, Document, Gap, Section, format};

pub fn compare(left: &ComparedSide, right: &ComparedSide) -> Comparison {
    let sides = [left, right];
    let (pairs, lone) = pair_up(sides);
    let outcomes: Vec<_> = pairs.par_iter().map(|ids| release::compare(sides, *ids)).collect();
    let differs = |sections: &[Section]| sections.iter().any(|section| section.change != Change::Same);
    let differing = outcomes.iter().filter(|outcome| differs(&outcome.sections)).count();
    let unknown: usize = outcomes.iter().map(|outcome| outcome.unknown).sum();

    let mut parts = vec![match differing {
        0 => line_of!("no difference in {} that both have", count(pairs.len(), "release")),
        _ => tally(differing, pairs.len(), "release"),
    }];
    let mut sections = Vec::new();
    let paired = pairs.iter().zip(&outcomes).map(|(ids, outcome)| ComparisonRow {
        source: ids[0].clone(),
        charts: [0, 1].map(|side| Some(chart_of(sides[side], ids[side]))),
        differs: differs(&outcome.sections),
        difference: outcome.difference.clone(),
    });
    let mut releases: Vec<_> = paired.collect();
    for (side, ids) in lone.iter().enumerate().filter(|(_, ids)| !ids.is_empty()) {
        let found = if sides[1 - side].may_lack_releases {
            "found "
        } else {
            ""
        };
        parts.push(line_of!("{} {}only in {}", ids.len(), found, sides[side].name));
        sections.extend(ids.iter().map(|id| lone_section(sides, side, id)));
        releases.extend(ids.iter().map(|id| lone_row(sides, side, id)));
    }
    releases.sort_by(|a, b| (!a.differs, &a.source).cmp(&(!b.differs, &b.source)));
    parts.extend((unknown > 0).then(|| {
        line_of!(
            "{} unknown, since a snapshot holds only stand-ins",
            count(unknown, "secret")
        )
    }));
    if left.namespaces != right.namespaces {
        let narrower = sides.into_iter().filter(|side| !side.namespaces.is_empty());
        parts
            .extend(narrower.map(|it| line_of!("{} covers only {}", it.name, Text::some_of(it.namespaces.clone(), 3))));
    }
    // Releases that are the same but for what is unknown come last.
    let (different, same): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(|outcome| differs(&outcome.sections));
    sections.extend(different.into_iter().chain(same).flat_map(|outcome| outcome.sections));
    let mut gaps: Vec<_> = sides
        .into_iter()
        .flat_map(|side| side.gaps.iter().map(|gap| gap_of(side, gap)))
        .collect();
    // A known difference settles the question. Without one, the hidden values may hold the only one.
    if unknown > 0 && !differs(&sections) {
        gaps.push(Gap {
            what: count(unknown, "hidden value"),
            reason: "a snapshot holds only stand-ins".into(),
            advice: Some("They may differ. Compare two live clusters, or dumps, to know.".into()),
        });
    }
    let document = Document {
        sides: Some((left.name.clone(), right.name.clone())),
        summary: Text::joined(parts, "; "),
        differs: differs(&sections),
        sections,
        gaps,
    };
    Comparison {
        origins: sides.map(origin),
        releases,
        document,
    }
}

fn origin(side: &ComparedSide) -> Text {
    let Some(time) = side.recorded else {
        return line_of!("context {}", side.name);
    };
    line_of!("file {} (recorded {})", side.name, Text::name(&format::utc(time)))
}

fn chart_of(side: &ComparedSide, id: &SourceId) -> Text {
    side.releases[id].chart_name().unwrap_or("installed".into())
}

fn lone_row(sides: [&ComparedSide; 2], side: usize, id: &SourceId) -> ComparisonRow {
    let (own, other) = (sides[side], sides[1 - side]);
    let mut charts = [None, None];
    charts[side] = Some(chart_of(own, id));
    ComparisonRow {
        source: id.clone(),
        charts,
        differs: !other.may_lack_releases,
        difference: if other.may_lack_releases {
            line_of!("unknown for {}", other.name)
        } else {
            line_of!("only in {}", own.name)
        },
    }
}

/// The releases that both sides have, and those of each side alone. A release may be in another namespace over there.
fn pair_up(sides: [&ComparedSide; 2]) -> (Vec<[&SourceId; 2]>, [Vec<&SourceId>; 2]) {
    let [left, right] = sides.map(|side| side.releases.keys().collect::<BTreeSet<_>>());
    let mut pairs: Vec<_> = left.intersection(&right).map(|id| [*id, *id]).collect();
    let mut lone = [left.difference(&right), right.difference(&left)].map(|ids| ids.copied().collect::<Vec<_>>());
    if sides[0].namespaces != sides[1].namespaces {
        for (ids, other) in lone.iter_mut().zip([sides[1], sides[0]]) {
            ids.retain(|id| other.namespaces.is_empty() || other.namespaces.iter().any(|it| **it == *id.namespace));
        }
    }
    let namesakes = |ids: &BTreeSet<_>, id: &SourceId| {
        ids.iter()
            .filter(|other: &&&SourceId| other.name == id.name && other.kind == id.kind)
            .count()
    };
    let [lone_left, lone_right] = &mut lone;
    lone_left.retain(|id| {
        let is_unique = namesakes(&left, id) == 1 && namesakes(&right, id) == 1;
        if !is_unique || id.kind.profile().membership != profile::Membership::Listed {
            return true;
        }
        let twin = lone_right
            .iter()
            .position(|other| other.name == id.name && other.kind == id.kind);
        pairs.extend(twin.map(|twin| [*id, lone_right.remove(twin)]));
        twin.is_none()
    });
    (pairs, lone)
}

fn lone_section(sides: [&ComparedSide; 2], side: usize, id: &SourceId) -> Section {
    let (own, other) = (sides[side], sides[1 - side]);
    let chart = own.releases[id].chart_name();
    let chart = chart.map(|chart| line_of!(", as {}", chart)).unwrap_or_default();
    let (change, note) = if other.may_lack_releases {
        (
            Change::Same,
            line_of!(
                "in {}{}; unknown for {}, which could not be read completely",
                own.name,
                chart,
                other.name
            ),
        )
    } else {
        (
            [Change::Removed, Change::Added][side],
            line_of!("only in {}{}", own.name, chart),
        )
    };
    let section = sections::titled(id, change);
    Section {
        title: "release".into(),
        note: Some(note),
        ..section
    }
}

fn gap_of(side: &ComparedSide, gap: &Gap) -> Gap {
    Gap {
        what: line_of!("{} of {}", gap.what, side.name),
        ..gap.clone()
    }
}
