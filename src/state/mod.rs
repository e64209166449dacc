//! Applies a feed's events, and keeps findings and answers current.

mod session;

pub use session::{Files, OpenFeed, Options, Purpose, Scope, Session, Update};
