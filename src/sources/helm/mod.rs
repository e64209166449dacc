//! Helm releases.

mod decode;
pub mod record;

pub use decode::{DecodeError, decode};
