//! What a document pane shows, and the title and keys that go with that.

use crate::ui::command::{Command, Offer};
use crate::view::{Question, Side, Subject};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Showing {
    DiffToLive,
    RevisionDiff(Subject),
    Plan,
    LiveObjects,
    Declared(Subject),
    Revealed,
}

impl Showing {
    pub fn of(question: &Question) -> Showing {
        match *question {
            Question::Diff {
                to: Side::Revision(_),
                subject,
                ..
            } => Showing::RevisionDiff(subject),
            Question::Diff { .. } => Showing::DiffToLive,
            Question::Plan { .. } => Showing::Plan,
            Question::Show { side: Side::Live, .. } => Showing::LiveObjects,
            Question::Show { subject, .. } => Showing::Declared(subject),
            _ => Showing::Revealed,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Showing::RevisionDiff(Subject::Values) => "diff of values",
            Showing::RevisionDiff(Subject::Templates) => "diff of templates",
            Showing::DiffToLive | Showing::RevisionDiff(_) => "diff",
            Showing::Plan => "plan",
            Showing::LiveObjects | Showing::Declared(Subject::Objects) => "yaml",
            Showing::Declared(Subject::Values) => "values",
            Showing::Declared(Subject::Defaults) => "defaults and values",
            Showing::Declared(Subject::Templates) => "templates",
            Showing::Revealed => "revealed",
        }
    }

    /// The command that would only open the same again.
    pub fn opening_command(self) -> Option<Command> {
        match self {
            Showing::DiffToLive | Showing::RevisionDiff(Subject::Objects) => Some(Command::Diff),
            Showing::Plan => Some(Command::Plan),
            Showing::LiveObjects | Showing::Declared(Subject::Objects) => Some(Command::Yaml),
            Showing::Declared(Subject::Templates) => Some(Command::Templates),
            _ => None,
        }
    }

    /// Returns the offers for the key bar. If the cursor is on a secret that differs, revealing it comes first.
    pub fn offers(self, is_on_a_secret: bool) -> Vec<Offer> {
        const NEXT: Offer = (Command::Next, "next");
        const BLAME: Offer = (Command::Blame, "blame");
        const ALL_FIELDS: Offer = (Command::AllFields, "all fields");
        const SIDE_BY_SIDE: Offer = (Command::SideBySide, "side by side");
        const SEARCH: Offer = (Command::Filter, "search");
        const COPY: Offer = (Command::Copy, "copy");
        let mut offers = match self {
            Showing::Plan => return vec![COPY, NEXT, SEARCH],
            Showing::Revealed => return vec![COPY],
            Showing::RevisionDiff(shown) => {
                let or_back = |subject, name| if shown == subject { "objects" } else { name };
                let values = (Command::Values, or_back(Subject::Values, "values"));
                let templates = (Command::Templates, or_back(Subject::Templates, "templates"));
                vec![NEXT, values, templates, BLAME, ALL_FIELDS, SIDE_BY_SIDE]
            }
            Showing::DiffToLive => vec![NEXT, ALL_FIELDS, BLAME, SIDE_BY_SIDE, (Command::Yaml, "yaml")],
            Showing::LiveObjects => vec![(Command::Live, "declared"), (Command::Managers, "managers"), BLAME],
            Showing::Declared(Subject::Objects) => vec![(Command::Live, "live"), NEXT, BLAME],
            Showing::Declared(Subject::Values) => vec![(Command::AllFields, "defaults"), BLAME],
            Showing::Declared(Subject::Defaults) => vec![NEXT, (Command::AllFields, "values only"), SIDE_BY_SIDE],
            Showing::Declared(Subject::Templates) => vec![NEXT, (Command::Values, "values")],
        };
        offers.extend([SEARCH, (Command::Wrap, "wrap"), COPY]);
        offers.insert(
            if is_on_a_secret { 0 } else { offers.len() },
            (Command::Reveal, "reveal"),
        );
        offers
    }
}

/// Changes what is asked, and returns whether the command is one that does.
pub fn ask_otherwise(question: &mut Question, command: Command) -> bool {
    let showing = Showing::of(question);
    let toggled = |shown, other| if shown == other { Subject::Objects } else { other };
    match question {
        Question::Diff {
            subject, all_fields, ..
        } => match (showing, command) {
            (_, Command::AllFields) => *all_fields ^= true,
            (Showing::RevisionDiff(shown), Command::Values) => *subject = toggled(shown, Subject::Values),
            (Showing::RevisionDiff(shown), Command::Templates) => *subject = toggled(shown, Subject::Templates),
            _ => return false,
        },
        Question::Show {
            side, subject, object, ..
        } => match (showing, command) {
            (Showing::Declared(Subject::Values), Command::AllFields) => *subject = Subject::Defaults,
            (Showing::Declared(Subject::Defaults), Command::AllFields) => *subject = Subject::Values,
            (Showing::LiveObjects, Command::Live) => *side = Side::Declared,
            (Showing::Declared(Subject::Objects), Command::Live | Command::Managers) => *side = Side::Live,
            (Showing::Declared(shown), Command::Values) if object.is_none() && shown != Subject::Templates => {
                *subject = toggled(shown, Subject::Values);
            }
            _ => return false,
        },
        _ => return false,
    }
    true
}
