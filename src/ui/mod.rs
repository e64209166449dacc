//! The terminal UI. It draws `view` types, which a `Session` keeps current, and knows nothing of Kubernetes' API.

mod app;
mod choices;
mod chrome;
mod command;
mod connection;
mod data;
mod navigation;
mod panes;
mod prompt;
mod save;
mod terminal;
mod theme;
mod widgets;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::Context;
use app::{App, Effect};
use connection::Connection;
use jiff::Timestamp;
use signal_hook::consts::SIGHUP;
use terminal::{Input, Terminal};
use widgets::Canvas;

use crate::model::{SourceId, Str};
use crate::report::{Report, markdown};
use crate::session::{Session, Update};
use crate::view::Answer;

/// Updates are drawn at most this often. A key is drawn at once.
const FRAME: Duration = Duration::from_millis(40);

pub struct Launch {
    pub look: Look,
    /// The source to open at the start.
    pub source: Option<SourceId>,
    /// Whether to start on the plan of the files.
    pub shows_plan: bool,
    pub open: Opener,
    pub context_names: ContextNames,
}

/// What the terminal can show.
#[derive(Clone, Copy, Debug)]
pub struct Look {
    pub colour: bool,
    pub ascii: bool,
}

/// Starts a session. It is first called on the plain terminal, and then off the UI's thread for each `:ns` and `:ctx`.
pub type Opener = Box<dyn FnMut(&Target, Deliver) -> anyhow::Result<Session> + Send>;

/// Reads the contexts that `:ctx` can switch to.
pub type ContextNames = Box<dyn Fn() -> Vec<String>>;

/// Takes a session's updates, from any thread.
pub type Deliver = Box<dyn Fn(Update) + Send>;

/// What to look at. Where a field is `None`, the command line decides.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    pub context: Option<String>,
    /// The namespaces to look at. An empty list means all of them.
    pub namespaces: Option<Vec<Str>>,
}

enum Event {
    Input(Input),
    /// An update from the session with this serial number.
    Update(u64, Update),
    Opened(u64, anyhow::Result<Session>),
    Saved(io::Result<PathBuf>),
}

/// Runs until the user quits. A signal, or the terminal's hanging up, ends the process once the terminal is restored.
pub fn run(launch: Launch) -> anyhow::Result<()> {
    let (sender, events) = mpsc::channel();
    let mut app = App::new(
        Connection::open(launch.open, sender.clone())?,
        launch.context_names,
        launch.source,
        launch.shows_plan,
    );
    let inputs = sender.clone();
    terminal::listen(move |input| drop(inputs.send(Event::Input(input)))).context("cannot read the keyboard")?;
    let terminal = Terminal::take(launch.look).context("cannot take over the terminal")?;
    let signal = match serve(&mut app, terminal, &events, &sender) {
        // This is how a terminal that has hung up answers a write.
        Err(error) if error.raw_os_error() == Some(rustix::io::Errno::IO.raw_os_error()) => Some(SIGHUP),
        outcome => outcome.context("cannot write to the terminal")?,
    };
    Ok(signal.map_or(Ok(()), signal_hook::low_level::emulate_default_handler)?)
}

/// Sleeps until something happens, and draws once for all that has. Returns the signal that ended it, if one did.
fn serve(
    app: &mut App,
    mut terminal: Terminal,
    events: &Receiver<Event>,
    sender: &Sender<Event>,
) -> io::Result<Option<i32>> {
    loop {
        let mut canvas = Canvas::new(Terminal::area()?);
        let shelf_life = app.draw(&mut canvas);
        terminal.show(canvas)?;
        let drawn = Instant::now();
        let mut due = shelf_life.map(|life| drawn + life);
        while let Ok(event) =
            events.recv_timeout(due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now())))
        {
            let is_urgent = if let Event::Update(_, update) = &event {
                app.connection.awaits(update)
            } else {
                true
            };
            let wanted = if is_urgent { drawn } else { drawn + FRAME };
            due = Some(due.map_or(wanted, |due| due.min(wanted)));
            let effect = match event {
                Event::Input(Input::Key(key)) => app.press(key),
                Event::Input(Input::Resized) => Some(Effect::Repaint),
                Event::Input(Input::Suspend) => Some(Effect::Suspend),
                Event::Input(Input::Continued) => terminal.resume().map(|()| None)?,
                Event::Input(Input::Ended(signal)) => return Ok(Some(signal)),
                Event::Update(serial, update) => {
                    app.connection.receive(serial, update);
                    app.finish_saving()
                }
                Event::Opened(serial, session) => {
                    app.opened(serial, session);
                    None
                }
                Event::Saved(saved) => {
                    app.say(&match saved {
                        Ok(path) => format!("Saved the report as {}", path.display()),
                        Err(error) => format!("Cannot save the report in the working folder: {error}"),
                    });
                    None
                }
            };
            match effect {
                Some(Effect::Copy(text)) => terminal.copy(&text)?,
                Some(Effect::Save(overview, timeline)) => {
                    let sender = sender.clone();
                    thread::spawn(move || {
                        let note = match timeline.as_deref() {
                            Some(Answer::Timeline(timeline)) => markdown::render(Report::Incident(&overview, timeline)),
                            _ => markdown::check(&overview, false),
                        };
                        let saved = save::report(Path::new("."), &note, Timestamp::now());
                        drop(sender.send(Event::Saved(saved)));
                    });
                }
                Some(Effect::Repaint) => terminal.forget_screen(),
                Some(Effect::Suspend) => terminal.suspend()?,
                Some(Effect::Quit) => return Ok(None),
                None => {}
            }
        }
    }
}
