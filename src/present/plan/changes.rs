//! A plan's changes from live to afterwards, with version labels and regenerated values folded.

use crate::diff::edits::Edit;
use crate::mask::{Mask, Text};
use crate::model::some_of;
use crate::present::sections::Writer;
use crate::present::{lines, phrases, version_labels};
use crate::query::Step;
use crate::sources::proposal::Proposal;
use crate::view::{Action, Change, LineKind, ObjectName, PlannedObject, Section};

/// Labels that charts fill with their own version or their application's. A subchart's version is in no record.
const VERSION_LABELS: &[&str] = &["helm.sh/chart", "chart", "app.kubernetes.io/version"];

/// How many changes an object's line names.
const MOST_PHRASES: usize = 3;

pub(super) fn of(proposal: &Proposal, steps: &[Step], mask: &Mask) -> (Vec<PlannedObject>, Vec<Section>) {
    let writer = Writer::new(&proposal.current.id, mask, None);
    let (mut objects, mut sections, mut relabelled) = (Vec::new(), Vec::new(), Vec::new());
    for step in steps {
        let member = step.member;
        let writer = writer.of(&member.key, &member.api_version);
        let (labels, mut others): (Vec<_>, Vec<_>) =
            step.edits.iter().partition(|edit| is_version_label(proposal, edit));
        relabelled.extend(labels.into_iter().map(|edit| (&member.key, edit)));
        match step.action {
            Action::Create => sections.push(writer.whole(Change::Added, member.body())),
            Action::Delete => sections.push(writer.titled(Change::Removed)),
            Action::Update if !others.is_empty() => sections.push(section(writer, &others)),
            Action::Update | Action::None => {}
        }
        others.sort_by_key(|edit| {
            (
                !phrases::is_image(edit),
                is_regenerated(edit),
                edit.path.fields().any(|it| it == "metadata"),
            )
        });
        let summary = Text::some_of(
            others.iter().map(|edit| phrases::brief(mask, &member.key, edit)),
            MOST_PHRASES,
        );
        objects.push(PlannedObject {
            object: ObjectName::new(&member.key, &member.api_version),
            action: step.action,
            restarts: step.restarts,
            happens: step.happens,
            summary,
            fields: step.edits.iter().map(|edit| writer.field_change(edit)).collect(),
        });
    }
    sections.extend(version_labels::section(writer, &relabelled));
    (objects, sections)
}

fn section(writer: Writer, edits: &[&Edit]) -> Section {
    let (regenerated, others): (Vec<&Edit>, Vec<&Edit>) = edits.iter().partition(|edit| is_regenerated(edit));
    let mut section = writer.edited(&others.into_iter().cloned().collect::<Vec<_>>(), None);
    if !regenerated.is_empty() {
        let names = some_of(
            regenerated.iter().map(|edit| edit.path.last_field().to_owned()),
            MOST_PHRASES,
        );
        section.lines.push(lines::line(
            LineKind::Fold,
            writer.mask.text(&format!("regenerated: {names}")).on_one_line(),
        ));
    }
    Section {
        change: Change::Changed,
        ..section
    }
}

fn is_version_label(proposal: &Proposal, edit: &Edit) -> bool {
    let is_label = edit.path.fields().nth_back(1) == Some("labels") && edit.both().is_some();
    match proposal.records {
        _ if is_label && VERSION_LABELS.contains(&edit.path.last_field()) => true,
        [Some(before), Some(after)] => version_labels::is_one(edit, &before.chart, &after.chart),
        _ => false,
    }
}

/// Whether the value is computed anew with each rendering, so that neither side tells a reader anything.
fn is_regenerated(edit: &Edit) -> bool {
    let name = edit.path.last_field();
    edit.both().is_some() && (name.starts_with("checksum/") || name == "caBundle")
}
