//! What is declared, and by whom.

pub mod helm;
pub mod manifest;
