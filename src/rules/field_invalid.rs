//! Finds fields that the server refuses: a value of the wrong type, a key that a list repeats, or settings that are
//! valid apart and not once the manifest is merged into the live object.

use super::shared::wording::{field, only_at_source, place_to_edit};
use super::{Check, Findings};
use crate::apply::{Reason, Refusal};
use crate::model::{NextApply, Path, Rule, Value};
use crate::sources::Member;

pub(super) fn report(check: &Check, member: &Member, Refusal { path, reason }: &Refusal, findings: &mut Findings) {
    let (key, name, place) = (&member.key, field(path), place_to_edit(check.source, member));
    let declared = path.find(member.body());
    let live = member.live().and_then(|live| path.find(&live.body));
    let (rule, summary, message, fix) = match reason {
        Reason::WrongType(wanted) => (
            Rule::FieldInvalid,
            format!("{name} is not {wanted}"),
            format!("The {name} of {key} has to be {wanted}, so the server refuses the object."),
            retype(wanted, declared, &place),
        ),
        Reason::UnknownField => (
            Rule::FieldInvalid,
            format!("field {} is unknown", path.last_field()),
            format!(
                "This server's {} has no field {} there, so {key} is refused.",
                key.kind,
                path.last_field()
            ),
            format!("Move or remove it in {place}."),
        ),
        Reason::RepeatedKey(by, id) => (
            Rule::FieldInvalid,
            format!("{} has {id} twice", path.last_field()),
            format!(
                "The {} list of {key} ends up with the {by} {id} twice, so the apply is refused.",
                path.last_field()
            ),
            deduplicate(declared, by, id, &place),
        ),
        Reason::TwoAlternatives(one, other) => (
            Rule::FieldInvalid,
            format!("{name} has both {one} and {other}"),
            format!("The {name} of {key} ends up with both {one} and {other}, and the server allows only one."),
            choose(declared, [one, other], &place),
        ),
        Reason::Emptied => (
            Rule::FieldInvalid,
            format!("{name} is left empty"),
            format!(
                "The apply takes the last entry out of the {name} of {key}. That leaves a null, which the server refuses."
            ),
            unempty(declared, path.last_field(), &place),
        ),
        Reason::Invalid(why) => (
            Rule::FieldInvalid,
            format!("{name} is refused"),
            format!("The server refuses the {name} of {key}, because {why}."),
            format!(
                "Correct it in {place}. If the manifest is right by itself, undo the edit to the live object first."
            ),
        ),
        Reason::InvalidLabel => (
            Rule::LabelInvalid,
            format!("{name} is invalid"),
            format!("The {name} of {key} is not a valid label."),
            format!("Correct it in {place}."),
        ),
        Reason::SelectorMismatch => (
            Rule::SelectorMismatch,
            format!("selector and pods disagree on {}", path.last_field()),
            format!(
                "After the apply the selector of {key} asks for {}, and its pods do not match.",
                path.last_field()
            ),
            format!("Give the pods the selector's {} in {place}.", path.last_field()),
        ),
        Reason::Immutable(whole) => (
            Rule::ImmutableChange,
            format!("immutable {} changed", whole.last_field()),
            format!(
                "The apply changes the {} of {key}, and that cannot change once the object exists.",
                whole.last_field()
            ),
            format!("Declare the {} as it is live, in {place}.", whole.last_field()),
        ),
        Reason::Conflict(_) | Reason::ForeignOwner | Reason::NotInCurrentRevision => return,
    };
    let finding = findings
        .report(rule, summary, message)
        .at(member, &written_at(member, path));
    if !matches!(reason, Reason::RepeatedKey(..)) {
        finding.values(
            declared,
            if matches!(reason, Reason::WrongType(_)) {
                None
            } else {
                live
            },
        );
    }
    finding
        .next_apply(NextApply::Fails)
        .fix(fix + &only_at_source(check.source))
        .time = check.source.applied;
}

/// Returns the path under which a field is shown. A Secret's `stringData` is shown as part of its `data`.
fn written_at(member: &Member, path: &Path) -> Path {
    if member.key.is_secret() && path.is_under("stringData") {
        return Path::of("data").field(path.last_field());
    }
    path.clone()
}

fn retype(wanted: &str, declared: Option<&Value>, place: &str) -> String {
    match declared {
        Some(Value::Bool(_) | Value::Int(_) | Value::Float(_)) if wanted == crate::apply::STRING => {
            format!("Put it in quotes in {place}; in a template, pipe it through `quote`.")
        }
        _ => format!("Make it {wanted} in {place}."),
    }
}

fn unempty(declared: Option<&Value>, name: &str, place: &str) -> String {
    if declared.is_some() {
        format!("Leave {name} out of {place}, instead of declaring it empty.")
    } else {
        format!("Another tool has written into {name}. Remove it from the live object first.")
    }
}

fn deduplicate(declared: Option<&Value>, by: &str, id: &Value, place: &str) -> String {
    let items = declared.map_or(&[][..], Value::items);
    if items.iter().filter(|item| item.get(by) == id).count() > 1 {
        return format!("Declare {id} only once in {place}.");
    }
    format!("The live object has another item with the {by} {id}. Remove that one before the apply.")
}

fn choose(declared: Option<&Value>, [one, other]: [&str; 2], place: &str) -> String {
    match [other, one]
        .into_iter()
        .find(|name| declared.is_none_or(|declared| declared.get(name).is_null()))
    {
        Some(undeclared) if declared.is_some_and(|declared| declared.get(other).is_null() || !one.contains(' ')) => {
            format!("The live object has {undeclared}, and the apply keeps it. Remove it there as part of the change.")
        }
        _ => format!("Declare only one of them in {place}."),
    }
}
