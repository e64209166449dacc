//! The GitOps tools that apply a source.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Flux,
    Fleet,
    ArgoCd,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Tool::Flux => "Flux",
            Tool::Fleet => "Fleet",
            Tool::ArgoCd => "Argo CD",
        }
    }
}
