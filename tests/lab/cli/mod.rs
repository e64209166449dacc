//! The commands, through the real binary: their flags, reports, errors and exit statuses.

mod config;
mod flags;
mod hostile;
mod releases;
mod reports;

use crate::harness::Trial;

pub fn tests() -> Vec<Trial> {
    [config::tests(), flags::tests(), hostile::tests(), releases::tests(), reports::tests()]
        .into_iter()
        .flatten()
        .collect()
}
