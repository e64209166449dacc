//! Waits, without polling, for keys, signals and the terminal's going away.

use std::time::Duration;
use std::{io, thread};

use crossterm::event::{self, Event, KeyEvent, KeyEventKind};
use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// How long the UI gets to end by itself. It cannot while it is writing to a stalled link.
const GRACE: Duration = Duration::from_secs(2);

pub enum Input {
    Key(KeyEvent),
    Resized,
    Suspend,
    Continued,
    /// The program is to end by this signal.
    Ended(i32),
}

pub fn listen(send: impl Fn(Input) + Clone + Send + 'static) -> io::Result<()> {
    let signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGCONT])?;
    let (for_signals, for_keys) = (send.clone(), send.clone());
    // The first call makes crossterm listen for resizes, which must happen before the first frame is measured.
    event::poll(Duration::ZERO)?;
    thread::Builder::new()
        .name("signals".into())
        .spawn(move || forward_signals(signals, &for_signals))?;
    thread::Builder::new()
        .name("keys".into())
        .spawn(move || forward_keys(&for_keys))?;
    thread::Builder::new()
        .name("hang-up".into())
        .spawn(move || await_hang_up(&send))?;
    Ok(())
}

fn forward_signals(mut signals: Signals, send: &impl Fn(Input)) {
    for signal in signals.forever() {
        match signal {
            SIGTSTP => send(Input::Suspend),
            SIGCONT => send(Input::Continued),
            _ => end(signal, send),
        }
    }
}

fn forward_keys(send: &impl Fn(Input)) {
    while let Ok(event) = event::read() {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => send(Input::Key(key)),
            Event::Resize(..) => send(Input::Resized),
            _ => {}
        }
    }
    end(SIGHUP, send);
}

/// Waits for the terminal to hang up. No SIGHUP reaches a program that its shell has disowned, and crossterm takes the
/// end of input for a pause.
fn await_hang_up(send: &impl Fn(Input)) {
    let stdout = io::stdout();
    let mut terminal = [PollFd::new(&stdout, PollFlags::empty())];
    while rustix::event::poll(&mut terminal, None) == Err(Errno::INTR) {}
    if terminal[0].revents().intersects(PollFlags::HUP | PollFlags::ERR) {
        end(SIGHUP, send);
    }
}

fn end(signal: i32, send: &impl Fn(Input)) {
    send(Input::Ended(signal));
    thread::sleep(GRACE);
    let _ = crossterm::terminal::disable_raw_mode();
    let _ = emulate_default_handler(signal);
}
