//! A program in a pseudo-terminal, and the screen that a person would see.

use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZero;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal};
use rustix::termios::LocalModes;
use tempfile::TempDir;

use super::process::{PATIENCE, poll};

/// What keys send. A control key is its own byte: ctrl-s is `"\x13"`.
pub mod key {
    pub const ENTER: &str = "\r";
    /// Wait for its effect before sending more, or the next key is read as pressed with Alt.
    pub const ESC: &str = "\x1b";
    pub const TAB: &str = "\t";
    pub const SHIFT_TAB: &str = "\x1b[Z";
    pub const UP: &str = "\x1b[A";
    pub const DOWN: &str = "\x1b[B";
    pub const PAGE_UP: &str = "\x1b[5~";
    pub const PAGE_DOWN: &str = "\x1b[6~";
    pub const CTRL_C: &str = "\x03";
}

/// The program is killed when this is dropped.
pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    /// `None` after a hang-up.
    line: Option<Line>,
    display: Arc<(Mutex<Display>, Condvar)>,
    home: TempDir,
}

struct Line {
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
}

struct Display {
    parser: vt100::Parser,
    bytes: Vec<u8>,
    is_closed: bool,
}

impl Terminal {
    /// Starts the command with only the variables that were set on it.
    pub fn spawn(command: &Command, home: TempDir, columns: u16, rows: u16) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(command.get_current_dir().unwrap_or(home.path()));
        builder.env_clear();
        for (name, value) in command.get_envs().filter_map(|(name, value)| Some((name, value?))) {
            builder.env(name, value);
        }
        let pty = portable_pty::native_pty_system()
            .openpty(size(columns, rows))
            .expect("a pseudo-terminal");
        let child = pty.slave.spawn_command(builder).expect("the program to start");
        let parser = vt100::Parser::new(cells(rows), cells(columns), 0);
        let display = Display {
            parser,
            bytes: Vec::new(),
            is_closed: false,
        };
        let display = Arc::new((Mutex::new(display), Condvar::new()));
        let (reader, shared) = (pty.master.try_clone_reader().expect("a reader"), Arc::clone(&display));
        thread::spawn(move || show(reader, &shared));
        let keyboard = pty.master.take_writer().expect("a writer");
        Self {
            child,
            line: Some(Line {
                master: pty.master,
                keyboard,
            }),
            display,
            home,
        }
    }

    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.line()
            .keyboard
            .write_all(keys.as_bytes())
            .expect("an open terminal");
        self
    }

    /// Waits until the text is on the screen.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        self.wait_until(&format!("{text:?} is shown"), |screen| screen.contains(text))
    }

    #[track_caller]
    pub fn wait_until_gone(&mut self, text: &str) -> &mut Self {
        self.wait_until(&format!("{text:?} is gone"), |screen| !screen.contains(text))
    }

    /// Waits until the screen's text meets the condition, which is tried whenever the program writes.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, holds: impl FnMut(&str) -> bool) -> &mut Self {
        assert!(
            self.comes_to(PATIENCE, holds),
            "waited in vain until {what}. The screen:\n{}",
            self.text()
        );
        self
    }

    /// Whether the screen's text meets the condition within the limit.
    pub fn comes_to(&self, limit: Duration, mut holds: impl FnMut(&str) -> bool) -> bool {
        let mut held = false;
        self.wait_while(limit, |display| {
            held = holds(&display.text());
            !held && !display.is_closed
        });
        held
    }

    /// The screen's rows, joined by newlines.
    pub fn text(&self) -> String {
        self.display().text()
    }

    /// Cells, colours and modes, such as `alternate_screen()` and `hide_cursor()`.
    pub fn screen(&self) -> vt100::Screen {
        self.display().parser.screen().clone()
    }

    /// Everything that the program has written.
    pub fn bytes(&self) -> Vec<u8> {
        self.display().bytes.clone()
    }

    /// Whether line editing is off, as it is while a full-screen program runs.
    pub fn is_raw(&mut self) -> bool {
        let settings = rustix::termios::tcgetattr(self.device()).expect("the terminal's settings");
        !settings.local_modes.contains(LocalModes::ICANON)
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.display().parser.screen_mut().set_size(cells(rows), cells(columns));
        self.line()
            .master
            .resize(size(columns, rows))
            .expect("a resizable terminal");
        self
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        let pid = i32::try_from(self.pid())
            .ok()
            .and_then(Pid::from_raw)
            .expect("a process id");
        rustix::process::kill_process(pid, signal).expect("a running program");
        self
    }

    /// Closes the terminal under the program, as a dropped SSH link does.
    pub fn hang_up(&mut self) -> &mut Self {
        self.display().is_closed = true;
        // The reading thread holds the terminal open until a byte wakes it.
        self.device().write_all(b"\0").expect("an open terminal");
        self.line = None;
        self
    }

    /// Waits until the program has ended and all that it wrote is on the screen.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        let status = poll(PATIENCE, Duration::from_millis(5), || {
            self.child.try_wait().expect("a child to wait for")
        });
        let Some(status) = status else {
            panic!("the program did not end. The screen:\n{}", self.text())
        };
        self.wait_while(PATIENCE, |display| !display.is_closed);
        status
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().expect("a child to wait for").is_none()
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().expect("a process id")
    }

    /// The program's `$HOME`, and its working folder unless another was chosen.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    fn wait_while(&self, limit: Duration, condition: impl FnMut(&mut Display) -> bool) {
        drop(self.display.1.wait_timeout_while(self.display(), limit, condition));
    }

    fn display(&self) -> MutexGuard<'_, Display> {
        self.display.0.lock().expect("no panic while the screen was locked")
    }

    fn line(&mut self) -> &mut Line {
        self.line.as_mut().expect("a terminal that was not hung up")
    }

    /// The program's side of the terminal.
    fn device(&mut self) -> File {
        let path = self.line().master.tty_name().expect("a terminal with a name");
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        rustix::fs::open(path, flags, Mode::empty())
            .expect("an open terminal")
            .into()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.is_running() {
            self.signal(Signal::KILL).child.wait().expect("a child to wait for");
        }
    }
}

impl Display {
    fn text(&self) -> String {
        let screen = self.parser.screen();
        screen.rows(0, screen.size().1.get()).collect::<Vec<_>>().join("\n")
    }
}

/// Feeds the program's output to the emulator, until either side closes the terminal.
fn show(mut reader: impl Read, (display, changed): &(Mutex<Display>, Condvar)) {
    let mut buffer = vec![0; 64 * 1024];
    loop {
        let count = reader.read(&mut buffer).unwrap_or(0);
        let Ok(mut display) = display.lock() else { return };
        display.parser.process(&buffer[..count]);
        display.bytes.extend_from_slice(&buffer[..count]);
        display.is_closed |= count == 0;
        changed.notify_all();
        if display.is_closed {
            return;
        }
    }
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize {
        rows,
        cols,
        ..PtySize::default()
    }
}

/// The emulator needs a cell even where the program is told that there is none.
fn cells(count: u16) -> NonZero<u16> {
    NonZero::new(count).unwrap_or(NonZero::<u16>::MIN)
}
