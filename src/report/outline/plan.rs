//! A plan: the verdict, what needs attention, a line for each object, and then the changes.

use super::{Block, Row, Tone, Verdict, check, source_name};
use crate::view::facts::{literal, prose};
use crate::view::format::short_object;
use crate::view::{Action, Change, Finding, Outcome, Overview, Plan, PlannedObject, SourcePlan};

pub fn body<'a>(overview: &Overview, plan: &'a Plan) -> Vec<Block<'a>> {
    let mut blocks = Vec::new();
    for source in &plan.sources {
        blocks.push(Block::Heading(
            source_name(&source.source.id),
            source.operation.to_string(),
        ));
        let entries = check::entries(&source.source, source.source.alarms(), overview.now());
        // The evidence of several findings would push the rest off the first screen, so it comes after the table.
        let (lead, evidence) = if entries.len() > 1 {
            (vec![digest(source)], entries)
        } else {
            (entries, Vec::new())
        };
        blocks.extend(lead);
        let remarks = source.remarks.iter().map(|(heading, text)| prose(heading, &**text));
        let facts: Vec<_> = remarks
            .chain(source.command.as_deref().map(|command| literal("Command", command)))
            .collect();
        if !facts.is_empty() {
            blocks.push(Block::Facts(facts));
        }
        let rows: Vec<_> = source
            .notable_objects()
            .into_iter()
            .map(|object| row(source, object))
            .collect();
        if !rows.is_empty() {
            blocks.push(Block::Table(&["ACTION", "OBJECT", "WHAT CHANGES"], rows));
        }
        blocks.extend(evidence);
    }
    // The table has said all that there is to say of an object that comes or goes whole.
    let sections = plan.sources.iter().flat_map(|source| &source.sections);
    let sections: Vec<_> = sections.filter(|section| section.change == Change::Changed).collect();
    if !sections.is_empty() {
        blocks.push(Block::Sides("live", "afterwards"));
    }
    for section in sections {
        let about = section.note.as_ref().map(ToString::to_string).unwrap_or_default();
        blocks.push(Block::Section(&section.title, about, &section.lines));
    }
    blocks
}

fn digest(source: &SourcePlan) -> Block<'static> {
    let row = |finding: &Finding| {
        let object = finding.object.as_ref().map(short_object).unwrap_or_default();
        let cells = vec![finding.severity.name().to_owned(), object, finding.summary.to_string()];
        Row {
            tone: finding.severity.into(),
            cells,
            facts: Vec::new(),
        }
    };
    Block::Table(
        &["SEVERITY", "OBJECT", "NEEDS ATTENTION"],
        source.source.alarms().map(row).collect(),
    )
}

fn row(source: &SourcePlan, object: &PlannedObject) -> Row<'static> {
    let tone = match object.action {
        _ if !object.happens && source.fails => Tone::Error,
        Action::Create => Tone::Added,
        Action::Delete => Tone::Removed,
        Action::Update | Action::None => Tone::Plain,
    };
    let cells = vec![
        object.action.name().to_owned(),
        short_object(&object.object),
        object.description(),
    ];
    Row {
        tone,
        cells,
        facts: Vec::new(),
    }
}

pub fn verdict(plan: &Plan) -> Verdict {
    let tone = match plan.outcome() {
        Outcome::Succeeds => plan.worst().map_or(Tone::Good, Tone::from),
        Outcome::Fails | Outcome::Unknown => Tone::Error,
    };
    Verdict {
        tone,
        word: plan.outcome().name(),
        detail: plan.tally(),
    }
}
