//! Takes the terminal over, and gives it back as it was however the program ends.

mod input;
mod paint;

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::clipboard::CopyToClipboard;
use crossterm::cursor::{Hide, MoveTo, Show};
use crossterm::style::{Attribute, SetAttribute};
use crossterm::terminal::{
    self, Clear, ClearType, DisableLineWrap, EnableLineWrap, EnterAlternateScreen, LeaveAlternateScreen,
};
use crossterm::{execute, queue};
pub use input::{Input, listen};
use ratatui::layout::Rect;
use signal_hook::consts::SIGTSTP;

use super::Look;
use super::widgets::Canvas;
use paint::Painter;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// The terminal while the UI holds it. The mouse is never captured, so that selecting text keeps working.
pub struct Terminal {
    painter: Painter,
}

impl Terminal {
    pub fn take(look: Look) -> io::Result<Terminal> {
        end_on_panic();
        let mut terminal = Terminal {
            painter: Painter::new(look),
        };
        terminal.resume()?;
        Ok(terminal)
    }

    /// Returns the terminal's area. A serial line reports no size at all, and is taken for a VT100.
    pub fn area() -> io::Result<Rect> {
        Ok(match terminal::size()? {
            (0, 0) => Rect::new(0, 0, 80, 24),
            (columns, rows) => Rect::new(0, 0, columns, rows),
        })
    }

    pub fn show(&mut self, canvas: Canvas) -> io::Result<()> {
        let mut bytes = Vec::new();
        self.painter.paint(canvas, &mut bytes)?;
        // Another thread's panic may have given the terminal back, and holds this lock while it does.
        let mut stdout = io::stdout().lock();
        if IS_TAKEN.load(Ordering::SeqCst) {
            stdout.write_all(&bytes)?;
        }
        stdout.flush()
    }

    /// Makes the next frame a whole one.
    pub fn forget_screen(&mut self) {
        self.painter.forget();
    }

    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        // A terminal that does not know OSC 52 may print it.
        self.forget_screen();
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
    }

    /// Suspends the program. Returns once the shell has continued the program.
    pub fn suspend(&mut self) -> io::Result<()> {
        give_back();
        signal_hook::low_level::emulate_default_handler(SIGTSTP)?;
        self.resume()
    }

    /// Sets the modes again, since a shell resets them when it takes a stopped program's terminal.
    pub fn resume(&mut self) -> io::Result<()> {
        terminal::disable_raw_mode()?;
        terminal::enable_raw_mode()?;
        self.forget_screen();
        if !IS_TAKEN.swap(true, Ordering::SeqCst) {
            queue!(io::stdout(), EnterAlternateScreen)?;
        }
        execute!(io::stdout(), Hide, DisableLineWrap)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

/// Restores the terminal. Errors are dropped: they mean that the terminal is gone.
fn give_back() {
    let mut stdout = io::stdout().lock();
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        // Clearing serves terminals that have no alternate screen.
        let _ = queue!(
            stdout,
            SetAttribute(Attribute::Reset),
            Clear(ClearType::All),
            MoveTo(0, 0)
        );
        let _ = execute!(stdout, EnableLineWrap, LeaveAlternateScreen, Show);
        let _ = terminal::disable_raw_mode();
    }
}

/// A screen that outlived one of its threads would go on saying LIVE, so any panic ends the program.
fn end_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        give_back();
        report(panic);
        std::process::exit(2);
    }));
}
