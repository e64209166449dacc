//! A line on standard error that says what a slow command is waiting for.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// A quick run shows no progress at all.
const DELAY: Duration = Duration::from_millis(400);
pub const INTERVAL: Duration = Duration::from_millis(100);

/// indicatif draws the line only on a terminal, and clears it when it is dropped.
pub struct Progress {
    due: Instant,
    line: Option<ProgressBar>,
}

impl Progress {
    pub fn new() -> Progress {
        Progress {
            due: Instant::now() + DELAY,
            line: None,
        }
    }

    pub fn show(&mut self, message: impl FnOnce() -> String) {
        if Instant::now() < self.due {
            return;
        }
        self.due = Instant::now() + INTERVAL;
        let spinner = || ProgressBar::new_spinner().with_style(ProgressStyle::default_spinner().tick_chars(r"|/-\ "));
        let line = self.line.get_or_insert_with(spinner);
        line.set_message(message());
        line.tick();
    }
}
