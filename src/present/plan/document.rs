//! A plan as one document, for the UI's pane of diffs.

use crate::mask::{Mask, Text};
use crate::present::lines;
use crate::present::sections::Writer;
use crate::view::format::short_object;
use crate::view::{Change, Document, LineKind, Plan, Section, SourcePlan};

pub fn document(plan: &Plan) -> Document {
    let sections = plan
        .sources
        .iter()
        .flat_map(|source| std::iter::once(head(source)).chain(source.sections.iter().cloned()));
    Document {
        sides: Some((Text::name("live"), Text::name("afterwards"))),
        summary: Text::name(&format!("{}: {}", plan.outcome().name(), plan.tally())),
        differs: plan.sources.iter().any(|source| !source.sections.is_empty()),
        sections: sections.collect(),
        gaps: plan.gaps.clone(),
    }
}

/// Builds the plan's first section: what needs attention, and then a line for each object.
fn head(plan: &SourcePlan) -> Section {
    let mut texts = Vec::new();
    for finding in plan.source.alarms() {
        texts.push(format!(
            "{}[{}]: {}",
            finding.severity.name(),
            finding.rule.name(),
            finding.message
        ));
    }
    texts.extend(plan.remarks.iter().map(|(_, remark)| remark.to_string()));
    for object in plan.notable_objects() {
        texts.push(format!(
            "{}  {}  {}",
            object.action.name(),
            short_object(&object.object),
            object.description()
        ));
    }
    texts.extend(plan.command.as_ref().map(ToString::to_string));
    Section {
        title: Text::name("Plan"),
        note: Some(plan.operation.clone()),
        lines: texts
            .iter()
            .map(|text| lines::line(LineKind::Heading, Text::name(text.trim_end())))
            .collect(),
        ..Writer::new(&plan.source.id, &Mask::of(|_| {}), None).titled(Change::Same)
    }
}
