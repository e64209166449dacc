//! The snapshot file: a feed's events as gzipped JSON lines. `docs/snapshots.md` describes the format.

mod contents;
mod read;
mod save;
mod wire;

pub use contents::Contents;
pub use read::{ReadError, read};
pub use save::{SaveError, check_target, save};

/// The bytes that a gzip file starts with.
pub(super) const MAGIC: [u8; 2] = [0x1f, 0x8b];
const FORMAT: &str = "kubedrift-snapshot";
const VERSION: u32 = 1;

/// What a snapshot may inflate to. A line holds one object, template or list of references.
const MAX_TOTAL_MIB: u64 = 2048;
const MAX_LINE_MIB: u64 = 64;

#[cfg(test)]
mod tests;
