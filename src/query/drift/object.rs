//! One object as a manifest has it against the live one, as a section of a diff.

use crate::diff::edits::{self, Edit};
use crate::diff::{self, Kind, Ownership};
use crate::model::{Finding, Lookup, Rule, Value, some_of};
use crate::present::sections::Writer;
use crate::rules::subject;
use crate::sources::{Member, Source};
use crate::view::{self, Change, Section, Side};

pub struct ObjectDrift<'a, 'c> {
    /// The object's member in the source, or `None` if the object is live but not in the manifest.
    member: Option<&'a Member<'c>>,
    /// What the rules say of the edits, or of the object as a whole.
    findings: Vec<&'a Finding>,
    /// The edits from the manifest to the live object.
    edits: Vec<Edit>,
}

impl<'a, 'c> ObjectDrift<'a, 'c> {
    /// Builds an object's drift from the declared revision. The rules have compared what is declared, so the edits are
    /// their findings and never disagree with them.
    pub fn of_declared(member: Option<&'a Member<'c>>, findings: Vec<&'a Finding>) -> Self {
        let edits = findings.iter().filter_map(|finding| edit_of(finding)).collect();
        let is_orphan = findings.iter().any(|finding| finding.rule == Rule::DriftOrphan);
        ObjectDrift {
            member: if is_orphan { None } else { member },
            findings,
            edits,
        }
    }

    /// Builds an object's drift from another revision. A finding about the declared revision holds for any other that
    /// says the same of that field.
    pub fn of_other_revision(source: &Source, member: &'a Member<'c>, mut findings: Vec<&'a Finding>) -> Self {
        let edits = departures(source, member);
        findings.retain(|finding| edits.iter().any(|edit| is_about(finding, edit)));
        ObjectDrift {
            member: Some(member),
            findings,
            edits,
        }
    }

    /// Whether something differs that no finding gives a harmless reason for.
    pub fn is_unexplained(&self) -> bool {
        let has_finding = |edit| self.findings.iter().any(|finding| is_about(finding, edit));
        self.findings.iter().any(|finding| finding.severity.is_alarm()) || !self.edits.iter().all(has_finding)
    }

    pub fn section(&self, writer: Writer, all_fields: bool) -> Section {
        let is_reversed = writer.sides.is_some_and(|[from, _]| from == Side::Live);
        let (only_stored, only_live) = if is_reversed {
            (Change::Added, Change::Removed)
        } else {
            (Change::Removed, Change::Added)
        };
        let declared = self
            .member
            .and_then(|member| member.declared.as_ref())
            .map(|declared| &declared.body);
        let (section, plain_note) = match self.member.map(|member| &member.live) {
            None => {
                let actors = self.findings.iter().filter_map(|finding| finding.actor.as_ref());
                let actors = actors.map(view::Actor::from).collect();
                (
                    Section {
                        actors,
                        ..writer.titled(only_live)
                    },
                    "live, but no longer declared",
                )
            }
            Some(Lookup::Absent) => {
                // Without a finding, nothing else shows what the object was.
                let shows_body = all_fields || self.findings.is_empty();
                let body = if shows_body { declared } else { None };
                (
                    writer.whole(only_stored, body.unwrap_or(&Value::Null)),
                    "declared, but does not exist",
                )
            }
            Some(Lookup::Present(live)) => {
                let note = if self.findings.iter().any(|finding| finding.rule == Rule::FieldIgnored) {
                    "the server drops fields that it does not know"
                } else if declared.is_none() && !self.edits.is_empty() {
                    "the declared values are unknown"
                } else {
                    ""
                };
                let whole = all_fields.then(|| self.both_sides(declared, &live.body));
                (self.edited(writer, whole.as_ref(), is_reversed), note)
            }
            Some(_) => (writer.titled(Change::Same), "not compared"),
        };
        let reasons = harmless_reasons(writer, &self.findings);
        let note = if reasons.is_empty() { plain_note } else { &reasons };
        Section {
            note: (!note.is_empty()).then(|| writer.mask.text(note).on_one_line()),
            ..section
        }
    }

    /// The stored side and the live side, which differ in the edits alone.
    fn both_sides(&self, declared: Option<&Value>, live: &Value) -> [Value; 2] {
        match declared {
            Some(declared) => [declared.clone(), edits::applied(declared, &self.edits)],
            None => [edits::applied(live, &self.reversed_edits()), live.clone()],
        }
    }

    fn edited(&self, writer: Writer, whole: Option<&[Value; 2]>, is_reversed: bool) -> Section {
        if is_reversed {
            writer.edited(&self.reversed_edits(), whole.map(|[stored, live]| [live, stored]))
        } else {
            writer.edited(&self.edits, whole.map(|[stored, live]| [stored, live]))
        }
    }

    fn reversed_edits(&self) -> Vec<Edit> {
        self.edits.iter().cloned().map(Edit::reversed).collect()
    }
}

fn edit_of(finding: &Finding) -> Option<Edit> {
    let edit = Edit::new(finding.path.clone()?, finding.desired.as_ref(), finding.live.as_ref());
    Some(Edit {
        actor: finding.actor.clone(),
        ..edit
    })
}

fn is_about(finding: &Finding, edit: &Edit) -> bool {
    finding.path.as_ref() == Some(&edit.path) && finding.desired == edit.before
}

fn harmless_reasons(writer: Writer, findings: &[&Finding]) -> String {
    // The first note of an info finding is its reason.
    let harmless = findings.iter().filter(|finding| !finding.severity.is_alarm());
    let mut reasons: Vec<_> = harmless
        .filter_map(|finding| Some((finding.notes.first()?, &finding.path)))
        .collect();
    reasons.sort_by_key(|(reason, _)| *reason);
    let reasons = reasons.chunk_by(|a, b| a.0 == b.0).map(|alike| {
        let ((heading, reason), _) = alike[0];
        let fields = alike
            .iter()
            .filter_map(|(_, path)| Some(subject(writer.object?.0, path.as_ref()?)));
        let fields = Some(some_of(fields, 3)).filter(|fields| !fields.is_empty());
        format!(
            "{heading}{}: {reason}",
            fields.map(|fields| format!(" ({fields})")).unwrap_or_default()
        )
    });
    reasons.collect::<Vec<_>>().join(" ")
}

/// How the live object departs from one revision. Of what it has in addition, only what a person or a later revision
/// put there counts.
fn departures(source: &Source, member: &Member) -> Vec<Edit> {
    let Some(live) = member.live() else { return Vec::new() };
    let ownership = Ownership::of(live);
    let later: Vec<_> = source.all_members().filter(|other| other.key == member.key).collect();
    let counted = member.differences().into_iter().flat_map(|difference| {
        if difference.kind != Kind::Added || later.iter().any(|later| difference.path.find(later.body()).is_some()) {
            vec![difference]
        } else {
            diff::credited(&member.key, difference, &ownership, &|manager| {
                source.is_hand_edit(manager)
            })
        }
    });
    let actor = |difference: &diff::Difference| {
        difference
            .live
            .and(ownership.owners(&difference.live_path).actor(|_| true))
    };
    counted
        .map(|difference| Edit {
            actor: actor(&difference),
            ..Edit::from(&difference)
        })
        .collect()
}
