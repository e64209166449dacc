//! The Markdown table, printed a row at a time.

use std::fmt::Display;
use std::num::NonZero;
use std::thread;
use std::time::Duration;

use crate::harness::Pair;
use crate::measure::runs;

pub fn print_heading() {
    let Pair { kubernetes, helm } = Pair::usual();
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    println!("Kubernetes {kubernetes} and Helm {helm} on loopback, sharing {cores} cores with the client.");
    println!(
        "A command's time is the median of {} runs, after one that gives its peak memory and requests.\n",
        runs()
    );
    println!("| What | kubedrift | Beside | Target | Met |\n|---|---|---|---|---|");
}

#[must_use]
pub struct Row([String; 5]);

impl Row {
    pub fn new(what: impl Display, measured: impl Display) -> Self {
        Self([
            what.to_string(),
            measured.to_string(),
            String::new(),
            String::new(),
            String::new(),
        ])
    }

    pub fn beside(mut self, peer: &str, measured: impl Display) -> Self {
        self.0[2] = format!("{peer}: {measured}");
        self
    }

    pub fn target(mut self, target: impl Display, is_met: bool) -> Self {
        self.0[3] = target.to_string();
        self.0[4] = if is_met { "yes" } else { "**no**" }.into();
        self
    }

    /// The target is that `ratio`, which `of` names, is `bound` or more.
    pub fn at_least(self, bound: f64, of: &str, ratio: f64) -> Self {
        self.target(format!("at least {bound}x {of}; is {ratio:.1}x"), ratio >= bound)
    }

    pub fn at_most(self, bound: f64, of: &str, ratio: f64) -> Self {
        self.target(format!("at most {bound}x {of}; is {ratio:.2}x"), ratio <= bound)
    }

    pub fn print(self) {
        println!("| {} |", self.0.map(|cell| cell.replace('|', "\\|")).join(" | "));
    }
}

pub fn time(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s"),
        seconds @ 0.02.. => format!("{:.0} ms", seconds * 1e3),
        seconds => format!("{:.1} ms", seconds * 1e3),
    }
}

pub fn megabytes(kibibytes: u32) -> String {
    format!("{:.0} MB", f64::from(kibibytes) * 1024.0 / 1e6)
}
