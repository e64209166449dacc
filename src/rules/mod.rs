//! One file a rule.

pub mod ignore;
pub mod manual;
