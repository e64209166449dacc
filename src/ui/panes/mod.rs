//! The panes. Each draws itself, lists its commands, and says what its cursor is on.

mod blame;
mod chain;
mod copy;
mod document;
mod evidence;
mod explain;
mod findings;
mod help;
mod history;
mod labels;
mod list;
mod objects;
mod page;
mod releases;
mod status;
mod timeline;
mod unmanaged;
mod versions;

pub use blame::Blame;
pub use copy::Copied;
pub use document::DocumentPane;
pub use explain::Explanation;
pub use findings::Findings;
pub use help::Help;
pub use history::History;
pub use labels::Labels;
pub use list::{List, Listing};
pub use objects::Objects;
pub use page::{Notice, Page};
use ratatui::layout::Rect;
pub use releases::Releases;
pub use status::Status;
pub use timeline::Timeline;
pub use unmanaged::Unmanaged;
pub use versions::Versions;

use super::command::{Command, Offer};
use super::data::Data;
use super::navigation::Tab;
use super::widgets::{Canvas, Filter};
use crate::model::{FindingId, ObjectKey, SourceId};
use crate::view::{Field, Question};

/// One pane of the screen. `update` comes before every other call that takes `Data`, and costs nothing where nothing
/// has changed.
pub trait Pane {
    /// The title, for a pane that is opened over a tab.
    fn title(&self) -> &'static str {
        ""
    }

    /// The command that opened the pane, where that closes it too.
    fn closing_command(&self) -> Option<Command> {
        None
    }

    fn question(&self) -> Option<Question> {
        None
    }

    fn update(&mut self, _data: &Data) {}

    /// Draws the pane. The area's first row is for a summary.
    fn draw(&mut self, canvas: &mut Canvas, area: Rect, data: &Data);

    fn handle(&mut self, command: Command, data: &Data) -> Outcome;

    /// The pane's commands for the key bar, the most useful first.
    fn offers(&self, data: &Data) -> Vec<Offer>;

    fn focus(&self, _data: &Data) -> Option<Focus> {
        None
    }

    /// What `c` copies.
    fn text(&self, _data: &Data) -> Option<String> {
        None
    }

    /// The cursor's row, from 1, and the number of rows, where they do not all fit.
    fn position(&self) -> Option<(usize, usize)> {
        None
    }

    /// The pane's filter, or `None` if it cannot be filtered or searched.
    fn filter(&self) -> Option<&Filter> {
        None
    }

    fn set_filter(&mut self, _filter: Filter, _data: &Data) {}
}

/// What came of a command.
pub enum Outcome {
    /// The pane leaves the command to the application.
    Passed,
    Done,
    Say(String),
    /// The command has the same effect as pressing another key.
    Instead(Command),
    Open(SourceId, Tab),
    Push(Box<dyn Pane>),
}

/// What the cursor is on, for the keys that work alike in every pane.
pub struct Focus {
    pub source: SourceId,
    pub revision: Option<u32>,
    pub object: Option<ObjectKey>,
    pub field: Option<Field>,
    pub finding: Option<FindingId>,
}

impl Focus {
    pub fn on(source: &SourceId) -> Focus {
        Focus {
            source: source.clone(),
            revision: None,
            object: None,
            field: None,
            finding: None,
        }
    }
}

impl Outcome {
    pub fn push(pane: impl Pane + 'static) -> Outcome {
        Outcome::Push(Box::new(pane))
    }

    pub fn say(text: &str) -> Outcome {
        Outcome::Say(text.to_owned())
    }
}
