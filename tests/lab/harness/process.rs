//! Runs a program to its end, and waits for things with a time limit.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use serde_json::Value;

/// How long to wait for something that should happen at once. It is generous because machines are shared.
pub(super) const PATIENCE: Duration = Duration::from_mins(1);

/// A program may have tools to download or a cluster to fill.
const PROGRAM_PATIENCE: Duration = Duration::from_mins(15);

/// What a program printed, and how it ended.
#[derive(Clone, Debug)]
pub struct Output {
    /// `None` where a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Requires this exit status.
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert!(self.status == Some(status), "expected exit status {status}, got {self}");
        self
    }

    /// Requires the text, on either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.contains(text), "expected {text:?}, got {self}");
        self
    }

    /// Requires that the text is on neither stream.
    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.contains(text), "did not expect {text:?}, got {self}");
        self
    }

    pub fn contains(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("expected JSON ({error}), got {self}"),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.status {
            Some(status) => write!(formatter, "exit status {status}")?,
            None => write!(formatter, "death by a signal")?,
        }
        write!(
            formatter,
            "\n--- stdout\n{}\n--- stderr\n{}",
            self.stdout.trim_end(),
            self.stderr.trim_end()
        )
    }
}

/// Runs any program, with nothing on its standard input.
pub fn output_of(command: &mut Command) -> Output {
    output_within(command, &[], PROGRAM_PATIENCE)
}

/// The streams are files, not pipes, so that a child left in the background cannot keep us waiting.
pub(super) fn output_within(command: &mut Command, input: &[u8], limit: Duration) -> Output {
    let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().expect("a temporary file"));
    stdin
        .write_all(input)
        .and_then(|()| stdin.rewind())
        .expect("room for the input");
    let shared = |file: &File| file.try_clone().expect("a file descriptor");
    command.stdin(stdin).stdout(shared(&stdout)).stderr(shared(&stderr));
    let mut child = command
        .spawn()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let ended = poll(limit, Duration::from_millis(3), || {
        child.try_wait().expect("a child to wait for")
    });
    child.kill().and_then(|()| child.wait()).expect("the child to end");
    let output = Output {
        status: ended.and_then(|status| status.code()),
        stdout: text(stdout),
        stderr: text(stderr),
    };
    assert!(
        ended.is_some(),
        "{command:?} did not end in {limit:?}, and met its {output}"
    );
    output
}

/// Requires that the condition comes to hold.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let held = poll(PATIENCE, Duration::from_millis(50), || holds().then_some(()));
    assert!(held.is_some(), "waited {PATIENCE:?} in vain: {what}");
}

pub(super) fn poll<T>(limit: Duration, pause: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let result = attempt();
        if result.is_some() || start.elapsed() > limit {
            return result;
        }
        thread::sleep(pause);
    }
}

fn text(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind()
        .and_then(|()| file.read_to_end(&mut bytes))
        .expect("a readable temporary file");
    String::from_utf8_lossy(&bytes).into_owned()
}
