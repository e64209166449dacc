//! A fix whose steps have been masked.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::mask::Text;
use crate::model::FixStep;

/// The steps of a fix. It prints, and serialises, as one step a line.
#[derive(Clone, Debug, PartialEq)]
pub struct Fix(pub Vec<FixStep<Text>>);

impl Fix {
    pub fn is_prose(&self) -> bool {
        self.0.iter().all(FixStep::is_prose)
    }

    pub fn has_command(&self) -> bool {
        self.0.iter().any(|step| matches!(step, FixStep::Command(_)))
    }

    /// The text to paste. Beside a command, all else is a comment, so that a shell runs nothing but the commands.
    pub fn for_clipboard(&self) -> String {
        if self.has_command() {
            script(&self.0)
        } else {
            self.to_string()
        }
    }
}

/// The steps as a shell script.
fn script(steps: &[FixStep<Text>]) -> String {
    let line = |step: &FixStep<Text>| match step {
        FixStep::Command(command) => command.to_string(),
        FixStep::Prose(text) | FixStep::Code(text) | FixStep::Effect(text) => comment(text),
    };
    steps.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Makes a shell comment of the text. Cluster text may hold a line feed, which would end the comment.
fn comment(text: &str) -> String {
    format!("# {}", text.replace('\n', "\n# "))
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Scripts take a fix that begins with a command for one that can be run whole.
        if let Some(FixStep::Command(_)) = self.0.first() {
            return f.write_str(&script(&self.0));
        }
        let line = |step: &FixStep<Text>| match step {
            FixStep::Prose(text) | FixStep::Command(text) => text.to_string(),
            FixStep::Code(line) => format!("  {line}"),
            FixStep::Effect(text) => comment(text),
        };
        f.write_str(&self.0.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}

impl Serialize for Fix {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
