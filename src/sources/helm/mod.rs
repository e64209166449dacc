//! Helm releases.

pub mod record;
