//! Drives the UI and reads its screen. What the benchmark assumes of the UI's words and keys is all here.

use std::collections::BTreeSet;
use std::fs;
use std::time::{Duration, Instant};

use crate::harness::{Kubedrift, Terminal, key};
use crate::measure::Meter;

pub const TABS: [&str; 7] = [
    "Releases", "Findings", "History", "Versions", "Labels", "Diff", "Timeline",
];

/// A key that changes nothing within this time may have had nothing to change, as in an empty list.
const NO_EFFECT: Duration = Duration::from_secs(1);

pub struct Screen {
    pub terminal: Terminal,
    opened: Instant,
}

impl Screen {
    pub fn open(meter: &Meter) -> Self {
        let kubedrift = Kubedrift::new(["-A"])
            .kubeconfig(meter.kubeconfig())
            .env("XDG_CACHE_HOME", meter.cache());
        Self {
            opened: Instant::now(),
            terminal: kubedrift.terminal(160, 45),
        }
    }

    /// Returns the time since the program started.
    pub fn wait_until_listed(&mut self, releases: u32) -> Duration {
        self.wait_until("every release is listed", |text| {
            text.contains(&format!("Releases {releases} "))
        });
        self.opened.elapsed()
    }

    /// Returns the time since the program started.
    pub fn wait_until_checked(&mut self, releases: u32, drifted: u32) -> Duration {
        self.wait_until("every release is checked", |text| is_checked(text, releases, drifted));
        self.opened.elapsed()
    }

    pub fn wait_until_filled(&mut self) {
        let is_busy = |text: &str| ["Loading", "loading", "Reading"].iter().any(|word| text.contains(word));
        self.wait_until("the pane is filled", |text| !is_busy(text));
    }

    /// It waits longer than a test would, since the link may be slow.
    fn wait_until(&mut self, what: &str, holds: impl FnMut(&str) -> bool) {
        let has_happened = self.terminal.comes_to(Duration::from_mins(5), holds);
        assert!(has_happened, "waited in vain until {what}:\n{}", self.terminal.text());
    }

    pub fn is_checked(&self, releases: u32, drifted: u32) -> bool {
        is_checked(&self.terminal.text(), releases, drifted)
    }

    /// The time until the screen changes at all, so it suits only a screen that is otherwise still.
    pub fn press(&mut self, key: &str) -> Option<Duration> {
        let screen = self.terminal.text();
        let before = body(&screen);
        let start = Instant::now();
        let has_changed = |text: &str| body(text) != before;
        if self.terminal.send(key).comes_to(NO_EFFECT, has_changed) {
            return Some(start.elapsed());
        }
        // Keys are handled in order, so the help tells a slow key from one that did nothing.
        self.toggle_help();
        let elapsed = start.elapsed();
        self.rest();
        has_changed(&self.terminal.text()).then_some(elapsed)
    }

    pub fn press_until(&mut self, key: &str, text: &str) -> Duration {
        let start = Instant::now();
        self.terminal.send(key).wait_for(text);
        start.elapsed()
    }

    /// Opens the help and closes it, which can be told from whatever else is changing.
    pub fn toggle_help(&mut self) -> [Duration; 2] {
        let opening = self.press_until("?", HELP);
        let start = Instant::now();
        self.terminal.send(key::ESC).wait_until_gone(HELP);
        [opening, start.elapsed()]
    }

    /// Moves by rows, by pages and to both ends. A key that has no effect is not timed.
    pub fn scroll(&mut self) -> Vec<Duration> {
        let mut times = Vec::new();
        for (key, presses) in [
            ("j", 20),
            (key::PAGE_DOWN, 10),
            ("G", 1),
            ("k", 20),
            (key::PAGE_UP, 10),
            ("g", 1),
        ] {
            times.extend((0..presses).map_while(|_| {
                self.rest();
                self.press(key)
            }));
        }
        times
    }

    /// Waits until the screen is still, so that the end of one frame is not taken for the start of the next.
    pub fn rest(&mut self) {
        loop {
            let before = self.terminal.text();
            if !self.terminal.comes_to(Duration::from_millis(30), |text| text != before) {
                return;
            }
        }
    }

    /// A figure from `/proc/PID/status`: `VmRSS` is the memory now, and `VmHWM` its peak.
    pub fn kibibytes(&self, name: &str) -> u32 {
        let status = self.process_file("status");
        let line = status.lines().find(|line| line.starts_with(name));
        line.and_then(|line| line.split_whitespace().nth(1)?.parse().ok())
            .expect("a size in the process's status")
    }

    /// User and system time, which Linux reports in hundredths of a second.
    pub fn processor_time(&self) -> Duration {
        let stat = self.process_file("stat");
        let after_name = stat.rsplit(')').next().unwrap_or_default();
        let ticks = after_name
            .split_whitespace()
            .skip(11)
            .take(2)
            .map(|count| count.parse::<u64>().expect("a count"));
        Duration::from_millis(ticks.sum::<u64>() * 10)
    }

    fn process_file(&self, name: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{name}", self.terminal.pid())).expect("a running UI")
    }
}

/// Only the help has this text.
const HELP: &str = "No key changes the cluster";

/// The names of the releases whose rows show a warning.
pub fn drifted_releases(screen: &str) -> BTreeSet<String> {
    let rows = screen.lines().filter_map(|row| row.split_once("WRN"));
    rows.filter_map(|(_, row)| Some(row.split_whitespace().next()?.split_once('/')?.1.to_owned()))
        .collect()
}

/// The words that only a key changes: not the top row, which has a clock, nor ages.
fn body(screen: &str) -> Vec<&str> {
    let is_age = |word: &&str| {
        word.strip_suffix(['s', 'm', 'h'])
            .is_some_and(|number| number.parse::<u32>().is_ok())
    };
    screen
        .lines()
        .skip(1)
        .flat_map(str::split_whitespace)
        .filter(|word| !is_age(word))
        .collect()
}

fn is_checked(screen: &str, releases: u32, drifted: u32) -> bool {
    let counts = [(drifted, "warning"), (releases - drifted, "ok")];
    counts
        .iter()
        .all(|(count, word)| *count == 0 || screen.contains(&format!(" {count} {word}")))
}
