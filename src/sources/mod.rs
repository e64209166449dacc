//! What is declared, and by whom.

pub mod helm;
