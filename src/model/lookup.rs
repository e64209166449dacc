//! The answer to any question about the cluster, which keeps "not there" apart from "cannot tell".

use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub enum Lookup<T> {
    Present(T),
    /// The server said that there is no such thing.
    Absent,
    Pending,
    Unavailable(Arc<Unavailable>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unavailable {
    pub cause: Cause,
    /// A clause for a person, as in `forbidden for user "oncall"`. It never holds a credential.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Forbidden,
    /// The server did not answer, or answered with an error.
    Unreachable,
    /// The answer arrived, and cannot be decoded.
    Unreadable,
    /// The snapshot or dump does not hold what was asked for.
    NotRecorded,
}

impl<T> Lookup<T> {
    pub fn unavailable(cause: Cause, reason: impl Into<String>) -> Self {
        Lookup::Unavailable(Arc::new(Unavailable {
            cause,
            reason: reason.into(),
        }))
    }

    pub fn present(self) -> Option<T> {
        if let Lookup::Present(found) = self {
            Some(found)
        } else {
            None
        }
    }

    pub fn is_pending(&self) -> bool {
        matches!(self, Lookup::Pending)
    }

    pub fn is_forbidden(&self) -> bool {
        matches!(self, Lookup::Unavailable(why) if why.cause == Cause::Forbidden)
    }

    pub fn as_ref(&self) -> Lookup<&T> {
        match self {
            Lookup::Present(found) => Lookup::Present(found),
            Lookup::Absent => Lookup::Absent,
            Lookup::Pending => Lookup::Pending,
            Lookup::Unavailable(why) => Lookup::Unavailable(why.clone()),
        }
    }

    pub fn and_then<U>(self, next: impl FnOnce(T) -> Lookup<U>) -> Lookup<U> {
        match self {
            Lookup::Present(found) => next(found),
            Lookup::Absent => Lookup::Absent,
            Lookup::Pending => Lookup::Pending,
            Lookup::Unavailable(why) => Lookup::Unavailable(why),
        }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Lookup<U> {
        self.and_then(|found| Lookup::Present(change(found)))
    }
}

impl<T> From<Option<T>> for Lookup<T> {
    fn from(found: Option<T>) -> Self {
        found.map_or(Lookup::Absent, Lookup::Present)
    }
}

/// Something that should have been checked, and was not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub what: String,
    pub reason: String,
    /// What the gap costs, and what to do.
    pub advice: Option<String>,
}
