//! One file a command, each with its own flags.

pub mod check;
pub mod compare;
pub mod completions;
pub mod diff;
pub mod explain;
pub mod history;
pub mod inspect;
pub mod man;
pub mod snapshot;
pub mod timeline;
