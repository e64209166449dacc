//! Why an apply of one object fails.

use crate::model::{Actor, Path, Str, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub path: Path,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    /// Another manager owns the field, and the apply does not force its way.
    Conflict(Actor),
    /// The change lies in this field, which cannot change.
    Immutable(Path),
    /// The value is not of this type, as in "a string".
    WrongType(&'static str),
    UnknownField,
    /// Two items of the list have the same value in this field.
    RepeatedKey(Str, Value),
    /// The map ends up with both of these fields, and may have only one.
    TwoAlternatives(Str, Str),
    /// A server-side apply takes the last entry out of a custom resource's map or list, which leaves a null in its place.
    Emptied,
    /// The object exists without the release's marks, so Helm will not adopt it.
    ForeignOwner,
    /// The object exists, and the revision that a rollback starts from does not declare it.
    NotInCurrentRevision,
    InvalidLabel,
    /// A workload's pods lack a label that its selector asks for.
    SelectorMismatch,
    /// Another of the server's rules is broken. The text is a clause, as in "a claim cannot shrink".
    Invalid(&'static str),
}

impl Refusal {
    pub(super) fn new(path: Path, reason: Reason) -> Refusal {
        Refusal { path, reason }
    }
}
