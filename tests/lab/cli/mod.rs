//! The commands, through the real binary: their flags, reports, errors and exit statuses.

mod audit;
mod config;
mod flags;
mod hostile;
mod releases;
mod reports;

use crate::harness::Trial;

pub fn tests() -> Vec<Trial> {
    [
        audit::tests(),
        config::tests(),
        flags::tests(),
        hostile::tests(),
        releases::tests(),
        reports::tests(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
