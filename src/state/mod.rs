//! Applies a feed's events, and keeps findings and answers current.
//!
//! Each result records the topics that it read from the `store`, and the `engine` computes it again when one changes.

mod answers;
mod compare;
mod context;
mod edits;
mod engine;
mod health;
mod index;
mod job;
mod journal;
mod lines;
mod overview;
mod phrases;
mod present;
mod reader;
mod roster;
mod sections;
mod session;
mod store;
mod topic;
mod version_labels;

pub use compare::{Holdings, compare};
pub use session::{Files, OpenFeed, Options, Purpose, Scope, Session, Update};
