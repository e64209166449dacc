//! One release, as two sides have it.

use std::collections::BTreeSet;

use super::fields;
use super::side::{ComparedRelease, ComparedSide};
use crate::diff::edits::{self, Edit};
use crate::mask::{self, Mask, Text, line_of};
use crate::model::{Lookup, Object, ObjectKey, Path, SourceId, Value};
use crate::present::phrases::count;
use crate::present::sections::Writer;
use crate::present::version_labels;
use crate::view::{Change, Section};

pub struct Outcome {
    pub sections: Vec<Section>,
    /// How many secrets cannot be compared.
    pub unknown: usize,
    /// What differs, in a few words.
    pub difference: Text,
}

/// What differs, before any of it is masked.
#[derive(Default)]
struct Found<'a> {
    facts: Vec<Edit>,
    values: Vec<Edit>,
    objects: Vec<(&'a Object, Vec<Edit>)>,
    relabelled: Vec<(&'a ObjectKey, Edit)>,
    /// Objects that one side has, by the position of that side.
    lone: Vec<(&'a Object, usize)>,
    unknown: Vec<(Option<&'a ObjectKey>, Path)>,
}

pub fn compare(sides: [&ComparedSide; 2], ids: [&SourceId; 2]) -> Outcome {
    let held @ [left, right] = [0, 1].map(|side| &sides[side].releases[ids[side]]);
    let has_stand_ins = sides.iter().any(|side| side.recorded.is_some());
    let mut found = Found {
        facts: facts(held, ids),
        ..Found::default()
    };
    if let (Some(ours), Some(theirs)) = (&left.values, &right.values)
        && (left.record.is_none() || left.record != right.record || !has_stand_ins)
    {
        found.values = found.without_unknown(None, edits::between_values(ours, theirs), has_stand_ins);
    }
    for key in left.objects.keys().chain(right.objects.keys()).collect::<BTreeSet<_>>() {
        found.add_object(held, key, has_stand_ins);
    }

    let mask = if sides[0].shows_secrets {
        Mask::revealing()
    } else {
        Mask::of(|secrets| {
            secrets.learn_name(&ids[0].name);
            left.teach(secrets);
            right.teach(secrets);
        })
    };
    let writer = Writer {
        compares_secrets: !(has_stand_ins && found.shows_stand_ins()),
        ..Writer::new(ids[0], &mask, None)
    };
    Outcome {
        sections: found.sections(writer, sides),
        unknown: found.unknown.len(),
        difference: found.in_brief(),
    }
}

impl<'a> Found<'a> {
    fn add_object(&mut self, held: [&'a ComparedRelease; 2], key: &ObjectKey, has_stand_ins: bool) {
        let is_absent = |side: usize| {
            held[side]
                .objects
                .get(key)
                .map_or(held[side].is_whole, |it| matches!(it, Lookup::Absent))
        };
        match held.map(|held| held.objects.get(key).and_then(|live| live.as_ref().present())) {
            [Some(left), Some(right)] if !is_same_version(left, right) => {
                let mut all = self.without_unknown(Some(&left.key), fields::differences(left, right), has_stand_ins);
                all.retain(|edit| !names_own_namespace(held, edit));
                let charts = held[0].chart.as_ref().zip(held[1].chart.as_ref());
                let (relabelled, edits): (Vec<_>, Vec<_>) = all
                    .into_iter()
                    .partition(|edit| charts.is_some_and(|(old, new)| version_labels::is_one(edit, old, new)));
                self.relabelled
                    .extend(relabelled.into_iter().map(|edit| (&left.key, edit)));
                self.objects.extend((!edits.is_empty()).then_some((left, edits)));
            }
            [Some(left), None] if is_absent(1) => self.lone.push((left, 0)),
            [None, Some(right)] if is_absent(0) => self.lone.push((right, 1)),
            // What could not be read is a gap already.
            _ => {}
        }
    }

    fn without_unknown(&mut self, key: Option<&'a ObjectKey>, mut edits: Vec<Edit>, has_stand_ins: bool) -> Vec<Edit> {
        if !has_stand_ins {
            return edits;
        }
        let is_unknown = |edit: &mut Edit| {
            edit.both()
                .is_some_and(|(ours, theirs)| mask::snapshot::may_be_equal(key, &edit.path, ours, theirs))
        };
        self.unknown
            .extend(edits.extract_if(.., is_unknown).map(|edit| (key, edit.path)));
        // A text that differs in one line may hold a secret in another.
        let hides_more = |edit: &&Edit| {
            edit.both().is_some_and(|(ours, theirs)| {
                [ours, theirs]
                    .iter()
                    .any(|it| it.text().contains('\n') && mask::has_stand_in(it.text()))
            })
        };
        self.unknown
            .extend(edits.iter().filter(hides_more).map(|edit| (key, edit.path.clone())));
        edits
    }

    fn in_brief(&self) -> Text {
        let mut parts: Vec<_> = self
            .facts
            .iter()
            .map(|fact| Text::name(fact.path.last_field()))
            .collect();
        if !self.values.is_empty() {
            parts.push("values".into());
        }
        match self.objects.len() + self.lone.len() {
            0 if self.relabelled.is_empty() => {}
            0 => parts.push("version labels".into()),
            objects => parts.push(count(objects, "object")),
        }
        match (parts.is_empty(), self.unknown.len()) {
            (true, 0) => "same".into(),
            (true, unknown) => line_of!("same, but for {} that cannot be compared", count(unknown, "secret")),
            (false, _) => Text::joined(parts, ", "),
        }
    }

    /// Whether any edit shows a snapshot's stand-in. A dump holds none, and neither does an object without secrets.
    fn shows_stand_ins(&self) -> bool {
        let edits = self
            .values
            .iter()
            .chain(self.objects.iter().flat_map(|(_, edits)| edits));
        edits
            .flat_map(|edit| edit.before.iter().chain(&edit.after))
            .any(|side| mask::has_stand_in(&side.to_json()))
    }

    fn sections(&self, writer: Writer, sides: [&ComparedSide; 2]) -> Vec<Section> {
        let mut sections = Vec::new();
        if !self.facts.is_empty() {
            sections.push(Section {
                title: "release".into(),
                ..writer.edited(&self.facts, None)
            });
        }
        sections.extend((!self.values.is_empty()).then(|| writer.edited(&self.values, None)));
        for (object, edits) in &self.objects {
            sections.push(writer.of(&object.key, &object.api_version).edited(edits, None));
        }
        for (object, side) in &self.lone {
            let section = writer
                .of(&object.key, &object.api_version)
                .titled([Change::Removed, Change::Added][*side]);
            sections.push(Section {
                note: Some(line_of!("only in {}", sides[*side].name)),
                ..section
            });
        }
        let relabelled: Vec<_> = self.relabelled.iter().map(|(key, edit)| (*key, edit)).collect();
        sections.extend(version_labels::section(writer, &relabelled));
        let place = |(key, path): &(Option<&ObjectKey>, Path)| {
            line_of!(
                "{} {}",
                key.map_or("values".into(), |key| line_of!("{}", key)),
                writer.mask.text(&path.to_string())
            )
        };
        if !self.unknown.is_empty() {
            let note = line_of!(
                "unknown whether they differ: {}",
                Text::some_of(self.unknown.iter().map(place), 4)
            );
            sections.push(Section {
                title: "secrets".into(),
                note: Some(note),
                ..writer.titled(Change::Same)
            });
        }
        sections
    }
}

/// The facts that both sides know. Revision numbers are left out, since each cluster counts by itself.
fn facts([left, right]: [&ComparedRelease; 2], ids: [&SourceId; 2]) -> Vec<Edit> {
    let both = left.facts.iter().filter_map(|(name, ours)| {
        let (_, theirs) = right.facts.iter().find(|(other, _)| other == name)?;
        Some((*name, ours.as_str(), theirs.as_str()))
    });
    let different = both
        .chain([("namespace", &*ids[0].namespace, &*ids[1].namespace)])
        .filter(|(_, ours, theirs)| ours != theirs);
    different
        .map(|(name, ours, theirs)| Edit::new(Path::of(name), Some(&Value::from(ours)), Some(&Value::from(theirs))))
        .collect()
}

/// Whether the edit only names each side's own namespace, as a binding's subject does if the release is in another
/// namespace on the other side.
fn names_own_namespace(held: [&ComparedRelease; 2], edit: &Edit) -> bool {
    let is_home =
        |(held, side): (&&ComparedRelease, &Option<Value>)| side.as_ref().is_some_and(|it| it.text() == held.home);
    edit.path.last_field() == "namespace" && held.iter().zip([&edit.before, &edit.after]).all(is_home)
}

/// Whether both are the same version of one object. A snapshot and its own cluster share the objects that have not been
/// written since, secrets and all.
fn is_same_version(left: &Object, right: &Object) -> bool {
    fields::is_same_object(left, right) && left.resource_version == right.resource_version
}
