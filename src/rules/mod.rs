//! One file a rule.

pub mod ignore;
