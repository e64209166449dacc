//! What to do about a finding, as steps. A renderer wraps prose, and never touches a command.

#[derive(Clone, Debug, Default)]
pub struct Fix {
    pub steps: Vec<FixStep>,
    /// The steps that are shown instead where `steps` would give a secret away.
    pub discreet: Option<Vec<FixStep>>,
    /// Whether `steps` spell out the declared or the live value, and not only its place.
    pub quotes_value: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FixStep<T = String> {
    Prose(T),
    /// A shell command, ready to be pasted.
    Command(T),
    /// A line to write into a file.
    Code(T),
    /// What the command above does. It is shown as a shell comment.
    Effect(T),
}

impl Fix {
    pub fn prose(text: impl Into<String>) -> Fix {
        Fix::default().then_prose(text)
    }

    pub fn command(command: impl Into<String>) -> Fix {
        Fix::default().then_command(command)
    }

    pub fn then_prose(self, text: impl Into<String>) -> Fix {
        self.then_step(FixStep::Prose(text.into()))
    }

    pub fn then_command(self, command: impl Into<String>) -> Fix {
        self.then_step(FixStep::Command(command.into()))
    }

    pub fn then_code(self, line: impl Into<String>) -> Fix {
        self.then_step(FixStep::Code(line.into()))
    }

    pub fn effect(self, text: impl Into<String>) -> Fix {
        self.then_step(FixStep::Effect(text.into()))
    }

    /// Adds all the steps of another fix.
    pub fn then(self, next: Fix) -> Fix {
        next.steps.into_iter().fold(self, Fix::then_step)
    }

    /// Gives the fix a second wording, which quotes no value.
    pub fn or_discreetly(self, discreet: Fix, quotes_value: bool) -> Fix {
        Fix {
            discreet: Some(discreet.steps),
            quotes_value,
            ..self
        }
    }

    /// Adds a step to both wordings of the fix.
    fn then_step(mut self, step: FixStep) -> Fix {
        if let Some(discreet) = &mut self.discreet {
            discreet.push(step.clone());
        }
        self.steps.push(step);
        self
    }
}

impl From<String> for Fix {
    fn from(text: String) -> Fix {
        Fix::prose(text)
    }
}

impl From<&str> for Fix {
    fn from(text: &str) -> Fix {
        Fix::prose(text)
    }
}

impl<T> FixStep<T> {
    pub fn text(&self) -> &T {
        let (FixStep::Prose(text) | FixStep::Command(text) | FixStep::Code(text) | FixStep::Effect(text)) = self;
        text
    }

    pub fn map<U>(&self, change: impl FnOnce(&T) -> U) -> FixStep<U> {
        match self {
            FixStep::Prose(text) => FixStep::Prose(change(text)),
            FixStep::Command(text) => FixStep::Command(change(text)),
            FixStep::Code(text) => FixStep::Code(change(text)),
            FixStep::Effect(text) => FixStep::Effect(change(text)),
        }
    }

    pub fn is_prose(&self) -> bool {
        matches!(self, FixStep::Prose(_))
    }
}
