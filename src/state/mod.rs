//! Applies a feed's events, and keeps findings and answers current.
//!
//! Each result records the topics that it read from the `store`, and the `engine` computes it again when one changes.

mod answers;
mod compare;
mod context;
mod edits;
mod engine;
mod index;
mod job;
mod journal;
mod needed;
mod present;
mod reader;
mod roster;
mod scope;
mod session;
mod shortfalls;
mod store;
mod topic;
mod trace;

pub use compare::{Holdings, compare};
pub use scope::Scope;
pub use session::{Options, Purpose, Session, Update};
