//! Writes to standard output and standard error, in the colours, characters and width that each can show.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;

use anstream::AutoStream;
use anstream::stream::RawStream;
use anyhow::Context;
use clap::ColorChoice;

use super::flags::{Format, Global};
use crate::mask;
use crate::report::text::{self, Look};
use crate::report::{Report, json, markdown};
use crate::view::Gap;

/// The most columns that prose takes, since longer lines are hard to follow.
const WIDEST: usize = 140;

#[derive(Clone, Copy)]
pub struct Console {
    pub stdout: Look,
    stderr: Look,
}

impl Console {
    pub fn new(global: &Global) -> Console {
        Console {
            stdout: look(&io::stdout(), global),
            stderr: look(&io::stderr(), global),
        }
    }

    pub fn report(self, report: Report, format: Format) -> anyhow::Result<()> {
        print(match format {
            Format::Text => text::render(report, self.stdout),
            Format::Json => json::render(report)?,
            Format::Markdown => markdown::render(report),
        })
    }

    pub fn error(self, message: &str) {
        print_to_stderr(&text::error(&mask::text(message), self.stderr));
    }

    pub fn gaps(self, gaps: &[&Gap]) {
        print_to_stderr(&text::gaps(gaps, self.stderr));
    }
}

/// Prints the output. A reader that has seen enough, such as `head`, is no error.
pub fn print(output: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(output.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

fn print_to_stderr(text: &str) {
    // If standard error is closed, the exit status still reports the failure.
    let _ = io::stderr().write_all(text.as_bytes());
}

fn look(stream: &(impl RawStream + IsTerminal + AsFd), global: &Global) -> Look {
    // A VT100 and its kin know neither colour nor UTF-8.
    let is_vt100 = IsTerminal::is_terminal(stream) && env::var("TERM").is_ok_and(|term| term.starts_with("vt"));
    let colour = match global.color {
        ColorChoice::Always => true,
        ColorChoice::Never => false,
        ColorChoice::Auto => !is_vt100 && AutoStream::choice(stream) != anstream::ColorChoice::Never,
    };
    let columns = rustix::termios::tcgetwinsize(stream)
        .ok()
        .map(|size| usize::from(size.ws_col));
    let width = columns
        .filter(|&columns| columns > 0)
        .map(|columns| columns.min(WIDEST));
    Look {
        colour,
        ascii: global.ascii || is_vt100 || !locale_is_utf8(),
        width,
    }
}

fn locale_is_utf8() -> bool {
    let mut settings = ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .filter_map(|name| env::var(name).ok());
    let locale = settings.find(|locale| !locale.is_empty()).unwrap_or_default();
    locale.to_lowercase().replace('-', "").contains("utf8")
}
