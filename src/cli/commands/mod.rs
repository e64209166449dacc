//! Each command has a file of its own, which also defines its flags.

pub mod check;
pub mod compare;
pub mod completions;
pub mod diff;
pub mod explain;
pub mod history;
pub mod inspect;
pub mod list;
pub mod man;
pub mod plan;
pub mod snapshot;
pub mod timeline;
